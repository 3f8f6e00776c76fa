"""What can be set about a network and its training."""

from typing import Any

from ictal.evaluation.estimators import Classifier


class Recipe(Classifier):
    """``paper`` leaves out what Ictal adds to the published recipe (see docs/networks.md).

    ``start`` is another network's ``learned()``, to fine-tune.
    """

    architecture: str = "deep"
    crop_s: float = 15.0
    batch_size: int = 32
    epochs: int = 35
    patience: int = 5
    learning_rate: float = 3e-3
    class_weight: str | None = "balanced"
    paper: bool = False
    start: dict[str, Any] | None = None
    device: str = "auto"
    random_state: int = 0

    @property
    def balances_classes(self) -> bool:
        return self.class_weight == "balanced"
