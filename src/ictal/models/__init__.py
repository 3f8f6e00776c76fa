"""Classifiers, each beside its search space, and the registry that names them."""

from ictal.models.registry import ESTIMATORS, MODELS, Model, find_model

__all__ = ["ESTIMATORS", "MODELS", "Model", "find_model"]
