"""A network as a scikit-learn classifier of whole recordings."""

from typing import Any, Self

import numpy as np
import pandas as pd

from ictal.errors import require
from ictal.models.base import Classifier


class Network(Classifier):
    """Classifies the ``Signal`` in each row of the column ``signal``.

    ``paper`` leaves out what Ictal adds to the published recipe (see docs/networks.md). ``start`` is another
    network's ``learned()``, to fine-tune; ``fit`` lets go of it, so that a saved model holds only its own weights.
    """

    def __init__(
        self,
        architecture: str = "deep",
        *,
        crop_s: float = 15.0,
        batch_size: int = 32,
        epochs: int = 35,
        patience: int = 5,
        learning_rate: float = 3e-3,
        class_weight: str | None = "balanced",
        paper: bool = False,
        start: dict[str, Any] | None = None,
        device: str = "auto",
        random_state: int = 0,
    ) -> None:
        self.architecture = architecture
        self.crop_s = crop_s
        self.batch_size = batch_size
        self.epochs = epochs
        self.patience = patience
        self.learning_rate = learning_rate
        self.class_weight = class_weight
        self.paper = paper
        self.start = start
        self.device = device
        self.random_state = random_state

    def fit(self, x: pd.DataFrame, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """``groups`` are the patients, whom the validation split keeps whole."""
        self.classes_, y = np.unique(y, return_inverse=True)
        groups = np.arange(len(y)) if groups is None else np.asarray(groups)
        stages, self.history_ = self._running().train(self, list(x["signal"]), y, groups)
        self.inputs_, self.weights_, self.start = stages.inputs, stages.weights(), None
        return self

    def predict_proba(self, x: pd.DataFrame) -> np.ndarray:
        return self._running().probabilities(self, list(x["signal"]))

    def learned(self) -> dict[str, Any]:
        return {"weights": self.weights_, "inputs": self.inputs_}

    def _running(self) -> Any:
        require("torch", "deep", f"The network {self.architecture}")
        from ictal.models.networks import running

        return running
