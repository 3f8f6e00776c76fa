"""A user's own scikit-learn classifier as a model."""

from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ictal.errors import IctalError
from ictal.models.calibration import Calibrated
from ictal.models.registry import Model
from ictal.models.scaling import FillGaps
from ictal.settings import Settings

_KEEP_ROWS = ("SVC", "Neighbors", "TabPFN", "GaussianProcess", "LabelSpreading", "LabelPropagation")


def custom_model(classifier: Any, kind: str = "features") -> Model:
    """Features reach it unchanged but for their gaps, which are filled."""
    if isinstance(classifier, type) or not (hasattr(classifier, "fit") and hasattr(classifier, "get_params")):
        raise IctalError(
            f"{classifier!r} is neither a model's name nor a scikit-learn classifier, such as LogisticRegression()."
        )
    parameters = classifier.get_params()

    def build(settings: Settings) -> Any:
        seeds = {name: settings.seed for name, v in parameters.items() if name.endswith("random_state") and v is None}
        threads = {name: 1 for name, value in parameters.items() if name.endswith("n_jobs") and value is not None}
        own = clone(classifier).set_params(**seeds, **threads)
        if kind == "features":
            own = Pipeline([("fill", FillGaps()), ("model", own)])
        elif kind == "text":
            from ictal.models.own_text import reading_text

            own = reading_text(own)
        return own if hasattr(own, "predict_proba") else Calibrated(own, random_state=settings.seed)

    parts = [type(part).__name__ for part in (classifier, *parameters.values())]
    holds_rows = any(word in part and part != "LinearSVC" for part in parts for word in _KEEP_ROWS)
    return Model(f"the user's {parts[0]}", build, input=kind, holds_rows=holds_rows)
