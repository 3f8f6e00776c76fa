"""One answer from all of a patient's seizures.

Each sample gives evidence e = log(p / prevalence). One patient's seizures repeat each other, so n of them
count as n / (1 + (n - 1) * overlap) independent ones:

    log p(class | patient) = slope * n / (1 + (n - 1) * overlap) * mean(e) + log(share of patients) + constant.
"""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from ictal.evaluation.deciding import Decision, class_answers
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.samples import Samples


class PerPatient(Decision):
    """A class for each sample and, once ``shares`` are learned, for each patient."""

    kind = "per_patient"
    learns = True
    slope: float = 1.0
    overlap: float = 0.5
    shares: tuple[float, ...] = ()

    def tuned(self, p: np.ndarray, samples: Samples) -> Self:
        """The numbers of the formula, from the patients who have one class. Nothing, without patient ids."""
        from scipy.optimize import minimize

        if samples.info["patient"].isna().any():
            return self
        p, samples = p[samples.y >= 0], samples.take(np.flatnonzero(samples.y >= 0))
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
            prior = 2 * (
                point[0] ** 2 + (point[1] - 0.5) ** 2
            )  # a slope near 1 and half an overlap, until shown otherwise
            return prior - (targets * _log_probabilities(mean, n, np.exp(point[0]), point[1], shares)).sum()

        log_slope, overlap = minimize(loss, [0.0, 0.5], bounds=[(-4, 2), (0, 1)]).x
        return self.but(slope=float(np.exp(log_slope)), overlap=float(overlap), shares=tuple(shares.tolist()))

    def answers(self, p: np.ndarray, cutoffs: np.ndarray, classes: tuple[str, ...], info: pd.DataFrame) -> pd.DataFrame:
        """Marked samples stay out of their patient's answer."""
        answers = super().answers(p, cutoffs, classes, info)
        usable = (info["patient"].notna() & info["mark"].eq("")).to_numpy(bool)
        if not self.shares or not usable.any():
            return answers
        codes, names = pd.factorize(info["patient"][usable])
        shares = np.array(self.shares)
        combined = class_answers(
            _combined(p[usable], cutoffs, codes, self.slope, self.overlap, shares), shares, classes
        )
        return answers.join(
            combined.set_axis(names).reindex(info["patient"]).reset_index(drop=True).add_prefix("patient_")
        )


def pooled_by_patient(predictions: Predictions) -> Predictions | None:
    """Held-out answers per patient, each by their own fold's numbers; plain means where no fold learned any."""
    plain, known = predictions.pooled("patient"), predictions.labelled()
    learned = [one for one in predictions.decisions if isinstance(one, PerPatient) and one.shares]
    if plain is None or not learned:
        return plain
    own = [learned[fit] for fit in plain.info["fit"]]
    slope, overlap = np.array([(one.slope, one.overlap) for one in own]).T
    # Answers that refer to different shares would bias the AUC downward.
    shares = np.mean([one.shares for one in own], axis=0)
    patients = known.info.groupby(["repeat", "patient"], sort=False).ngroup().to_numpy()
    p = _combined(known.p, known.cutoffs, patients, slope, overlap, shares)
    return replace(plain, p=p, cutoffs=np.broadcast_to(shares, p.shape))


def _combined(
    p: np.ndarray, prevalence: np.ndarray, patients: np.ndarray, slope: Any, overlap: Any, shares: np.ndarray
) -> np.ndarray:
    """Shaped (patients, classes). ``patients`` numbers the rows of ``p`` from 0."""
    return np.round(np.exp(_log_probabilities(*_evidence(p, prevalence, patients), slope, overlap, shares)), 12)


def _evidence(p: np.ndarray, prevalence: np.ndarray, patients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    evidence = np.log(np.maximum(p, 1e-6) / np.maximum(prevalence, 1e-6))
    return pd.DataFrame(evidence).groupby(patients).mean().to_numpy(), np.bincount(patients)


def _log_probabilities(mean: np.ndarray, n: np.ndarray, slope: Any, overlap: Any, shares: np.ndarray) -> np.ndarray:
    return log_softmax((slope * n / (1 + (n - 1) * overlap))[:, None] * mean + np.log(shares), axis=1)
