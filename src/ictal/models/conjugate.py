"""A feedforward network of tanh units with a softmax output, and its training by scaled conjugate gradient.

A network is one vector: for each layer its (inputs, outputs) weights, row by row, then its biases.
``sizes`` counts the inputs, each hidden layer's units, and the classes.
"""

import numpy as np

from ictal.features.batch import kernel

_STEP = 5e-5  # of the finite difference that gives the curvature along a direction
_DAMPING = 5e-7
_FLAT = 1e-6  # the length of a gradient that counts as zero


def initial_weights(sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Uniform within sqrt(6 / (inputs + outputs)) (Glorot and Bengio 2010)."""
    inputs, outputs = sizes[:-1], sizes[1:]
    bounds = np.repeat(np.sqrt(6 / (inputs + outputs)), (inputs + 1) * outputs)
    return rng.uniform(-1, 1, len(bounds)) * bounds


@kernel
def _tanh(value: float) -> float:
    """Within 1e-11, in arithmetic that vectorises: Lambert's fraction for a sixteenth, doubled four times."""
    u = min(max(value, -20.0), 20.0) / 16
    s = u * u
    above, below = u * (135135 + s * (17325 + s * (378 + s))), 135135 + s * (62370 + s * (3150 + 28 * s))
    for _ in range(4):
        above, below = 2 * above * below, above * above + below * below
    return above / below


@kernel
def forward(weights: np.ndarray, sizes: np.ndarray, x: np.ndarray) -> list[np.ndarray]:
    """The input, each hidden layer's activity, and the classes' logits."""
    layers, first = [x], 0
    for layer in range(1, len(sizes)):
        inputs, outputs = sizes[layer - 1], sizes[layer]
        last = first + inputs * outputs
        activity = np.dot(layers[-1], weights[first:last].reshape((inputs, outputs)))
        biases = weights[last : last + outputs]
        for row in range(len(x)):
            for unit in range(outputs):
                activity[row, unit] += biases[unit]
        if layer < len(sizes) - 1:
            flat = activity.ravel()
            for index in range(len(flat)):
                flat[index] = _tanh(flat[index])
        layers.append(activity)
        first = last + outputs
    return layers


@kernel
def _cross_entropy(logits: np.ndarray, y: np.ndarray) -> float:
    """The mean loss. ``logits`` is overwritten with the loss's derivative."""
    n, classes = logits.shape
    loss = 0.0
    for row in range(n):
        top, total = logits[row, 0], 0.0
        for c in range(1, classes):
            top = max(top, logits[row, c])
        loss += top - logits[row, y[row]]
        for c in range(classes):
            logits[row, c] = np.exp(logits[row, c] - top)
            total += logits[row, c]
        loss += np.log(total)
        for c in range(classes):
            logits[row, c] = (logits[row, c] / total - (c == y[row])) / n
    return loss / n


@kernel
def loss_and_gradient(
    weights: np.ndarray, sizes: np.ndarray, x: np.ndarray, y: np.ndarray, gradient: np.ndarray
) -> float:
    """The mean cross-entropy. Its gradient is written into ``gradient``."""
    layers = forward(weights, sizes, x)
    error, end = layers[-1], len(weights)
    loss = _cross_entropy(error, y)
    for layer in range(len(sizes) - 1, 0, -1):
        inputs, outputs, below = sizes[layer - 1], sizes[layer], layers[layer - 1]
        last = end - outputs
        first = last - inputs * outputs
        np.dot(below.T, error, gradient[first:last].reshape((inputs, outputs)))
        biases = gradient[last:end]
        biases.fill(0)
        for row in range(len(x)):
            for unit in range(outputs):
                biases[unit] += error[row, unit]
        if layer > 1:
            error = np.dot(error, weights[first:last].reshape((inputs, outputs)).T)
            flat, activity = error.ravel(), below.ravel()
            for index in range(len(flat)):
                flat[index] *= 1 - activity[index] * activity[index]
        end = first
    return loss


@kernel
def _combine(out: np.ndarray, a: float, x: np.ndarray, b: float, y: np.ndarray) -> None:
    for index in range(len(out)):
        out[index] = a * x[index] + b * y[index]


@kernel
def train(
    weights: np.ndarray,
    sizes: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    check_x: np.ndarray,
    check_y: np.ndarray,
    max_iter: int,
    patience: int,
) -> tuple[np.ndarray, int]:
    """Møller's (1993) scaled conjugate gradient; returns the weights and the number of iterations run.

    With validation rows ``check_x``, it stops after ``patience`` steps that do not lower their loss, and
    returns the weights that did best on them.
    """
    weights, best, trial = weights.copy(), weights.copy(), weights.copy()
    gradient, other, direction = weights.copy(), weights.copy(), weights.copy()
    loss = loss_and_gradient(weights, sizes, x, y, gradient)
    _combine(direction, -1.0, gradient, 0.0, gradient)
    damping, curvature, moved = _DAMPING, 0.0, True
    lowest, failures, iterations = 1e300, 0, 0
    while iterations < max_iter and failures < patience and np.dot(gradient, gradient) > _FLAT**2:
        iterations += 1
        length, descent = np.dot(direction, direction), -np.dot(direction, gradient)
        if moved:
            step = _STEP / np.sqrt(length)
            _combine(trial, 1.0, weights, step, direction)
            loss_and_gradient(trial, sizes, x, y, other)
            curvature = (np.dot(direction, other) + descent) / step
        if curvature + damping * length <= 0:
            damping = -2 * curvature / length
        damped = curvature + damping * length
        _combine(trial, 1.0, weights, descent / damped, direction)
        trial_loss = loss_and_gradient(trial, sizes, x, y, other)
        # The fall in the loss, as a share of what the quadratic model promised.
        agreement = 2 * damped * (loss - trial_loss) / max(descent**2, 1e-300)
        if agreement >= 0.75:
            damping = max(damping / 4, 1e-15)
        elif agreement < 0.25:
            damping = min(damping + damped * (1 - agreement) / length, 1e100)
        moved = agreement >= 0
        if not moved:
            continue
        memory = (np.dot(other, other) - np.dot(other, gradient)) / max(descent, 1e-300)
        if iterations % len(weights) == 0 or memory * np.dot(direction, other) >= np.dot(other, other):
            memory = 0.0  # restart along the gradient
        _combine(direction, -1.0, other, memory, direction)
        weights, trial, gradient, other, loss = trial, weights, other, gradient, trial_loss
        checked = _cross_entropy(forward(weights, sizes, check_x)[-1], check_y) if len(check_y) else loss
        failures += 1
        if checked < lowest:
            best, lowest, failures = weights.copy(), checked, 0
    return best, iterations
