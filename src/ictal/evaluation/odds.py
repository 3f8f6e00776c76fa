"""Odds ratios by logistic regression, one predictor at a time."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, logit, ndtr, ndtri

_Z = float(ndtri(0.975))


def odds_ratios(x: pd.DataFrame, y: np.ndarray) -> pd.DataFrame:
    """How the odds of ``y`` = 1 change with each column, from the rows where that column is known.

    Returns a row per column, strongest evidence first: ``n``; the ``step`` that the ratio refers to (a standard
    deviation, or the distance between the values of a column that has only two); the maximum-likelihood
    ``odds_ratio``; Wald's 95% interval ``low`` to ``high`` and his ``p``; the likelihood-ratio test's ``p_lr``,
    and that corrected for all tests, ``p_holm``. The order follows ``p_lr``, because Wald's test fades as an effect
    grows very large (Hauck and Donner 1977).

    Where a column has ``separated`` the classes, no finite estimate exists. Firth's stands in, with the interval
    and test of the penalised likelihood. Without variation in the column or in ``y``, all is NaN.
    """
    from ictal.evaluation.uncertainty import holm

    rows = [_odds_ratio(column, np.asarray(y)) for column in x.to_numpy(dtype=float).T]
    table = pd.DataFrame(rows, x.columns, ["n", "step", "odds_ratio", "low", "high", "p", "p_lr", "separated"])
    table.insert(7, "p_holm", np.nan)
    tested = table["p_lr"].notna()
    table.loc[tested, "p_holm"] = holm(table.loc[tested, "p_lr"].to_numpy(dtype=float))
    return table.sort_values("p_lr", kind="stable")


def _odds_ratio(values: np.ndarray, y: np.ndarray) -> tuple[float, ...]:
    known = np.isfinite(values)
    values, y = values[known], y[known]
    if len(np.unique(y)) < 2 or np.ptp(values) <= 1e-9 * np.abs(values).max():
        return len(y), *[np.nan] * 6, False
    step = np.ptp(values) if len(np.unique(values)) == 2 else values.std(ddof=1)
    z = (values - values.mean()) / step
    ones, zeros = z[y == 1], z[y != 1]
    separated = bool(ones.min() >= zeros.max() or zeros.min() >= ones.max())
    *logs, p, p_lr = _firth(z, y) if separated else _maximum_likelihood(z, y)
    return len(y), step, *np.exp(np.clip(logs, -700, 700)), p, p_lr, separated


def _maximum_likelihood(z: np.ndarray, y: np.ndarray) -> tuple[float, ...]:
    design, flat, null = np.column_stack([np.ones(len(z)), z]), np.zeros(2), np.array([logit(y.mean()), 0])
    coefficients, information = logistic_fit(design, y, flat, null)
    slope, error = coefficients[1], np.sqrt(np.linalg.inv(information)[1, 1])
    gain = log_posterior(coefficients, design, y, flat) - log_posterior(null, design, y, flat)
    return slope, slope - _Z * error, slope + _Z * error, 2 * ndtr(-abs(slope) / error), chdtrc(1, max(2 * gain, 0))


def logistic_fit(
    design: np.ndarray, y: np.ndarray, precision: np.ndarray, start: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients that maximise ``log_posterior``, by Newton's method, and the information matrix there."""
    coefficients = np.zeros(design.shape[1]) if start is None else start
    height = log_posterior(coefficients, design, y, precision)
    for _ in range(100):
        p = expit(design @ coefficients)
        slope = design.T @ (y - p) - precision * coefficients
        information = (design.T * (p * (1 - p))) @ design + np.diag(precision)
        step = np.linalg.solve(information, slope)
        if step @ slope < 1e-14:
            break
        while (reached := log_posterior(coefficients + step, design, y, precision)) < height - 1e-9:
            step /= 2
        coefficients, height = coefficients + step, reached
    return coefficients, information


def log_posterior(coefficients: np.ndarray, design: np.ndarray, y: np.ndarray, precision: np.ndarray) -> float:
    """The log likelihood under normal priors of the given ``precision``, up to a constant. 0 is no prior."""
    logits = design @ coefficients
    return float(y @ logits - np.logaddexp(0, logits).sum() - precision @ coefficients**2 / 2)


def _firth(z: np.ndarray, y: np.ndarray) -> tuple[float, ...]:
    """The likelihood times the root of the information's determinant (Firth 1993; Heinze and Schemper 2002)."""
    from scipy.optimize import brentq, minimize_scalar

    # Measured from where the classes meet, the best intercept stays small however steep the slope.
    lower, upper = sorted((z[y == 1], z[y != 1]), key=np.mean)
    z = z - (lower.max() + upper.min()) / 2

    def penalised(intercept: float, slope: float) -> float:
        logits = intercept + slope * z
        normaliser = np.logaddexp(0, logits)
        weights = np.exp(logits - 2 * normaliser) + 1e-150
        spread = weights @ (z - weights @ z / weights.sum()) ** 2
        return float(y @ logits - normaliser.sum() + np.log(weights.sum() * spread) / 2)

    def profile(slope: float) -> float:
        return -minimize_scalar(lambda intercept: -penalised(intercept, slope)).fun

    best = minimize_scalar(lambda slope: -profile(slope), bracket=(0, np.sign(np.cov(z, y)[0, 1])))
    slope, top = best.x, -best.fun

    def bound(side: int) -> float:
        def above(distance: float) -> float:
            return profile(slope + side * distance) - top + _Z**2 / 2

        far = next((2.0**power for power in range(20) if above(2.0**power) < 0), np.inf)
        return slope + side * (brentq(above, 0, far) if far < np.inf else far)

    p = float(chdtrc(1, max(2 * (top - profile(0)), 0)))
    return slope, bound(-1), bound(1), p, p


def net_benefit(y: np.ndarray, p: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Per patient, true positives less false ones weighted by the threshold's odds (Vickers and Elkin 2006)."""
    chosen = p >= thresholds[:, None]
    return ((chosen & (y == 1)).sum(axis=1) - (chosen & (y != 1)).sum(axis=1) * thresholds / (1 - thresholds)) / len(y)
