"""A user's own scikit-learn classifier as a model."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from ictal.errors import IctalError, listed
from ictal.evaluation.estimators import Chain, Classifier, Estimator
from ictal.models.calibration import Calibrated
from ictal.models.phrases import PhrasesAndCovariates, covariates_of
from ictal.models.registry import Model
from ictal.models.scaling import FillGaps
from ictal.nodes import Transformer
from ictal.settings.models import FitSettings
from ictal.text import BagOfNgrams, PhraseFeatures, WordVectors
from ictal.text.vocabulary import SharedWords, texts_of

# Classes that keep training rows, as do those derived from them.
_HOLD_ROWS = {"BaseLibSVM", "NeighborsBase", "BaseLabelPropagation", "GaussianProcessClassifier", "TabPFNClassifier"}


def custom_model(classifier: Any, kind: str = "features") -> Model:
    """``classifier``, seeded and held to one thread, behind the steps that input of this ``kind`` needs."""
    if isinstance(classifier, type) or not (hasattr(classifier, "fit") and hasattr(classifier, "get_params")):
        raise IctalError(
            f"{classifier!r} is neither a model's name nor a scikit-learn classifier, such as LogisticRegression()."
        )
    parts = [classifier, *classifier.get_params().values()]

    def build(settings: FitSettings) -> Estimator:
        seeds = {key: settings.seed for key, seed in _params(classifier, "random_state").items() if seed is None}
        threads = {key: 1 for key, jobs in _params(classifier, "n_jobs").items() if jobs is not None}
        steps = _text_steps(parts) if kind == "text" else [("fill", FillGaps())]
        chain = Chain([*steps, ("model", OwnClassifier(clone(classifier).set_params(**seeds, **threads)))])
        return chain if hasattr(classifier, "predict_proba") else Calibrated(chain, random_state=settings.seed)

    holds_rows = any(base.__name__ in _HOLD_ROWS for part in parts for base in type(part).__mro__)
    return Model(f"the user's {type(classifier).__name__}", build, input=kind, holds_rows=holds_rows)


class OwnClassifier(Classifier):
    """A scikit-learn ``classifier`` as an estimator. Its fitted copy is the one thing that is saved through skops."""

    kind = "own_classifier"
    saved = ("classifier_",)
    classifier: Any = None

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        self.classifier_ = clone(self.classifier)
        self.classifier_.fit(x, y, **{"groups": groups} if has_fit_parameter(self.classifier, "groups") else {})
        return self

    def predict_proba(self, x: Any) -> np.ndarray:
        return np.asarray(self.classifier_.predict_proba(x))

    def decision_function(self, x: Any) -> np.ndarray:
        scores = np.asarray(self.classifier_.decision_function(x), dtype=float)
        return scores.reshape(len(scores), -1)

    @property
    def balances_classes(self) -> bool:
        """A guess from the parameters by which scikit-learn and TabPFN weight classes equally."""
        weights = _params(self.classifier, "class_weight").values()
        flags = _params(self.classifier, "balance_probabilities").values()
        return any(weight in ("balanced", "balanced_subsample") for weight in weights) or any(flags)


class OnlyTexts(Transformer):
    """From the table to a list of its texts, as scikit-learn's vectorisers want it."""

    kind = "only_texts"

    def transform(self, x: Any) -> list[str]:
        if covariates := list(covariates_of(x)):
            raise IctalError(
                f"This pipeline reads text alone, so it would not see {listed(covariates)}. Leave out the covariates, "
                "or begin it with a ColumnTransformer that vectorises the column `text`."
            )
        return texts_of(x)


class Dense(Transformer):
    """From a sparse matrix to an array."""

    kind = "dense"

    def transform(self, x: Any) -> np.ndarray:
        return x.astype("float32").toarray()


def _text_steps(parts: list[Any]) -> list[tuple[str, Any]]:
    """What a classifier of these ``parts`` needs: cleaned texts if it has a vectoriser, else the default features."""
    if any(isinstance(part, ColumnTransformer) for part in parts):
        return [("words", SharedWords())]
    if any(hasattr(p, "build_analyzer") or isinstance(p, BagOfNgrams | PhraseFeatures | WordVectors) for p in parts):
        return [("words", SharedWords()), ("texts", OnlyTexts())]
    if all(get_tags(part).input_tags.sparse for part in parts if isinstance(part, BaseEstimator)):
        return [("phrases", PhrasesAndCovariates())]
    return [("phrases", PhrasesAndCovariates()), ("dense", Dense())]


def _params(classifier: Any, name: str) -> dict[str, Any]:
    """The parameters called ``name``, of the classifier and of every estimator inside it."""
    return {key: value for key, value in classifier.get_params().items() if key.split("__")[-1] == name}
