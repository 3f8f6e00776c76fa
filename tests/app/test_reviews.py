import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import edfio
import pytest

import ictal
from ictal.api.viewing import Viewing
from ictal.cohorts import read_cohort
from ictal.settings.reading import ReadingSettings
from tests.edf_files import noise, write_edf


@pytest.fixture
def viewing(tmp_path):
    return Viewing(write_edf(tmp_path / "a.edf", signals=noise(2, 100), date="02.03.21", time="23.59.30"))


def step(viewing, action, start_s=0, end_s=0, target="", **more):
    fields = {"id": uuid.uuid4().hex, "action": action, "target": target, "start_s": start_s, "end_s": end_s}
    return viewing.review(json.dumps(fields | more).encode())


def events(review):
    return [(event["start_s"], event["end_s"], event["verdict"]) for event in review["events"]]


def exported(viewing, form, path):
    path.write_bytes(viewing.export(form)[1])
    return path


def test_a_stale_verdict_keeps_a_move_and_undo_goes_back_step_by_step(viewing):
    step(viewing, "move", 8, 30, "a")
    review = step(viewing, "accept", 10, 20, "a")
    for expected in ([(8, 30, "accept")], [(8, 30, "")]):
        assert events(review) == expected
        review = step(viewing, "undo", target=review["last"]["id"])
    assert (review["events"], review["last"]) == ([], None)


def test_two_servers_and_a_line_cut_short_lose_no_step(viewing, tmp_path):
    before, servers = (tmp_path / "a.edf").read_bytes(), [viewing, Viewing(tmp_path / "a.edf")]
    (tmp_path / "a.edf.review.jsonl").write_text('\n{"format":1,"id":"x","act')
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: step(servers[n % 2], "accept", n, n + 0.5, str(n)), range(20)))
    review = Viewing(tmp_path / "a.edf").review()
    assert (len(review["events"]), review["damaged"]) == (20, 1)
    assert (tmp_path / "a.edf").read_bytes() == before


def test_a_review_outlives_anonymising_and_is_refused_for_another_recording(viewing, tmp_path):
    step(viewing, "accept", 1, 2, "a")
    assert events(Viewing(write_edf(tmp_path / "a.edf", signals=noise(2, 100))).review()) == [(1, 2, "accept")]
    with pytest.raises(ictal.IctalError, match="review of another recording"):
        Viewing(write_edf(tmp_path / "a.edf", signals=noise(2, 100, seed=1))).review()


def test_a_recording_in_a_read_only_folder_is_reviewed_elsewhere(viewing, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda _: tmp_path / "home")
    with monkeypatch.context() as patch:
        patch.setattr("os.access", lambda *_: False)
        assert not step(viewing, "accept", 1, 2, "a")["beside"]
    assert not list(tmp_path.glob("*.jsonl")) and len(Viewing(tmp_path / "a.edf").review()["events"]) == 1


@pytest.mark.parametrize(("form", "name"), [("seizures", "seizures.csv"), ("events", "a_events.tsv"), (None, "")])
def test_only_time_that_was_read_becomes_background(viewing, tmp_path, form, name):
    step(viewing, "accept", 10, 20.25, "a", suggested=True)
    step(viewing, "doubt", 30, 35, "b")
    step(viewing, "reject", 40, 45, "c")
    step(viewing, "accept", 50, 55, "d", kind="alarm")
    step(viewing, "read", 0, 80)
    step(viewing, "unread", 60, 80)
    assert read_cohort(tmp_path, ReadingSettings()).seizures == (None,)
    if form:
        exported(viewing, form, tmp_path / name)
    cohort = read_cohort(tmp_path, ReadingSettings(reviews=not form))
    assert (cohort.seizures, cohort.doubtful) == ((((10, 20.25),),), (((30, 35), (60, 100)),))
    annotations = edfio.read_edf(exported(viewing, "annotations", tmp_path / "notes.edf"))
    assert annotations.annotations == ((10, 10.25, "seizure"), (30, 5, "possible seizure"), (50, 5, "alarm"))
    assert f"{annotations.startdate} {annotations.starttime}" == "2021-03-02 23:59:30"


def test_a_recording_read_without_a_finding_is_szcores_background(viewing):
    step(viewing, "read", 0, 100)
    assert viewing.export("events")[1].decode().splitlines() == [
        "onset\tduration\teventType\tconfidence\tchannels\tdateTime\trecordingDuration",
        "0.00\t100.00\tbckg\tn/a\tn/a\t2021-03-02 23:59:30\t100.00",
    ]


def test_a_listed_seizure_stays_where_nobody_read_and_is_doubted_where_the_reader_passed_it(viewing, tmp_path):
    (tmp_path / "seizures.csv").write_text("path,onset,duration\na.edf,10,5\na.edf,30,5\na.edf,80,5\n")
    step(viewing, "accept", 28, 36, "a")
    step(viewing, "read", 0, 50)
    cohort = read_cohort(tmp_path, ReadingSettings(reviews=True))
    assert (cohort.seizures, cohort.doubtful) == ((((28, 36), (80, 85)),), (((10, 15), (50, 100)),))
