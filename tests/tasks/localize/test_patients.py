import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ictal.evaluation.samples import Samples
from ictal.tasks.localize.patients import OVERLAP, SLOPE, combine, learn_combination


def seizures(overlap, seed):
    """Calibrated log-odds for each seizure, correlated within a patient by ``overlap``."""
    rng = np.random.default_rng(seed)
    y = np.arange(3000) % 2
    patients = np.repeat(np.arange(3000), rng.integers(1, 9, 3000))
    noise = np.sqrt(overlap) * rng.normal(size=3000)[patients] + np.sqrt(1 - overlap) * rng.normal(size=len(patients))
    p = expit(y[patients] - 0.5 + noise)
    info = pd.DataFrame({"patient": patients, "label": np.array(["a", "b"])[y[patients]]})
    return np.column_stack([1 - p, p]), Samples(pd.DataFrame(), info, ("a", "b")), y


@pytest.mark.parametrize("overlap", [0.0, 0.4, 1.0])
def test_the_combination_finds_the_overlap_and_is_calibrated_on_new_patients(overlap):
    learned = learn_combination(*seizures(overlap, 0)[:2])
    assert (learned[SLOPE], learned[OVERLAP]) == pytest.approx((1, overlap), abs=0.15)
    p, samples, y = seizures(overlap, 1)
    combined = combine(p, np.array([0.5, 0.5]), samples.info["patient"].to_numpy(), learned)[0][:, 1]
    bins = pd.DataFrame({"said": combined, "true": y}).groupby(pd.qcut(combined, 5)).mean()
    assert bins["said"].to_numpy() == pytest.approx(bins["true"].to_numpy(), abs=0.05)


def test_without_patient_ids_nothing_is_combined():
    p, samples, _ = seizures(0.5, 0)
    assert learn_combination(p, Samples(samples.x, samples.info.assign(patient=np.nan), samples.classes)) == {}
