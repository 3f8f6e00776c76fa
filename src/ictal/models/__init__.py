"""scikit-learn classifiers, each beside its search space, and the registry that names them."""

from ictal.models.registry import MODELS, Model, find_model

__all__ = ["MODELS", "Model", "find_model"]
