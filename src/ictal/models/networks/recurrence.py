"""A GRU's loop over time as two compiled kernels. On a processor PyTorch runs it as a dozen small calls a step.

With a = W x + b and g = U h + c, each in three parts: r = sigmoid(a0 + g0), z = sigmoid(a1 + g1),
n = tanh(a2 + r g2), and the next h = (1 - z) n + z h.
"""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn
from torch.nn import functional as F

_ONE, _TWO, _LIMIT = np.float32(1), np.float32(2), np.float32(60)


def run_gru(gru: nn.GRU, x: Tensor) -> Tensor:
    """``gru(x)[0]`` for one layer and (crops, steps, inputs)."""
    if x.is_cuda:
        return gru(x)[0]
    return _Recurrence.apply(F.linear(x, gru.weight_ih_l0, gru.bias_ih_l0), gru.weight_hh_l0, gru.bias_hh_l0)


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, driven: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        arrays = (part.detach().contiguous().numpy() for part in (driven, weight.T, bias))
        states, gates = map(torch.from_numpy, _forward(*arrays))
        context.save_for_backward(weight, states, gates)
        return states[:, 1:].contiguous()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        weight, states, gates = context.saved_tensors
        arrays = (part.detach().contiguous().numpy() for part in (gradient, weight, states, gates))
        driven, recurrent = map(torch.from_numpy, _backward(*arrays))
        recurrent = recurrent.flatten(0, 1)
        return driven, recurrent.T @ states[:, :-1].flatten(0, 1), recurrent.sum(dim=0)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _sigmoid(value: float) -> float:
    return _ONE / (_ONE + np.exp(min(-value, _LIMIT)))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _forward(driven: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The states, from the zeros before the first step on, and each step's r, z, n and g2."""
    crops, steps, units = driven.shape[0], driven.shape[1], weight.shape[0]
    states = np.zeros((crops, steps + 1, units), np.float32)
    gates = np.empty((crops, steps, 4, units), np.float32)
    g = np.empty(3 * units, np.float32)
    for crop in range(crops):
        for step in range(steps):
            a, h, kept = driven[crop, step], states[crop, step], gates[crop, step]
            for j in range(3 * units):
                g[j] = bias[j]
            for i in range(units):
                value, row = h[i], weight[i]
                for j in range(3 * units):
                    g[j] += value * row[j]
            for i in range(units):
                kept[0, i] = _sigmoid(a[i] + g[i])
                kept[1, i] = _sigmoid(a[units + i] + g[units + i])
                kept[3, i] = g[2 * units + i]
            for i in range(units):
                kept[2, i] = _TWO * _sigmoid(_TWO * (a[2 * units + i] + kept[0, i] * kept[3, i])) - _ONE
                states[crop, step + 1, i] = kept[2, i] + kept[1, i] * (h[i] - kept[2, i])
    return states, gates


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _backward(
    gradient: np.ndarray, weight: np.ndarray, states: np.ndarray, gates: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradients with respect to a and to g."""
    crops, steps, units = gradient.shape
    of_a = np.empty((crops, steps, 3 * units), np.float32)
    of_g = np.empty_like(of_a)
    columns = np.ascontiguousarray(weight.T)
    for crop in range(crops):
        carried = np.zeros(units, np.float32)
        for step in range(steps - 1, -1, -1):
            a, g, kept = of_a[crop, step], of_g[crop, step], gates[crop, step]
            for i in range(units):
                r, z, n = kept[0, i], kept[1, i], kept[2, i]
                total = carried[i] + gradient[crop, step, i]
                new = total * (_ONE - z) * (_ONE - n * n)
                a[i] = g[i] = new * kept[3, i] * r * (_ONE - r)
                a[units + i] = g[units + i] = total * (states[crop, step, i] - n) * z * (_ONE - z)
                a[2 * units + i], g[2 * units + i] = new, new * r
                carried[i] = total * z
            for i in range(units):
                total, column = carried[i], columns[i]
                for j in range(3 * units):
                    total += g[j] * column[j]
                carried[i] = total
    return of_a, of_g
