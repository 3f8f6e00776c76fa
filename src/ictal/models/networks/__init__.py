"""Networks that read the EEG itself. PyTorch is imported only once one of them runs."""

from typing import Any, Self

import numpy as np
import pandas as pd

from ictal.errors import require
from ictal.models.devices import uses_card
from ictal.models.networks.recipe import Recipe
from ictal.models.networks.signals import Signal
from ictal.models.registry import Model
from ictal.settings.models import NetworkSettings

__all__ = ["CHRONONET", "DEEP", "HYBRID", "SHALLOW", "Network", "Signal"]


class Network(Recipe):
    """Classifies the ``Signal`` in each row of the column ``signal``."""

    kind = "network"
    saved = ("architecture", "paper", "device", "inputs_", "weights_", "history_")

    def fit(self, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray) -> Self:
        stages, self.history_ = _running(self.architecture).train(self, list(x["signal"]), y, groups)
        self.inputs_, self.weights_ = stages.inputs, stages.weights()
        return self

    def predict_proba(self, x: pd.DataFrame) -> np.ndarray:
        return _running(self.architecture).probabilities(self, self.learned(), list(x["signal"]))

    def learned(self) -> dict[str, Any]:
        """The weights, and the names of the inputs that they belong to."""
        return {"weights": self.weights_, "inputs": self.inputs_}


def _running(architecture: str) -> Any:
    require("torch", "deep", f"The network {architecture}")
    from ictal.models.networks import running

    return running


def _model(architecture: str, crop_s: float, description: str) -> Model:
    def build(settings: NetworkSettings) -> Network:
        require("torch", "deep", f"The network {architecture}")
        if settings.device == "cuda":
            uses_card(settings)
        given = settings.model_dump(exclude={"inner_folds", "seed", "cluster"}, exclude_none=True)
        return Network(architecture, crop_s, random_state=settings.seed).set_params(**given)

    return Model(description, build, settings=NetworkSettings, input="signals", processes=True)


# A step learns from how many patients it sees, hardly from how long it sees each. So crops are short: a few
# times what one prediction takes in, which for the deep network is 6 s.
SHALLOW = _model("shallow", 5.0, "the shallow convolutional network of Schirrmeister et al. (2017)")
DEEP = _model("deep", 15.0, "the deep convolutional network of Schirrmeister et al. (2017)")
CHRONONET = _model("chrononet", 5.0, "ChronoNet (Roy et al. 2019), on the pairs of the TCP montage")
HYBRID = _model(
    "hybrid", 15.0, "an LSTM over a deep convolutional network's features of each minute (Khan et al. 2022)"
)
