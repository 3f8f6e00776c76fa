import json

import pytest

import ictal

HEADER = "onset\tduration\teventType\tconfidence\tchannels\tdateTime\trecordingDuration\n"


def events(path, *spans, length=3600, kind="sz"):
    rows = [(onset, duration, kind) for onset, duration in spans] or [(0, length, "bckg")]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(HEADER + "".join(f"{a}\t{b}\t{k}\tn/a\tn/a\t2016-11-06 13:43:04\t{length}\n" for a, b, k in rows))
    return path


def counts(result):
    return tuple(result["event"][name] for name in ("reference", "true_positives", "false_positives"))


@pytest.mark.parametrize("kind", ["sz", "sz_foc_ia", "sz-gen-nm-typical"])
def test_two_files_worked_by_hand(tmp_path, kind):
    reference = events(tmp_path / "a.tsv", (1000, 40), (100, 60), (110, 5), kind=kind)
    result = ictal.score(reference, events(tmp_path / "b.tsv", (2000, 10), (120, 60), (2005, 2)))
    assert counts(result) == (2, 1, 1)
    assert (result["event"]["false_alarms_per_24h"], result["event"]["delay_s"]) == (24, 20)
    assert (result["sample"]["sensitivity"], result["sample"]["precision"]) == pytest.approx((40 / 100, 40 / 70))


def test_folders_are_summed_per_patient_then_averaged_and_strays_are_named(tmp_path):
    for name in ("sub-01/sub-01_run-1", "sub-01/sub-01_run-2", "sub-01/sub-01_run-3", "sub-02/sub-02_run-1"):
        events(tmp_path / "true" / f"{name}_events.tsv", (100, 30))
    (tmp_path / "true" / "participants.tsv").write_text("participant_id\nsub-01\n")
    events(tmp_path / "found" / "sub-01_run-1_events.tsv", (100, 30))
    events(tmp_path / "found" / "sub-01_run-2_events.tsv")
    events(tmp_path / "found" / "sub-02_run-1_events.tsv", (100, 30))
    events(tmp_path / "found" / "sub-09_run-1_events.tsv", (100, 30))
    result = ictal.score(tmp_path / "true", tmp_path / "found")
    assert result["event"]["sensitivity"] == pytest.approx((1 / 3 + 1) / 2)
    missing, extra = (finding["message"] for finding in result["findings"])
    assert "sub-01_run-3" in missing
    assert "sub-09_run-1" in extra


def test_what_is_undefined_is_null_in_the_commands_json(tmp_path, command):
    quiet = events(tmp_path / "a.tsv")
    result = json.loads(command("score", quiet, quiet, "--json").stdout)
    assert (result["event"]["sensitivity"], result["event"]["false_alarms_per_24h"]) == (None, 0)


def test_unequal_lengths_and_events_past_the_end_are_reported(tmp_path):
    result = ictal.score(events(tmp_path / "a.tsv"), events(tmp_path / "b.tsv", (5000, 10), length=7200))
    assert counts(result) == (0, 0, 0)
    assert [finding["code"] for finding in result["findings"]] == ["repaired", "excluded"]


def test_events_of_an_unknown_type_are_left_out_with_a_caution(tmp_path):
    result = ictal.score(events(tmp_path / "a.tsv", (5, 10)), events(tmp_path / "b.tsv", (5, 10), kind="spike"))
    assert counts(result) == (1, 0, 0)
    assert "b.tsv, row 2" in result["findings"][0]["message"]


@pytest.mark.parametrize("length", ["n/a", 1e12])
def test_a_recording_without_a_sensible_length_is_refused(tmp_path, length):
    path = events(tmp_path / "a.tsv", (5, 10), length=length)
    with pytest.raises(ictal.IctalError, match=r"a\.tsv.*recordingDuration"):
        ictal.score(path, path)


def test_folders_with_nothing_in_common_are_refused(tmp_path):
    for name in ("true/a", "true/b", "found/c"):
        events(tmp_path / f"{name}_events.tsv")
    with pytest.raises(ictal.IctalError, match="same file names"):
        ictal.score(tmp_path / "true", tmp_path / "found")


def tusz(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    top = "# version = csv_v1.0.0\n# duration = 3600.00 secs\n#\nchannel,start_time,stop_time,label,confidence\n"
    path.write_text(top + "".join(f"{row},1.0\n" for row in rows))
    return path


@pytest.mark.parametrize(("suffix", "kind"), [(".csv_bi", "seiz"), (".csv", "fnsz")])
def test_tusz_keeps_patients_apart_and_states_its_duration(tmp_path, suffix, kind):
    for name in ("aaaaaaaa_s001_t000", "aaaaaaaa_s001_t001", "aaaaaaaa_s002_t000", "aaaaaaab_s001_t000"):
        tusz(tmp_path / f"true/eval/{name}{suffix}", "C3,0,100,bckg", f"C3,100,160,{kind}", f"C4,110,160,{kind}")
        tusz(tmp_path / f"true/eval/{name}.csv", "C3,100,160,gnsz")
        tusz(tmp_path / f"found/{name}.csv_bi", *(["TERM,105,150,seiz"] if name.startswith("aaaaaaaa") else []))
    result = ictal.score(tmp_path / "true", tmp_path / "found")
    assert (list(result["patients"]), result["findings"]) == (["aaaaaaaa", "aaaaaaab"], [])
    assert (result["event"]["f1"], result["event"]["hours"], counts(result)) == (0.5, 4, (4, 3, 0))


def test_doubtful_time_belongs_to_neither_class(tmp_path):
    reference = tusz(tmp_path / "a.csv", "C3,100,160,seiz", "C3,1000,1270,seizure?", "C3,2000,2270,seizure?")
    found = tusz(tmp_path / "b.csv", "C3,100,160,seizure detected", "C3,990,1100,seiz", "C3,3000,3010,seiz")
    result = ictal.score(reference, found)
    assert (counts(result), result["event"]["hours"]) == ((1, 1, 1), 0.8)
    assert result["sample"]["false_positives"] == 20
    assert [finding["code"] for finding in result["findings"]] == ["doubtful"]
    (tmp_path / "mine.csv").write_text("text,reading\nseizure?,seizure\n")
    assert counts(ictal.score(reference, found, note_readings=tmp_path / "mine.csv")) == (3, 2, 1)


def test_recordings_that_name_no_patient_are_pooled_with_a_word(tmp_path):
    for name in "ab":
        events(tmp_path / f"{name}_events.tsv", (100, 30))
    assert [finding["code"] for finding in ictal.score(tmp_path, tmp_path)["findings"]] == ["no_patients"]
