import numpy as np
import pandas as pd
import pytest

import ictal
from ictal.cohorts.simulate.outcomes import simulate_outcomes
from ictal.cohorts.simulate.timelines import simulate_timelines

QUICK = {"jobs": 1, "folds": 2, "repeats": 1, "models": "naive_bayes"}


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_the_table_holds_each_windows_features(eeg_cohort, tmp_path, command, suffix):
    out = tmp_path / f"features{suffix}"
    command("features", eeg_cohort, "-o", out, "--features", "rms,line_length", "--window", "4", "--no-filter")
    table = pd.read_csv(out) if suffix == ".csv" else pd.read_parquet(out)
    assert list(table)[:3] == ["recording", "patient", "start"]
    cohort = pd.read_csv(eeg_cohort)
    assert table.shape == (12 * 5, cohort.shape[1] + 1 + 2 * 6)
    assert table.drop_duplicates("recording")["label"].tolist() == cohort["label"].tolist()
    second = table.query("patient == 'sim002' and start == 4")
    signal = ictal.read(eeg_cohort.parent / "eeg" / "sim002.edf").data(4, 8, ["O1"])
    assert second["O1__rms"].item() == pytest.approx(np.sqrt(np.mean(signal**2)), rel=1e-5)


@pytest.mark.parametrize("task", ["classify", "screen", "outcome", "detect"])
def test_a_study_of_the_models_set_is_the_study_of_the_eeg(task, eeg_cohort, tmp_path, no_charts):
    data, few = eeg_cohort, {"channels": ("T7", "T8")}
    if task == "outcome":
        data = simulate_outcomes(tmp_path / "data", free=5, not_free=5, **few)
        pd.read_csv(data).filter(regex="^(path|patient|state|label|outcome|engel)$").to_csv(data, index=False)
    elif task == "detect":
        data = simulate_timelines(tmp_path / "data", patients=3, hours=0.2, seizures=2, file_s=360, **few)
    ictal.export_features(data, export := tmp_path / "export.parquet", feature_set=f"{task}_model", jobs=1)
    direct, again = (ictal.study(task, one, out=tmp_path / one.stem, **QUICK) for one in (data, export))
    assert again.model.input.names == direct.model.input.names
    own, expected = (run.predictions.filter(like="p_").to_numpy() for run in (again, direct))
    assert own == pytest.approx(expected, abs=1e-4)
    assert len(again.predict(export)) == len(direct.predict(data))


def test_screen_summarises_an_export_of_windows_by_recording(eeg_cohort, tmp_path, no_charts):
    ictal.export_features(eeg_cohort, export := tmp_path / "export.csv", features="rms", jobs=1)
    run = ictal.study("screen", export, out=tmp_path / "run", **QUICK)
    assert run.results["n_samples"] == len(run.predict(export)) == 12
    assert all(name.endswith("__rms") for name in run.model.input.names)
