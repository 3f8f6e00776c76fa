"""What the viewer and ``predict`` say of a model's answers, and what a study learns back. All data are simulated."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ictal
from ictal.api.candidates import Candidates
from ictal.api.viewing import Viewing
from ictal.cohorts.simulate.signals import Person, field, rhythm, write_edf

SAVED = Path(__file__).parents[1] / "saved_runs"
CHANNELS = ("F7", "F8", "T7", "T8", "P7", "P8", "O1", "O2")
pytestmark = pytest.mark.usefixtures("no_charts")


def planted(path, seed, *foci):
    """A new person's EEG, with a rhythm for each (electrode, hertz, microvolts)."""
    rng = np.random.default_rng(seed)
    signal = Person.draw(rng, CHANNELS).eeg(rng, 20, 128)
    for centre, hz, uv in foci:
        signal += np.outer(uv * field(CHANNELS, centre, 0.6), rhythm(rng, 20 * 128, 128, hz, 0.8))
    write_edf(path, signal, 128, CHANNELS)
    return str(path)


def test_a_planted_focus_is_named_by_side_and_band_and_what_the_model_ignores_is_not(tmp_path):
    paths = [planted(tmp_path / f"{n}.edf", n, *[("T7", 2.5, 30)] * (n % 2)) for n in range(40)]
    cohort = pd.DataFrame({"path": paths, "patient": range(40), "label": ["normal", "abnormal"] * 20})
    quick = {"jobs": 1, "folds": 2, "repeats": 1, "models": "logistic", "features": "log_pow_freq_bands"}
    ictal.study("screen", cohort, out=tmp_path / "run", **quick)
    run = ictal.load(tmp_path / "run")
    new = [planted(tmp_path / "new" / f"{n}.edf", 100 + n, ("T7", 2.5, 30)) for n in range(10)]
    reasons = run.predict(tmp_path / "new", jobs=1)["why"]
    named = reasons.str.match(r"delta power at [^;]*T7[^;]* \(left\) above 9[05]% of the normal recordings")
    assert named.sum() >= 9, reasons.tolist()
    assert run.model.targets[0].powers.centiles.shape == (2, 11, 5, 8)  # whatever the number of patients

    found = Candidates(run.folder, Path(new[0]))
    assert "T7" in found.why(found.described()["explained"])[0]["channels"]
    assert [one["kind"] for one in found.described()["candidates"]] == ["suspicious minute"]

    # A model that reads T7's delta power only, beside a far larger oddity on the other side.
    fitted = run.model.targets[0].fitted
    column = next(place for place, name in enumerate(run.model.input.names) if name.startswith("T7__"))

    class OneColumn:
        def predict_proba(self, x):
            p = 1 / (1 + np.exp(-3 * x.to_numpy(float)[:, column]))
            return np.column_stack([1 - p, p])

    target = run.model.targets[0].but(fitted=fitted.but(estimator=OneColumn()))
    run.model = run.model.but(targets=(target,))
    (why,) = run.predict(planted(tmp_path / "both.edf", 200, ("T7", 2.5, 30), ("T8", 20, 60)))["why"]
    assert why.startswith("delta power") and "beta" not in why


def test_the_viewers_events_and_reasons_are_those_of_predict(detector, tmp_path):
    run, path = detector[0], detector[1] / "eeg" / "sim03_001.edf"
    table, found = run.predict(path, tmp_path / "events.tsv"), Candidates(run.folder, path)
    flagged = sorted((one for one in found.found if one.flagged), key=lambda one: one.start_s)
    events = pd.read_csv(tmp_path / "events.tsv", sep="\t")
    assert [[one.start_s, one.end_s - one.start_s] for one in flagged] == events[["onset", "duration"]].values.tolist()
    for one in flagged:
        (why,) = table["why"][table["start"] == one.start_s]
        assert why == "; ".join(reason["words"] for reason in found.why(one.id)) and "above 9" in why
    assert table["why"].notna().tolist() == table["predicted"].eq("seizure").tolist()


@pytest.mark.parametrize("name", ["classify-eeg-ensemble", "screen-eeg-tangent"])
def test_a_run_of_format_1_is_shown_without_a_comparison(name, tmp_path):
    shutil.unpack_archive(SAVED / f"{name}.zip", tmp_path)
    found = Candidates(tmp_path / "run", SAVED / "eeg.edf")
    described = json.loads(json.dumps(found.described(), allow_nan=False))
    assert described["risk"] and 0 < described["threshold"] < 1
    reasons = [reason["words"] for name in found.questions for reason in found.why(name)]
    assert reasons and "%" not in "".join(reasons)


def test_a_forecasts_candidates_are_its_alarms_and_no_seizures(detector, tmp_path, monkeypatch):
    shutil.unpack_archive(SAVED / "forecast-timeline-blend.zip", tmp_path)
    run, path = ictal.load(tmp_path / "run"), detector[1] / "eeg" / "sim01_001.edf"
    target = run.model.targets[0]
    eager = target.fitted.decision.but(threshold=1e-9, refractory_s=300)
    run.model = run.model.but(targets=(target.but(fitted=target.fitted.but(decision=eager)),))
    monkeypatch.setattr("ictal.api.candidates.load", lambda _: run)
    found = Candidates(run.folder, path)
    alarms = found.table["start"][found.table["alarm"] == 1].tolist()
    assert len(alarms) == 3 and [(one.kind, one.start_s) for one in found.found] == [("alarm", at) for at in alarms]


def test_a_study_learns_from_reviews_and_its_report_says_where_they_began(detector, tmp_path):
    folder = shutil.copytree(detector[1], tmp_path / "data")
    seizures = pd.read_csv(folder / "seizures.csv")
    (folder / "seizures.csv").unlink()
    for path, own in seizures.groupby("path"):
        viewing = Viewing(folder / path)
        steps = [("accept", onset, onset + length) for onset, length in own[["onset", "duration"]].values.tolist()]
        for n, (action, start_s, end_s) in enumerate([*steps, ("read", 100, 900)]):
            step = {"id": str(n), "target": str(n), "action": action, "start_s": start_s, "end_s": end_s}
            viewing.review(json.dumps(step | {"suggested": n == 0}).encode())
    run = ictal.study("detect", folder, out=tmp_path / "run", reviews=True, jobs=1, folds=2, repeats=1)
    assert "Of 8 seizures accepted there, 4 began as a model" in run.report.read_text("utf-8")
    assert run.predictions.dropna(subset="label")["start"].min() == 100
