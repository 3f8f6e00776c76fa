"""A feedforward network of tanh units with a softmax output, and its training by scaled conjugate gradient.

A network is one vector: for each layer its (inputs, outputs) weights, row by row, then its biases.
``sizes`` counts the inputs, each hidden layer's units, and the classes.
"""

from itertools import pairwise

import numpy as np

_STEP = 5e-5  # of the finite difference that gives the curvature along a direction
_DAMPING = 5e-7
_FLAT = 1e-6  # the length of a gradient that counts as zero

Rows = tuple[np.ndarray, np.ndarray]  # features, and classes as one-hot rows


def initial_weights(sizes: list[int], rng: np.random.Generator) -> np.ndarray:
    """Uniform within sqrt(6 / (inputs + outputs)) (Glorot and Bengio 2010)."""
    inputs, outputs = np.array(sizes[:-1]), np.array(sizes[1:])
    bounds = np.repeat(np.sqrt(6 / (inputs + outputs)), (inputs + 1) * outputs)
    return rng.uniform(-1, 1, len(bounds)) * bounds


def forward(weights: np.ndarray, sizes: list[int], x: np.ndarray) -> tuple[list, list, np.ndarray]:
    """Each layer's input and its matrix of weights, and the classes' log-probabilities."""
    below: list[np.ndarray] = []
    matrices = []
    for inputs, outputs in pairwise(sizes):
        layer, weights = weights[: (inputs + 1) * outputs].reshape(-1, outputs), weights[(inputs + 1) * outputs :]
        below.append(np.tanh(x) if below else x)
        matrices.append(layer[:-1])
        x = below[-1] @ layer[:-1] + layer[-1]
    return below, matrices, x - np.logaddexp.reduce(x, axis=1, keepdims=True)


def loss_and_gradient(weights: np.ndarray, sizes: list[int], x: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean cross-entropy of one-hot ``y``, and its gradient."""
    below, matrices, logs = forward(weights, sizes, x)
    error, gradient = (np.exp(logs) - y) / len(y), []
    for layer in reversed(range(len(matrices))):
        gradient += [error.sum(axis=0), (below[layer].T @ error).ravel()]
        if layer:
            error = (error @ matrices[layer].T) * (1 - below[layer] ** 2)
    return -np.vdot(logs, y) / len(y), np.concatenate(gradient[::-1])


def train(
    weights: np.ndarray, sizes: list[int], rows: Rows, validation: Rows, max_iter: int, patience: int
) -> tuple[np.ndarray, int]:
    """Møller's (1993) scaled conjugate gradient; returns the weights and the number of iterations run.

    With ``validation`` rows, it stops after ``patience`` steps that do not lower their loss, and returns the
    weights that did best on them.
    """
    loss, gradient = loss_and_gradient(weights, sizes, *rows)
    direction, damping, curvature, moved = -gradient, _DAMPING, 0.0, True
    best, lowest, failures, iterations = weights, np.inf, 0, 0
    while iterations < max_iter and failures < patience and gradient @ gradient > _FLAT**2:
        iterations += 1
        length, descent = direction @ direction, -direction @ gradient
        if moved:
            step = _STEP / np.sqrt(length)
            curvature = (direction @ loss_and_gradient(weights + step * direction, sizes, *rows)[1] + descent) / step
        if curvature + damping * length <= 0:
            damping = -2 * curvature / length
        damped = curvature + damping * length
        trial = weights + descent / damped * direction
        trial_loss, slope = loss_and_gradient(trial, sizes, *rows)
        # The fall in the loss, as a share of what the quadratic model promised.
        agreement = 2 * damped * (loss - trial_loss) / max(descent**2, 1e-300)
        if agreement >= 0.75:
            damping = max(damping / 4, 1e-15)
        elif agreement < 0.25:
            damping = min(damping + damped * (1 - agreement) / length, 1e100)
        moved = agreement >= 0
        if not moved:
            continue
        memory = (slope @ slope - slope @ gradient) / max(descent, 1e-300)
        if iterations % len(weights) == 0 or memory * (direction @ slope) >= slope @ slope:
            memory = 0.0  # restart along the gradient
        weights, gradient, loss, direction = trial, slope, trial_loss, memory * direction - slope
        checked = -np.vdot(forward(weights, sizes, validation[0])[2], validation[1]) if len(validation[1]) else loss
        failures += 1
        if checked < lowest:
            best, lowest, failures = weights, checked, 0
    return best, iterations
