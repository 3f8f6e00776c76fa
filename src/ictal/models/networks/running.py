"""Train and apply a network on whole recordings."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn

from ictal.errors import IctalError
from ictal.models.networks.architectures import ARCHITECTURES, Minutes, Net
from ictal.models.networks.recipe import Recipe
from ictal.models.networks.signals import Croppable, Series, Signal, pieces, samples_in
from ictal.models.networks.training import Trainer, repeatable, tensor
from ictal.parallel import parallel_map

MOST_CROPS = 8  # from one recording in an epoch; each epoch draws anew from all of it
LEAST_STEPS = 8  # in an epoch, for which a small cohort gives more crops
_SEQUENCE_MINUTES = 20  # the longest that the hybrid's LSTM is trained on
_PIECES_AT_ONCE = 4


class Stages(nn.ModuleDict):
    """The network that reads the ``signal`` and, in the hybrid, the one that reads its ``minutes``."""

    def __init__(self, recipe: Recipe, channels: Sequence[str], classes: int, learned: dict[str, Any] | None) -> None:
        super().__init__({"signal": ARCHITECTURES[recipe.architecture](channels, classes)})
        if recipe.architecture == "hybrid":
            self["minutes"] = Minutes(classes)
        self["signal"].compresses = not recipe.paper
        self.inputs = self["signal"].inputs
        for net in self.values():
            net.initialise(np.random.default_rng(recipe.random_state))
        if learned:
            self._take_over(learned["weights"], learned["inputs"])
        self.to("cuda" if recipe.device != "cpu" and torch.cuda.is_available() else "cpu").eval()

    def weights(self) -> dict[str, np.ndarray]:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def _take_over(self, weights: dict[str, np.ndarray], inputs: list[str]) -> None:
        """Channels are matched by name; one that the weights do not know keeps its random start."""
        state = self.weights()
        ours = [index for index, name in enumerate(self.inputs) if name in inputs]
        theirs = [inputs.index(self.inputs[index]) for index in ours]
        for name, value in weights.items():
            if name.removeprefix("signal.") in self["signal"].by_input:
                state[name][:, ours] = value[:, theirs]
            else:
                state[name][...] = value
        self.load_state_dict({name: torch.from_numpy(value) for name, value in state.items()})


def train(recipe: Recipe, signals: list[Signal], y: np.ndarray, groups: np.ndarray) -> tuple[Stages, dict[str, Any]]:
    """The stages trained on ``signals``, and each one's losses by epoch."""
    usable = [row for row, signal in enumerate(signals) if signal.stretches]
    if len(np.unique(y[usable])) <= y.max():
        raise IctalError("Every training recording of one class lacks finite samples. Check them with `ictal inspect`.")
    signals, y, groups = [signals[row] for row in usable], y[usable], groups[usable]
    history: dict[str, Any] = {}

    def fit(stage: str, sources: Sequence[Croppable], length: int) -> None:
        usual = int(np.median([samples_in(source) for source in sources]))
        length = max(min(length, usual), stages[stage].reach)
        crops = round(usual / length)
        if not recipe.paper:
            crops = max(min(crops, MOST_CROPS), -(-LEAST_STEPS * recipe.batch_size // len(sources)))
        trainer = Trainer(stages[stage], sources, y, recipe, length, max(crops, 1))
        history[stage] = trainer.run(groups)
        stages[stage] = trainer.model

    with repeatable():
        sfreq, stages = signals[0].sfreq, Stages(recipe, signals[0].channels, int(y.max()) + 1, recipe.start)
        fit("signal", signals, round(recipe.crop_s * sfreq))
        if "minutes" in stages:
            minutes = parallel_map(partial(_minute_features, stages["signal"]), signals)
            fit("minutes", [Series(values) for values in minutes], _SEQUENCE_MINUTES)
    if not all(value.isfinite().all() for value in stages.state_dict().values()):
        raise IctalError(f"Training {recipe.architecture} diverged. Lower `learning_rate` in the settings.")
    return stages, history


def probabilities(recipe: Recipe, learned: dict[str, Any], signals: list[Signal]) -> np.ndarray:
    """Each recording's log-probabilities are averaged over all of its time, then normalised."""
    with repeatable():
        stages = Stages(recipe, signals[0].channels, len(learned["weights"]["signal.classifier.bias"]), learned)
        return softmax(np.array(parallel_map(partial(_log_probabilities, stages), signals), np.float64), axis=1)


@torch.no_grad()
def _log_probabilities(stages: Stages, signal: Signal) -> np.ndarray:
    net = stages["signal"]
    if not signal.stretches:
        return np.zeros(net.classifier.out_features)
    features = _minute_features(net, signal)
    if "minutes" in stages:
        logs = stages["minutes"](torch.from_numpy(features[None]).to(net.classifier.weight.device))
        return logs[0].mean(dim=0).cpu().numpy()
    # The classifier is linear, so the mean features give the mean log-probabilities, up to a constant.
    mean = np.average(features, axis=0, weights=[count for _, count in _minutes(signal)]).astype(np.float32)
    return net.classifier(torch.from_numpy(mean).to(net.classifier.weight.device)).cpu().numpy()


def _minutes(signal: Signal) -> list[tuple[int, int]]:
    return pieces(signal, round(60 * signal.sfreq))


@torch.no_grad()
def _minute_features(net: Net, signal: Signal) -> np.ndarray:
    """The mean features of each minute, a few minutes at a time, so that any length fits in memory."""
    torch.set_num_threads(1)
    parts: list[Tensor] = []
    for count, alike in groupby(_minutes(signal), key=lambda piece: piece[1]):
        crops = [(0, first, count) for first, _ in alike]
        for first in range(0, len(crops), _PIECES_AT_ONCE):
            x = tensor(net, [signal], crops[first : first + _PIECES_AT_ONCE], max(count, net.reach))
            parts.append(net.features(x).mean(dim=1))
    return torch.cat(parts).cpu().numpy()
