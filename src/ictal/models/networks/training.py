"""Cropped training with Adam, stopped early in two phases (Schirrmeister et al. 2017)."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ictal.evaluation.splits import grouped_folds
from ictal.models.networks.architectures import Net, Noise, Norm
from ictal.models.networks.recipe import Recipe
from ictal.models.networks.signals import Crop, Croppable, crops_at, load
from ictal.parallel import parallel_map

SHARD = 16  # crops that one thread takes from a batch, and that batch norm sees together
VALIDATION_FOLDS = 10
LEAST_EPOCHS = 5  # before these, a few validation patients say more about their luck than about the network
_MEASURED_SAMPLES = 2**17  # that batch norm takes its statistics from


@contextmanager
def repeatable() -> Iterator[None]:
    """One thread and fixed algorithms, so that sums are taken in the same order on any number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.backends.cudnn.flags(enabled=True, deterministic=True):
            yield
    finally:
        torch.set_num_threads(threads)


def tensor(net: Net, sources: Sequence[Croppable], crops: Sequence[Crop], length: int) -> Tensor:
    """The crops, on the network's device."""
    return torch.from_numpy(load(sources, crops, length)).to(net.classifier.weight.device)


def validation_rows(y: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """A tenth of the patients, with one of each class if need be; none if that would leave a class untrained."""
    rarest = min(len(set(groups[y == label])) for label in np.unique(y))
    fold = grouped_folds(y, groups, min(VALIDATION_FOLDS, rarest), seed)[0]
    return fold.test if len(np.unique(y[fold.train])) == len(np.unique(y)) else fold.test[:0]


class Trainer:
    """Trains ``net`` on crops of ``length`` samples, of which an epoch takes ``crops`` from each source.

    ``model`` is what gets judged and kept: the network, or a running average of its weights.
    """

    def __init__(self, net: Net, sources: Sequence[Croppable], y: Any, recipe: Recipe, length: int, crops: int) -> None:
        self.length, self.crops = length, crops
        self.net, self.sources, self.y, self.recipe = net.train(), sources, y, recipe
        self.model = copy.deepcopy(net).eval().to(net.classifier.weight.device)  # `to` repacks a GRU for CUDA
        self.weights = list(net.parameters())
        self.optimiser = torch.optim.Adam(self.weights, recipe.learning_rate, fused=True)
        self.rng = np.random.default_rng([recipe.random_state, 1])
        self.steps = 0
        counts = np.bincount(y)
        self.sample_weights = np.asarray(
            len(y) / len(counts) / counts[y] if recipe.balances_classes else np.ones(len(y)), np.float32
        )

    def run(self, groups: np.ndarray) -> dict[str, list[float]]:
        """Train until the validation patients stop improving, go back to the best epoch, then add them to the
        training set and go on until their loss is as low as the others' was. Returns each epoch's losses."""
        everyone, recipe = np.arange(len(self.y)), self.recipe
        validation = validation_rows(self.y, groups, recipe.random_state)
        history: dict[str, list[float]] = {"training": [], "validation": [], "merged": []}
        if not len(validation):
            return history | {"training": [self.epoch(everyone) for _ in range(recipe.epochs)]}
        rest = np.setdiff1d(everyone, validation)
        best, best_epoch, kept = (np.inf, np.inf), 0, self._snapshot()
        for epoch in range(1, recipe.epochs + 1):
            history["training"].append(self.epoch(rest))
            loss, errors = self.evaluate(validation, self.crops)
            history["validation"].append(loss)
            result = (errors if recipe.paper else 0, loss)
            if result < best or (epoch <= LEAST_EPOCHS and not recipe.paper):
                best, best_epoch, kept = result, epoch, self._snapshot()
            elif epoch - best_epoch >= recipe.patience:
                break
        for part, state in zip((self.net, self.model, self.optimiser), kept, strict=True):
            part.load_state_dict(state)
        goal = self.evaluate(rest, -(-self.crops // 4))[0]
        for _ in range(best_epoch):
            self.epoch(everyone)
            history["merged"].append(self.evaluate(validation, self.crops)[0])
            if history["merged"][-1] <= goal:
                break
        return history | {"best": [best_epoch], "goal": [goal]}

    def epoch(self, rows: np.ndarray) -> float:
        """One pass over random crops of the sources ``rows``; returns their mean loss."""
        crops = self._crops(rows, self.crops, self.rng)
        order = self.rng.permutation(len(crops))
        batches = np.array_split(order, -(-len(crops) // self.recipe.batch_size))
        losses = [self._step([crops[index] for index in batch]) for batch in batches]
        self._measure_norms([crops[index] for index in order])
        return float(torch.stack(losses).mean())

    def evaluate(self, rows: np.ndarray, each: int) -> tuple[float, float]:
        """The model's loss on evenly spaced crops, and the share of the sources that it gets wrong."""
        parts = parallel_map(self._log_probabilities, _shards(self._crops(rows, each)))
        logs = np.concatenate(parts).reshape(len(rows), each, -1).mean(axis=1)
        y, sample_weights = self.y[rows], self.sample_weights[rows]
        losses, wrong = -logs[np.arange(len(y)), y], logs.argmax(axis=1) != y
        return float(np.average(losses, weights=sample_weights)), float(np.average(wrong, weights=sample_weights))

    def _crops(self, rows: np.ndarray, each: int, rng: np.random.Generator | None = None) -> list[Crop]:
        places = (np.arange(each) + (rng.random((len(rows), each)) if rng else np.full((len(rows), 1), 0.5))) / each
        return [
            crop
            for row, along in zip(rows.tolist(), places, strict=True)
            for crop in crops_at(self.sources[row], row, along, self.length)
        ]

    def _step(self, crops: list[Crop]) -> Tensor:
        """Shards are fixed and their gradients are added in order, so any number of threads gives the same step."""
        shards = _shards(crops)
        work, jobs = partial(self._gradients, len(crops)), zip(shards, self.rng.spawn(len(shards)), strict=True)
        results = list(map(work, jobs)) if self.weights[0].is_cuda else parallel_map(work, jobs)
        loss, *gradients = (sum(parts[1:], parts[0]) for parts in zip(*results, strict=True))
        for weight, gradient in zip(self.weights, gradients, strict=True):
            weight.grad = gradient.contiguous()
        self.optimiser.step()
        self.net.constrain()
        self.steps += 1
        # Weights count in proportion to the cube of their step's number, so the random start is soon forgotten.
        share = 1.0 if self.recipe.paper else 4 / (self.steps + 3)
        for average, weight in zip(self.model.parameters(), self.weights, strict=True):
            average.data.lerp_(weight.data, share)
        return loss

    def _gradients(self, total: int, job: tuple[list[Crop], np.random.Generator]) -> tuple[Tensor, ...]:
        crops, noise = job
        torch.set_num_threads(1)  # a new thread starts from the default
        rows = [crop[0] for crop in crops]
        logs = self._crop_logs(self.net, crops, noise)
        targets = np.eye(logs.shape[1], dtype=np.float32)[self.y[rows]] * self.sample_weights[rows, None] / total
        loss = -(logs * torch.from_numpy(targets).to(logs.device)).sum()
        return loss.detach(), *torch.autograd.grad(loss, self.weights)

    @torch.no_grad()
    def _log_probabilities(self, crops: list[Crop]) -> np.ndarray:
        torch.set_num_threads(1)
        return self._crop_logs(self.model, crops).cpu().numpy()

    def _crop_logs(self, net: Net, crops: list[Crop], noise: Noise = None) -> Tensor:
        """Mean log-probabilities. Normalising them anew asks the crop to be right, and not each of its moments."""
        logs = net(tensor(net, self.sources, crops, self.length), noise).mean(dim=1)
        return logs if self.recipe.paper else logs.log_softmax(dim=1)

    @torch.no_grad()
    def _measure_norms(self, crops: list[Crop]) -> None:
        """Give batch norm the statistics of the model as it will be used: without dropout, on many patients."""
        if norms := [module for module in self.model.modules() if isinstance(module, Norm)]:
            length = min(self.length, 2 * self.net.reach)
            short = [(row, first, min(count, length)) for row, first, count in crops[: _MEASURED_SAMPLES // length]]
            for norm in norms:
                norm.measuring = True
            self.model(tensor(self.model, self.sources, short, length))
            for norm in norms:
                norm.measuring = False

    def _snapshot(self) -> list[dict]:
        return [copy.deepcopy(part.state_dict()) for part in (self.net, self.model, self.optimiser)]


def _shards(crops: list[Crop]) -> list[list[Crop]]:
    count = -(-len(crops) // SHARD)
    return [crops[len(crops) * part // count : len(crops) * (part + 1) // count] for part in range(count)]
