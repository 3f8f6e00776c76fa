"""One answer from all of a patient's seizures.

Each description gives evidence e = log(p / prevalence). One patient's seizures repeat each other, so n of them
count as n / (1 + (n - 1) * overlap) independent ones:

    log p(class | patient) = slope * n / (1 + (n - 1) * overlap) * mean(e) + log(share of patients) + constant.

The slope and the overlap are fitted to the inner folds' answers for training patients.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax

from ictal.evaluation.predictions import Predictions
from ictal.evaluation.samples import Samples

# Named for good: a saved model holds them.
SLOPE, OVERLAP, SHARE = "patient_slope", "patient_overlap", "patient_share_{}"


def learn_combination(p: np.ndarray, samples: Samples) -> dict[str, float]:
    """The numbers of the formula, from the patients who have one class. Nothing, without patient ids."""
    if samples.info["patient"].isna().any():
        return {}
    patients, k = pd.factorize(samples.info["patient"])[0], len(samples.classes)
    mean, n = _evidence(p, samples.prevalence(), patients)
    labels = pd.Series(samples.y).groupby(patients).agg(["min", "max"]).to_numpy()
    single = labels[:, 0] == labels[:, 1]
    y, mean, n = labels[single, 0], mean[single], n[single]
    counts = np.bincount(y, minlength=k)
    shares = (counts + 1) / (counts.sum() + k)
    doubt = (1 / (counts + 2))[y, None]  # Platt's soft targets: a few patients cannot justify certainty
    targets = np.where(np.eye(k, dtype=bool)[y], 1 - doubt, doubt / (k - 1))

    def loss(point: np.ndarray) -> float:
        prior = 2 * (point[0] ** 2 + (point[1] - 0.5) ** 2)  # a slope near 1 and half an overlap, until shown otherwise
        return prior - (targets * _log_probabilities(mean, n, np.exp(point[0]), point[1], shares)).sum()

    log_slope, overlap = minimize(loss, [0.0, 0.5], bounds=[(-4, 2), (0, 1)]).x
    named = {SHARE.format(index): float(share) for index, share in enumerate(shares)}
    return {SLOPE: float(np.exp(log_slope)), OVERLAP: float(overlap), **named}


def combine(
    p: np.ndarray, prevalence: np.ndarray, patients: np.ndarray, learned: Mapping[str, Any]
) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities and cutoffs of shape (patients, classes). ``patients`` numbers the rows of ``p`` from 0.

    What was ``learned`` may differ by patient, as folds do. The shares are then averaged, since answers that
    refer to different shares would bias the AUC downward.
    """
    shares = np.array([np.mean(learned[SHARE.format(index)]) for index in range(p.shape[1])])
    slope, overlap = np.asarray(learned[SLOPE]), np.asarray(learned[OVERLAP])
    combined = np.exp(_log_probabilities(*_evidence(p, prevalence, patients), slope, overlap, shares))
    return np.round(combined, 12), np.broadcast_to(shares, combined.shape)


def pooled_by_patient(predictions: Predictions) -> Predictions | None:
    """Held-out answers per patient; plain means for a protocol that learned no combination."""
    plain, known = predictions.pooled("patient"), predictions.labelled()
    if plain is None or SLOPE not in plain.info:
        return plain
    patients = known.info.groupby(["repeat", "patient"], sort=False).ngroup().to_numpy()
    p, cutoffs = combine(known.p, known.cutoffs, patients, plain.info)
    return replace(plain, p=p, cutoffs=cutoffs)


def _evidence(p: np.ndarray, prevalence: np.ndarray, patients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    evidence = np.log(np.maximum(p, 1e-6) / np.maximum(prevalence, 1e-6))
    return pd.DataFrame(evidence).groupby(patients).mean().to_numpy(), np.bincount(patients)


def _log_probabilities(mean: np.ndarray, n: np.ndarray, slope: Any, overlap: Any, shares: np.ndarray) -> np.ndarray:
    return log_softmax((slope * n / (1 + (n - 1) * overlap))[:, None] * mean + np.log(shares), axis=1)
