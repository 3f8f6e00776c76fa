"""The networks. Each turns (crops, times, channels) into log-probabilities (crops, steps, classes).

Convolutions run on (crops, filters, 1, times) with the filters last in memory, which is how crops lie on disk
and what processors are fastest at.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ictal.eeg.montages import PAIRS

Noise = np.random.Generator | None  # draws the dropout of a training step; None outside training


class Net(nn.Module):
    """``features`` at each step, then one linear classifier.

    ``reach`` is the number of samples that a step sees, and so the shortest input. ``inputs`` names the second
    axis of the weights ``by_input``.
    """

    reach = 1
    compresses = False
    by_input: tuple[str, ...] = ()

    def __init__(self, inputs: Sequence[str], width: int, classes: int) -> None:
        super().__init__()
        self.inputs = list(inputs)
        self.classifier = nn.Linear(width, classes)

    def features(self, x: Tensor, noise: Noise = None) -> Tensor:
        raise NotImplementedError

    def forward(self, x: Tensor, noise: Noise = None) -> Tensor:
        return F.log_softmax(self.classifier(self.features(x, noise)), dim=2)

    def initialise(self, rng: np.random.Generator) -> None:
        """Glorot's uniform weights and no bias, drawn without PyTorch's global generator."""
        for name, weight in self.named_parameters():
            if weight.ndim > 1:
                bound = math.sqrt(6 / (weight[0].numel() + weight[:, 0].numel()))
                weight.data.copy_(torch.from_numpy(rng.uniform(-bound, bound, tuple(weight.shape))))
            elif "bias" in name:
                weight.data.zero_()

    def constrain(self) -> None:
        """Called after each training step."""

    def image(self, x: Tensor) -> Tensor:
        """The input of the first convolution. Compressed, it is linear up to about 20 µV and logarithmic beyond,
        so that one artefact does not drown out the rest of its batch."""
        if self.compresses:
            size = x.abs() / 2
            x = 2 * (size + (size * size + 1).sqrt()).log().copysign(x)  # 2 asinh(x / 2), but vectorised
        return _as_image(x)


class ConvNet(Net):
    """Begins with a convolution across time and one across channels, and keeps its filters to a maximum norm."""

    by_input = ("spatial",)

    def __init__(self, channels: Sequence[str], filters: int, length: int, width: int, classes: int) -> None:
        super().__init__(channels, width, classes)
        self.temporal = nn.Conv1d(1, filters, length)
        self.spatial = nn.Parameter(torch.empty(filters, len(channels), filters))

    def first(self, x: Tensor, stride: int) -> Tensor:
        """Nothing lies between the two convolutions, so their kernels are multiplied and applied once."""
        kernel = self.spatial @ self.temporal.weight[:, 0]
        bias = (self.spatial @ self.temporal.bias).sum(dim=1)
        return F.conv2d(self.image(x), kernel[:, :, None], bias, (1, stride))

    def constrain(self) -> None:
        for name, weight in self.named_parameters():
            if weight.ndim > 1:
                weight.data.renorm_(2, 0, 0.5 if name.startswith("classifier") else 2.0)


class Shallow(ConvNet):
    """Learned band powers: filter, square, average, logarithm (Schirrmeister et al. 2017)."""

    reach = 99

    def __init__(self, channels: Sequence[str], classes: int) -> None:
        super().__init__(channels, 40, 25, 40, classes)
        self.norm = Norm(40)

    def features(self, x: Tensor, noise: Noise = None) -> Tensor:
        filtered = self.norm(self.first(x, 1))
        # The mean over 75 samples at every 15th, without adding each sample five times.
        power = F.avg_pool2d(F.avg_pool2d(filtered * filtered, (1, 15)), (1, 5), 1)
        return _as_steps(_dropout(power.clamp(min=1e-6).log(), noise))


class Deep(ConvNet):
    """Four blocks of convolution with stride 3, batch norm, ELU and max-pooling (Schirrmeister et al. 2017).

    It predicts at every 81st sample. Predicting at each sample gives the same values there, and near copies between.
    """

    reach = 601

    def __init__(self, channels: Sequence[str], classes: int) -> None:
        super().__init__(channels, 25, 10, 200, classes)
        widths = (25, 50, 100, 200)
        self.convolutions = nn.ModuleList(nn.Conv2d(a, b, (1, 10), (1, 3), bias=False) for a, b in pairwise(widths))
        self.norms = nn.ModuleList(map(Norm, widths))

    def features(self, x: Tensor, noise: Noise = None) -> Tensor:
        x = self.first(x, 3)
        for block, norm in enumerate(self.norms):
            if block:
                x = self.convolutions[block - 1](_dropout(x, noise))
            x = F.max_pool2d(F.elu(norm(x)), (1, 3), 1)
        return _as_steps(x)


class ChronoNet(Net):
    """Three inception blocks across time, then four densely connected GRUs (Roy et al. 2019)."""

    reach = 8
    by_input = tuple(f"blocks.0.{branch}.weight" for branch in range(3))

    def __init__(self, channels: Sequence[str], classes: int) -> None:
        inputs, montage = tcp_montage(channels)
        super().__init__(inputs, 32, classes)
        self.register_buffer("montage", torch.from_numpy(montage), persistent=False)
        self.blocks = nn.ModuleList(
            nn.ModuleList(nn.Conv2d(width, 32, (1, k), (1, 2), (0, k // 2 - 1)) for k in (2, 4, 8))
            for width in (len(inputs), 96, 96)
        )
        self.grus = nn.ModuleList(nn.GRU(width, 32, batch_first=True) for width in (96, 32, 64, 96))

    def features(self, x: Tensor, noise: Noise = None) -> Tensor:
        x = self.image(x @ self.montage)
        for block in self.blocks:
            x = torch.cat([branch(x) for branch in block], dim=1).relu()
        outputs: list[Tensor] = []
        for gru in self.grus:
            outputs.append(gru(torch.cat(outputs, dim=2) if outputs else _as_steps(x))[0])
        return outputs[-1]


class Minutes(Net):
    """The hybrid's second stage: an LSTM over the deep network's features of each minute (Khan et al. 2022)."""

    def __init__(self, classes: int) -> None:
        super().__init__((), 50, classes)
        self.lstm = nn.LSTM(200, 50, batch_first=True)

    def features(self, x: Tensor, noise: Noise = None) -> Tensor:
        return self.lstm(x)[0]


class Norm(nn.Module):
    """Batch norm that stores nothing while it trains, so that threads can share it.

    ``measuring`` takes the statistics for later use from the batch at hand.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.measuring = False
        self.weight, self.bias = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("variance", torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        stored = (None, None) if self.training else (self.mean, self.variance)
        return F.batch_norm(x, *stored, self.weight, self.bias, self.training or self.measuring, momentum=1.0)


def tcp_montage(channels: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The TCP pairs that exist, and the matrix (channels, inputs) that forms them.

    A channel that is in no such pair is passed on as it is, except Fz and Pz, which the montage never uses.
    """
    column = dict(zip(channels, np.eye(len(channels), dtype=np.float32), strict=True))
    pairs = {pair: pair.split("-") for pair in PAIRS["tcp"] if set(pair.split("-")) <= set(channels)}
    inputs = {pair: column[first] - column[second] for pair, (first, second) in pairs.items()}
    covered = {end for ends in pairs.values() for end in (*ends, "Fz", "Pz")}
    inputs |= {name: column[name] for name in channels if name not in covered}
    return list(inputs), np.stack(list(inputs.values()), axis=1)


def _dropout(x: Tensor, noise: Noise) -> Tensor:
    """Drop half. One random bit per value is many times cheaper than PyTorch's own draw."""
    if noise is None:
        return x
    bits = np.unpackbits(np.frombuffer(noise.bytes(-(-x.numel() // 8)), np.uint8), count=x.numel())
    return x * _as_image(torch.from_numpy(bits + bits).to(x.device).view(len(x), -1, x.shape[1]).float())


def _as_image(x: Tensor) -> Tensor:
    return x[:, None].permute(0, 3, 1, 2)


def _as_steps(x: Tensor) -> Tensor:
    return x[:, :, 0].transpose(1, 2)


ARCHITECTURES = {"shallow": Shallow, "deep": Deep, "chrononet": ChronoNet, "hybrid": Deep}
