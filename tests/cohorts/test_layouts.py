import re
import shutil
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from ictal import eeg
from ictal.cohorts import read_cohort
from ictal.settings import make_settings
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings
from tests.edf_files import TEN_TWENTY, noise, write_edf


def read(source, **options):
    return read_cohort(source, make_settings(**options).of(ReadingSettings))


def copied(source, target):
    """A writable copy of a layout's annotation files."""
    for file in source.rglob("*"):
        if file.is_file() and file.suffix != ".edf":
            (target / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / file.relative_to(source))
    return target


@pytest.fixture(scope="module")
def chbmit(data, tmp_path_factory):
    """Every recording stubbed, under the channels that its summary lists, with no date in its header."""
    folder = copied(data / "layouts/chbmit", tmp_path_factory.mktemp("chbmit"))
    channels, stubs = {}, {}
    for summary in folder.glob("*/*-summary.txt"):
        for part in re.split("Channels changed|Channels in EDF", summary.read_text()):
            labels = tuple(re.findall(r"Channel \d+: *(\S+)", part))
            channels |= dict.fromkeys([*re.findall(r"File Name: (\S+)", part), summary.parent.name], labels)
    for path in (folder / "RECORDS").read_text().split():
        labels = channels.get(path[6:]) or channels[path[:5]]
        if labels not in stubs:
            stubs[labels] = write_edf(folder / path, labels, noise(len(labels), 1, 256), 256).read_bytes()
        (folder / path).write_bytes(stubs[labels])
    return read(folder)


def test_chbmit_has_23_patients_and_198_seizures(chbmit):
    patients = chbmit.table.set_index("path")["patient"]
    assert (len(patients), patients.nunique(), patients["chb21/chb21_01.edf"]) == (686, 23, "chb01")
    assert sum(map(len, chbmit.seizures)) == 198
    assert not [finding for finding in chbmit.findings if finding.code == "excluded"]
    seizures = dict(zip(patients.index, chbmit.seizures, strict=True))
    assert seizures["chb02/chb02_16+.edf"] == ((2972, 3053),)
    assert seizures["chb17/chb17a_03.edf"] == ((2282, 2372),)
    assert seizures["chb24/chb24_02.edf"] == ()


def test_chbmit_has_one_timeline_for_each_case_across_midnight(chbmit):
    starts = chbmit.table.set_index("path")["start"]
    assert starts["chb01/chb01_14.edf"] - starts["chb01/chb01_13.edf"] == pd.Timedelta("1:00:08")
    assert starts["chb01/chb01_46.edf"] - starts["chb01/chb01_01.edf"] == pd.Timedelta("44:32:57")
    assert list(starts.filter(regex="chb03_2[3-6]").sort_values().index.str[-6:-4]) == ["23", "25", "24", "26"]
    assert starts["chb21/chb21_01.edf"] - starts["chb01/chb01_46.edf"] > pd.Timedelta(days=500)
    for case, times in starts.groupby(starts.index.str[:5]):
        assert times.isna().all() if case == "chb24" else times.sort_values().diff().min() > pd.Timedelta(minutes=5)


def test_chbmit_comes_to_the_double_banana_without_losing_a_file(chbmit):
    preparation, _ = eeg.harmonise(chbmit.recordings, SignalSettings())
    assert set(preparation.channels) == set(eeg.montages.PAIRS["bipolar"]) | {"P7-T7"}
    assert all(eeg.can_supply(recording, preparation) for recording in chbmit.recordings)


def test_a_partial_chbmit_download_is_read_with_its_header_dates(data):
    cohort = read(data / "layouts/chbmit")
    assert (len(cohort.table), sum(map(len, cohort.seizures))) == (20, 5)
    assert cohort.table["start"].tolist() == [recording.start for recording in cohort.recordings]
    assert "absent, 666 files" in cohort.findings[0].message
    assert read(data / "layouts/chbmit/chb08").seizures == cohort.seizures


def test_one_file_of_a_corpus_comes_with_its_seizures(data):
    cohort = read(data / "layouts/chbmit/chb08/chb08_02.edf")
    assert (cohort.table["patient"].tolist(), cohort.seizures) == (["chb08"], (((2670, 2841),),))
    assert not [finding for finding in cohort.findings if finding.code == "excluded"]


def test_siena_clock_times_become_seconds_across_midnight(data, tmp_path):
    folder = copied(data / "layouts/siena", tmp_path)
    for name in ("PN00/PN00-1", "PN00/PN00-2", "PN00/PN00-3", "PN01/PN01-1", "PN16/PN16-2"):
        write_edf(folder / f"{name}.edf")
    cohort = read(folder)
    assert cohort.table["patient"].tolist() == ["PN00", "PN00", "PN00", "PN01", "PN16"]
    assert cohort.seizures == (
        ((1143, 1213),),
        ((1220, 1274),),
        ((765, 825),),
        ((10_218, 10_272), (46_353, 46_427)),
        ((8574, 8681),),
    )
    assert cohort.table["start"][1] - cohort.table["start"][0] == pd.Timedelta("6:38:44")
    assert "19:29:29, after the recording" in str(cohort.recordings[2].repairs[0])
    assert "PN00/PN00-4.edf" in cohort.findings[0].message


def test_slips_in_a_siena_list_are_understood(tmp_path):
    write_edf(tmp_path / "PN06/PN06-1.edf", date="01.01.16", time="16.13.20", signals=noise(seconds=60))
    (tmp_path / "PN06/Seizures-list-PN06.txt").write_text(
        "File name: PNO6-1.edf\nRegistration start time: 13.13.20\n"
        "Seizure start time: 1 6.13.30 (CLINICAL ONSET); 16.13.25 (ELECTRIC ONSET)\nSeizure end time:16:14.00\n"
    )
    cohort = read(tmp_path)
    assert cohort.seizures == (((5, 40),),)
    assert "header's time was used" in str(cohort.recordings[0].repairs[0])


def test_nmt_gives_labels_and_its_split_but_no_dates(data, tmp_path):
    folder = copied(data / "layouts/nmt", tmp_path)
    held_out = pd.read_csv(folder / "Labels.csv").query("loc == 'eval' and label == 'normal'")["recordname"].iloc[0]
    for name in ("abnormal/train/0000002.edf", f"normal/eval/{held_out}"):
        write_edf(folder / name, date="02.03.21")
    for cohort in (read(folder), read(folder / "Labels.csv")):
        rows = cohort.table[["patient", "label", "split"]].to_numpy().tolist()
        assert rows == [["0000002", "abnormal", "train"], [held_out[:-4], "normal", "test"]]
        assert (cohort.table["age"][0], cohort.table["start"].isna().all()) == (12, True)
        assert "absent, 2,415 files" in cohort.findings[0].message


def test_tuab_takes_the_patient_from_the_name_and_the_rest_from_folders(tmp_path):
    labels = [f"EEG {name.upper()}-REF" for name in (*TEN_TWENTY, "ROC", "EKG1", *map(str, range(26, 60)))]
    for folder, name in (
        ("eval/normal", "aaaaaaab_s001"),
        ("train/abnormal", "aaaaaaaa_s001"),
        ("train/normal", "aaaaaaaa_s002"),
    ):
        write_edf(tmp_path / f"edf/{folder}/01_tcp_ar/{name}_t000.edf", labels)
    cohort = read(tmp_path)
    assert cohort.table[["patient", "label", "split"]].to_numpy().tolist() == [
        ["aaaaaaab", "normal", "test"],
        ["aaaaaaaa", "abnormal", "train"],
        ["aaaaaaaa", "normal", "train"],
    ]
    assert (cohort.layout, len(cohort.recordings[0].ch_names)) == ("TUAB", 19)


def test_tusz_takes_seizures_from_csv_bi(tmp_path):
    top = "# version = csv_v1.0.0\n# duration = 4.00 secs\n#\nchannel,start_time,stop_time,label,confidence\n"
    rows = [
        "TERM,0.0000,1.5000,bckg,1.0000\nTERM,1.5000,3.0000,seiz,1.0000\n",
        "TERM,0.0000,4.0000,bckg,1.0000\n",
        None,
    ]
    for number, text in enumerate(rows):
        path = write_edf(
            tmp_path / f"train/aaaaaaac/s001_2002/02_tcp_le/aaaaaaac_s001_t00{number}.edf", date="01.01.02"
        )
        if text:
            path.with_suffix(".csv_bi").write_text(top + text)
    cohort = read(tmp_path)
    assert (cohort.layout, cohort.seizures) == ("TUSZ", (((1.5, 3),), (), None))
    assert cohort.table["start"].isna().all()


def test_bids_gives_seizures_times_and_what_is_known_of_each_participant(data, tmp_path):
    folder = copied(data / "layouts/bids", tmp_path)
    for run in (10, 11):
        write_edf(folder / f"sub-chb08/eeg/sub-chb08_task-rest_run-{run}_eeg.edf")
    write_edf(folder / "derivatives/sub-chb08/eeg/sub-chb08_task-rest_run-10_eeg.edf")
    cohort = read(folder)
    assert cohort.seizures == ((), ((2988, 3122),))
    assert cohort.table[["patient", "start", "sex"]].iloc[1].tolist() == [
        "sub-chb08",
        datetime(1995, 10, 17, 20, 37, 1),
        "M",
    ]
    assert "absent, 18 files" in cohort.findings[0].message


def test_bids_channels_marked_bad_or_not_eeg_are_left_out(tmp_path):
    write_edf(tmp_path / "sub-01/ieeg/sub-01_task-a_ieeg.edf", ["G1", "G2", "G3", "G4"], noise(4))
    (tmp_path / "sub-01/ieeg/sub-01_task-a_channels.tsv").write_text(
        "name\ttype\tstatus\nG1\tECOG\tbad\nG2\tECOG\tgood\nG3\tMISC\tgood\nG4\tECOG\tn/a\n"
    )
    (recording,) = read(tmp_path).recordings
    assert recording.ch_names == ("G2", "G4")
    assert [repair.items for repair in recording.repairs] == [("G3",), ("G1",)]
    np.testing.assert_allclose(recording.data(), noise(4)[[1, 3]], atol=0.01)


def test_in_szcore_a_recording_without_events_is_not_annotated(tmp_path):
    for run, row in enumerate(["1\t2\tsz_foc", "0\t4\tbckg", None]):
        stem = tmp_path / f"sub-01/ses-01/eeg/sub-01_ses-01_task-szMonitoring_run-0{run}"
        write_edf(stem.with_name(f"{stem.name}_eeg.edf"))
        if row:
            text = f"onset\tduration\teventType\tdateTime\trecordingDuration\n{row}\t2016-11-06 1{run}:43:04\t4\n"
            stem.with_name(f"{stem.name}_events.tsv").write_text(text)
    cohort = read(tmp_path)
    assert cohort.seizures == (((1, 3),), (), None)
    assert cohort.table["start"][1] == datetime(2016, 11, 6, 11, 43, 4)


def test_bonn_has_five_sets_and_no_patients(data):
    cohort = read(data / "bonn")
    assert cohort.table["label"].tolist() == [path[0] for path in cohort.table["path"]]
    assert cohort.table["label"].value_counts().to_dict() == dict.fromkeys("ABCDE", 100)
    assert (cohort.anonymous, cohort.presegmented, cohort.table["block"].nunique()) == (True, True, 500)
    assert read(data / "bonn/E_S/S001.txt").presegmented


def test_the_rows_of_uci_are_grouped_by_their_bonn_segment(data):
    cohort = read(data / "uci")
    blocks = cohort.table.groupby("block")["label"]
    assert (blocks.ngroups, set(blocks.size()), set(blocks.nunique())) == (500, {23}, {1})
    assert (cohort.anonymous, cohort.table.select_dtypes("number").shape) == (True, (11_500, 178))


def test_beed_has_four_classes_and_no_patients(data):
    cohort = read(data / "beed")
    assert (cohort.anonymous, sorted(set(cohort.table["label"]))) == (True, ["0", "1", "2", "3"])
    assert read(data / "beed", label="y").table["y"].equals(cohort.table["label"])


def test_tusz_takes_seizures_from_the_file_by_channel_where_there_is_no_other(tmp_path):
    top = "# version = csv_v1.0.0\n# duration = 4.00 secs\n#\nchannel,start_time,stop_time,label,confidence\n"
    path = write_edf(tmp_path / "aaaaazzz_s001_t000.edf").with_suffix(".csv")
    path.write_text(top + "FP1-F7,0.0,1.0,bckg,1.0\nFP1-F7,1.0,2.5,fnsz,1.0\nF7-T3,2.0,3.0,gnsz,1.0\n")
    cohort = read(tmp_path)
    assert (cohort.layout, cohort.seizures) == ("TUSZ", (((1, 3),),))


@pytest.mark.parametrize(
    ("clocks", "said"),
    [
        ("09:00:00 10:00:00 11:00:10 12:00:10 10:00:05 11:00:05", ["chb03_03.edf starts before the file"]),
        ("09:00:00 10:00:00 10:00:05 11:00:05 10:30:00 11:30:00", ["chb03_03.edf starts while the file"]),
        ("22:00:00 23:00:00 23:00:05 24:00:05 00:00:10 01:00:10", []),
    ],
)
def test_chbmit_clock_times_that_conflict_are_reported(tmp_path, clocks, said):
    text, times = "", iter(clocks.split())
    for name in ("chb03_01.edf", "chb03_02.edf", "chb03_03.edf"):
        write_edf(tmp_path / name)
        text += f"File Name: {name}\nFile Start Time: {next(times)}\nFile End Time: {next(times)}\n"
        text += "Number of Seizures in File: 0\n"
    (tmp_path / "chb03-summary.txt").write_text(text)
    findings = read(tmp_path).findings
    assert all(part in finding.message for part, finding in zip(said, findings, strict=True))
