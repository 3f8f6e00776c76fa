import mne
import numpy as np
import pytest

import ictal
from ictal import IctalError, eeg
from ictal.settings.signals import SignalSettings
from tests.edf_files import TEN_TWENTY, noise, write_edf

SCALP = tuple(map(eeg.names.canonical, TEN_TWENTY))
# What a model of the first release holds, beside its channels.
SAVED = {"sfreq": 128, "montage": "recorded", "highpass_hz": None, "lowpass_hz": None, "notch_hz": None}
SAVED |= {"butterworth_order": None, "causal": False, "reference": "the amplifier's"}


def contacts(*shafts, count=8):
    return tuple(f"{shaft}{number}" for shaft in shafts for number in range(1, count + 1))


@pytest.fixture
def read(tmp_path):
    """Write these labels, with a row of ``noise`` each, and read them. ``kinds`` make a BIDS channels.tsv."""

    def write_and_read(labels, kinds=None, name="sub-1_run-1"):
        if kinds:
            rows = "".join(f"{label}\t{kind}\n" for label, kind in kinds.items())
            (tmp_path / f"{name}_channels.tsv").write_text(f"name\ttype\tstatus\n{rows}", "utf-8-sig")
        return eeg.read(write_edf(tmp_path / "sub-1_run-1_eeg.edf", labels, noise(len(labels))))

    return write_and_read


def rows_of(recording, preparation):
    """Which rows of ``noise`` the preparation takes."""
    signal = eeg.prepared(recording, preparation, 0, 4)
    return abs(signal[:, None] - noise(len(recording.contents.signals))).sum(axis=2).argmin(axis=1).tolist()


@pytest.mark.parametrize(
    "labels",
    [
        contacts(*"ABCFOPT"),
        contacts("AL", "AR", "HL", "HR"),
        contacts("LOC", "ROC", "ACC", "TEMP", "MK", "X"),
        contacts("T", "LH", "B'"),
        contacts("T", count=6),
        contacts("C", "F", "P", count=6),
        contacts("G", count=64),
        ("T3", "T4", "T5", "T7", "T8"),
        ("lh1", "LH2", "Lh3", "LH4", "t3"),
        (*contacts("LA", "LH", "RA"), *TEN_TWENTY),
        tuple(f"{shaft}{number}-{shaft}{number + 1}" for shaft in "AT" for number in range(1, 8)),
    ],
    ids=lambda labels: labels[0],
)
def test_contacts_keep_their_own_names(read, labels):
    recording = read([*labels, "ECG", "HR", *contacts("DC", "EKG", count=4)])
    assert (recording.ch_names, recording.intracranial) == (labels, True)


@pytest.mark.parametrize(
    ("labels", "kept"),
    [
        (["C3", "01", "O2"], ("C3", "O1", "O2")),
        (["EEG Fp1-Ref", "EEG T3-Ref", "1", "2", "MK", "X1", "PG1", "EKG"], ("Fp1", "T7")),
        (["T3", "T4", "T5", "T6"], ("T7", "T8", "P7", "P8")),
        (["T1", "T2", "T3", "T4", "T5", "T6", "F7", "F8"], ("T1", "T2", "T7", "T8", "P7", "P8", "F7", "F8")),
        ([*TEN_TWENTY, *contacts("X", "DC", "BIP", count=24)], SCALP),
        ([*TEN_TWENTY, *(f"C{number}" for number in range(35, 65))], SCALP),
        (list(eeg.names.ELECTRODES), tuple(eeg.names.ELECTRODES)),
        (contacts(*"ABCD", count=32), contacts(*"ABCD", count=32)),
        (contacts("E", count=64), contacts("E", count=64)),
        (["EEG 1", "EEG 2", "EEG 3", "EEG 4"], ("EEG 1", "EEG 2", "EEG 3", "EEG 4")),
    ],
    ids=lambda labels: labels[-1],
)
def test_scalp_files_stay_scalp_files(read, labels, kept):
    recording = read(labels)
    assert (recording.ch_names, recording.intracranial) == (kept, False)


@pytest.mark.parametrize(
    ("suffix", "reference"),
    [
        ("-ref", ""),
        ("_REF", ""),
        ("-Ave", "average"),
        ("-a1a2", "linked ears"),
        ("-SD", "SD"),
        (":bn", "BN"),
        (" (Ref)", ""),
        ("/AA", "linked ears"),
        (".avg", "average"),
        ("-(M1+M2)", "linked ears"),
    ],
)
@pytest.mark.parametrize("labels", [SCALP, contacts("T", "HR")])
def test_a_suffix_that_the_labels_share_is_their_reference(read, labels, suffix, reference):
    recording = read([*(f"EEG {label}{suffix}" for label in labels), "ECG"])
    assert (recording.ch_names, recording.reference) == (labels, reference)


def test_contacts_may_have_a_scalp_electrode_or_another_contact_for_reference(read):
    assert read([f"{label}-Cz" for label in contacts("A", "B")]).reference == "Cz"
    assert read([f"{label}-G2" for label in contacts("A", "B")]).ch_names == contacts("A", "B")


def test_a_missing_contact_is_never_taken_for_another(read):
    for missing, other in (("T3", "T7"), ("T7", "T3")):
        recording = read([label for label in contacts("T", "B") if label != missing])
        assert eeg.can_supply(recording, eeg.Preparation(channels=[other], sfreq=128))
        with pytest.raises(IctalError, match=f"no channel {missing}, which"):
            eeg.check(recording, eeg.Preparation(channels=[missing], sfreq=128))
        with pytest.raises(IctalError, match=f"no channel {missing}"):
            recording.data(channels=[missing])
        with pytest.raises(IctalError, match=f"channel {missing}"):
            eeg.harmonise([recording], SignalSettings(channels=missing))


@pytest.mark.parametrize("name", ["sub-1_run-1", "sub-1"])
def test_types_in_bids_win_over_labels(read, name):
    kinds = {"T3": "SEEG", "t7": "seeg", "HR": "ECOG", "C3": "ECG", "C4": "SEEG\tbad"}
    recording = read(["EEG T3-Ref", "EEG T7-Ref", "HR", "C3", "C4"], kinds, name)
    assert (recording.ch_names, recording.intracranial) == (("T3", "T7", "HR"), True)
    assert not eeg.can_supply(recording, eeg.Preparation(channels=["C3"], sfreq=128))
    assert not eeg.can_supply(recording, eeg.Preparation(channels=["C4"], sfreq=128))


def test_bids_can_declare_scalp_eeg(read):
    labels = [*contacts("T", count=6), "FFC1h", "ECG"]
    recording = read(labels, dict.fromkeys(labels, "EEG"))
    assert (recording.ch_names, recording.intracranial) == (("T1", "T2", "T7", "T8", "P7", "P8", "FFC1h"), False)


def test_types_in_mne_and_in_edf_labels_win_too(read):
    info = mne.create_info(["T3", "T7", "HR", "C3"], 128, ["seeg", "ecog", "dbs", "misc"])
    assert eeg.read(mne.io.RawArray(noise(4) * 1e-6, info, verbose="error")).ch_names == ("T3", "T7", "HR")
    assert read(["SEEG T3", "SEEG C3"]).ch_names == ("T3", "C3")


def test_the_setting_wins_over_all_and_stays_with_the_model(read):
    recording = read(["T3", "T7", "Cz", "B1"], {"Cz": "EEG"})
    preparation, _ = eeg.harmonise([recording], SignalSettings(electrodes="intracranial", filter=False))
    assert (preparation.channels, rows_of(recording, preparation)) == (("Cz", "T7", "B1", "T3"), [2, 1, 3, 0])
    found = ictal.inspect(recording.path, electrodes="intracranial").recordings[0]
    assert (found["channels"], found["repairs"]) == (["T3", "T7", "Cz", "B1"], [])
    recording = read(contacts("T", count=4), {"T1": "SEEG"})
    assert eeg.harmonise([recording], SignalSettings(electrodes="scalp"))[0].channels == ("T7", "T8", "T1", "T2")


def test_a_channel_that_the_user_names_is_used_whatever_its_label_suggests(read):
    recording = read([*TEN_TWENTY, "LOC", "EEG X1-Ref"])
    preparation, _ = eeg.harmonise([recording], SignalSettings(channels="loc,X1,T3", filter=False))
    assert rows_of(recording, preparation) == [19, 20, 12]


def test_a_model_for_the_scalp_does_not_judge_contacts_of_the_same_names(read):
    preparation, _ = eeg.harmonise([read(["C3", "C4", "F3"])], SignalSettings())
    with pytest.raises(IctalError, match="is intracranial EEG, and this model is for scalp"):
        eeg.check(read(contacts(*"BCF")), preparation)


def test_a_task_derives_no_scalp_pairs_from_contacts(read):
    preparation, _ = eeg.harmonise([read(contacts(*"BCFOP"))], SignalSettings(), montage="bipolar")
    assert (preparation.montage, set(preparation.channels)) == ("recorded", set(contacts(*"BCFOP")))


@pytest.mark.parametrize(
    ("labels", "kinds", "saved", "meant"),
    [
        (contacts(*"ABCFOPT"), None, ["A1", "T7", "T8", "P7"], ["A1", "T3", "T4", "P7"]),
        (contacts("T", "LH", "RH"), None, ["T7", "T8"], ["T7", "T8"]),
        (contacts("T", "LH", "RH"), {"LH1": "SEEG\tbad", "T3": "MISC"}, ["T3", "LH1"], ["T3", "LH1"]),
        ((*contacts("LA", "LH", "RA"), *TEN_TWENTY), None, ["T7", "Cz"], ["T3", "Cz"]),
        (("LH1-G2", "LH2-G2", "LH3-G2"), None, ["LH2-G2"], ["LH2-G2"]),
        (("C3-AVE", "C4-AVE"), None, ["C4-AVE"], ["C4-AVE"]),
    ],
)
def test_a_model_of_the_first_release_takes_the_signals_that_it_took_then(read, labels, kinds, saved, meant):
    preparation = eeg.Preparation.model_validate({"channels": saved, **SAVED})
    for same in (preparation, eeg.Preparation.model_validate_json(preparation.model_dump_json())):
        assert rows_of(read(labels, kinds), same) == [labels.index(label) for label in meant]


def test_a_preparation_made_today_takes_a_contact_by_its_own_name(read):
    labels = contacts(*"ABCFOPT")
    assert rows_of(read(labels), eeg.Preparation(channels=["T7"], sfreq=128)) == [labels.index("T7")]
    pair = eeg.prepared(read(labels), eeg.Preparation(channels=["T3-T4"], sfreq=128), 0, 4)
    np.testing.assert_allclose(pair[0], noise(56)[50] - noise(56)[51], atol=0.02)
