import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from ictal.decisions.patients import PerPatient
from ictal.evaluation.samples import Samples


def seizures(overlap, seed):
    """Calibrated log-odds for each seizure, correlated within a patient by ``overlap``."""
    rng = np.random.default_rng(seed)
    y = np.arange(3000) % 2
    patients = np.repeat(np.arange(3000), rng.integers(1, 9, 3000))
    noise = np.sqrt(overlap) * rng.normal(size=3000)[patients] + np.sqrt(1 - overlap) * rng.normal(size=len(patients))
    p = expit(y[patients] - 0.5 + noise)
    info = pd.DataFrame({"patient": patients, "label": np.array(["a", "b"])[y[patients]], "fault": "", "mark": ""})
    return np.column_stack([1 - p, p]), Samples(info[[]], info, ("a", "b")), y


@pytest.mark.parametrize("overlap", [0.0, 0.4, 1.0])
def test_the_combination_finds_the_overlap_and_is_calibrated_on_new_patients(overlap):
    learned = PerPatient().tuned(*seizures(overlap, 0)[:2])
    assert (learned.slope, learned.overlap) == pytest.approx((1, overlap), abs=0.15)
    p, samples, y = seizures(overlap, 1)
    answers = learned.answers(p, np.array([0.5, 0.5]), samples.classes, samples.info)
    combined = answers["patient_p_b"].groupby(samples.info["patient"]).first().to_numpy()
    bins = pd.DataFrame({"said": combined, "true": y}).groupby(pd.qcut(combined, 5)).mean()
    assert bins["said"].to_numpy() == pytest.approx(bins["true"].to_numpy(), abs=0.05)


def test_without_patient_ids_nothing_is_combined():
    p, samples, _ = seizures(0.5, 0)
    assert PerPatient().tuned(p, samples.with_info(patient=np.nan)) == PerPatient()
