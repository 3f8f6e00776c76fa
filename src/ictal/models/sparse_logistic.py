"""Logistic regression with an L1 penalty that starts from an earlier solution.

It solves liblinear's problem, in which the intercept is one more penalised weight:

    minimise sum(|w|) + sum(cost * log(1 + exp(-y * x w))).
"""

import numpy as np
from scipy.special import expit

from ictal.compiling import compiled

TOLERANCE = 0.01  # of the gradient, against the penalty's slope of 1


def solve_logistic(x: np.ndarray, y: np.ndarray, cost: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The weights, by Newton steps on those that are in use or ought to be."""
    weights, margins = start.copy(), y * (x @ start)
    loss = cost @ np.logaddexp(0, -margins) + np.abs(weights).sum()
    for _ in range(100):
        wrong = expit(-margins)
        gradient = -(cost * wrong * y) @ x
        unrest = np.where(weights == 0, np.abs(gradient) - 1, np.abs(gradient + np.sign(weights)))
        if (worst := unrest.max()) < TOLERANCE:
            break
        active = np.flatnonzero((weights != 0) | (unrest > 0))
        part = x[:, active]
        rooted = (part * np.sqrt(cost * wrong * (1 - wrong))[:, None]).astype(np.float32)
        step = _newton_step(rooted.T @ rooted, gradient[active], weights[active], max(worst / 20, TOLERANCE / 4))
        change = y * (part @ step)
        for share in 0.5 ** np.arange(30):
            moved = weights[active] + share * step
            if (lower := cost @ np.logaddexp(0, -margins - share * change) + np.abs(moved).sum()) < loss:
                break
        else:
            break
        weights[active], margins, loss = moved, margins + share * change, lower
    return weights


@compiled(fastmath={"contract"})
def _newton_step(hessian: np.ndarray, gradient: np.ndarray, weights: np.ndarray, tolerance: float) -> np.ndarray:
    """Minimise the quadratic model plus the penalty, one weight at a time."""
    moved = weights.copy()
    for _ in range(1000):
        worst = 0.0
        for j in range(len(moved)):
            row = hessian[j]
            bend = row[j] + 1e-9
            pull = moved[j] * bend - gradient[j]
            change = np.sign(pull) * max(abs(pull) - 1, 0.0) / bend - moved[j]
            if change != 0:
                moved[j] += change
                worst = max(worst, abs(change) * bend)
                for k in range(len(moved)):
                    gradient[k] += change * row[k]
        if worst < tolerance:
            break
    return moved - weights
