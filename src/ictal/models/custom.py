"""A user's own scikit-learn classifier as a model."""

from contextlib import suppress
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from ictal.errors import IctalError, listed
from ictal.evaluation.estimators import Chain, Classifier, Estimator
from ictal.evaluation.splits import grouped_folds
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
_PLAIN = 0.25  # in log odds: a classifier whose class shares are off by less is left as it is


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
    """A scikit-learn ``classifier`` as an estimator. Its fitted copy is the one thing that is saved through skops.

    Class weights and resampling tilt its probabilities. ``offsets_`` to their logarithms, if any, undo that.
    """

    kind = "own_classifier"
    saved = ("classifier_", "offsets_")
    classifier: Any = None

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        self.classifier_ = _fitted(self.classifier, x, y, groups)
        self.offsets_ = self._measured_offsets(x, y, groups) if hasattr(self.classifier_, "predict_proba") else None
        return self

    def _measured_offsets(self, x: Any, y: np.ndarray, groups: np.ndarray) -> np.ndarray | None:
        """A plain classifier reproduces the class shares of its own training rows, and needs no further fit.

        How far any other is off shows only on held-out patients, since it may have learned its rows by heart.
        """
        p = np.array(self.classifier_.predict_proba(x), dtype=float)
        if np.ptp(share_offsets(p, y)) < _PLAIN:
            return None
        for fold in grouped_folds(y, groups, 3):
            if len(np.unique(y[fold.train])) == p.shape[1]:
                with suppress(ValueError):  # too few patients or rows are left for its own folds or neighbours
                    inner = _fitted(self.classifier, _safe_indexing(x, fold.train), y[fold.train], groups[fold.train])
                    p[fold.test] = inner.predict_proba(_safe_indexing(x, fold.test))
        return share_offsets(p, y)

    def predict_proba(self, x: Any) -> np.ndarray:
        p = np.asarray(self.classifier_.predict_proba(x))
        return p if self.offsets_ is None else softmax(_logarithms(p) + self.offsets_, axis=1)

    def decision_function(self, x: Any) -> np.ndarray:
        scores = np.asarray(self.classifier_.decision_function(x), dtype=float)
        return scores.reshape(len(scores), -1)

    @classmethod
    def restore(cls, state: dict[str, Any], version: int) -> Self:
        return super().restore({"offsets": None} | state, version)


def share_offsets(p: np.ndarray, y: np.ndarray) -> np.ndarray:
    """What to add to the logarithms of ``p`` (samples, classes), so that on average it gives the class shares of ``y``.

    That is the likelihood's maximum. A weak prior holds the offsets at 0 where every answer is certain and right.
    """
    logs, truth = _logarithms(p), np.eye(p.shape[1])[y]

    def loss(offsets: np.ndarray) -> tuple[float, np.ndarray]:
        moved = log_softmax(logs + offsets, axis=1)
        return offsets @ offsets / 4 - (truth * moved).sum(), offsets / 2 + (np.exp(moved) - truth).sum(axis=0)

    return minimize(loss, np.zeros(p.shape[1]), jac=True, method="L-BFGS-B").x


def _logarithms(p: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(p.astype(float), 1e-12))


def _fitted(classifier: Any, x: Any, y: np.ndarray, groups: np.ndarray) -> Any:
    """A fitted copy, whose ``fit`` and whose splitters, however deep inside, got the patients if they take them."""
    classifier = clone(classifier)
    if has_fit_parameter(classifier, "groups"):
        classifier.fit(x, y, groups=groups)
        return classifier
    splitters = [key for key, cv in _params(classifier, "cv").items() if _takes_groups(cv, "split")]
    if _takes_groups(classifier, "fit"):
        with config_context(enable_metadata_routing=True):
            classifier.fit(x, y, groups=groups)
    else:  # where a part knows no routing, as AdaBoost, a search still takes them by name
        classifier.fit(x, y, **{f"{key.removesuffix('cv')}groups": groups for key in splitters})
    return classifier


def _takes_groups(part: Any, method: str) -> bool:
    with config_context(enable_metadata_routing=True), suppress(NotImplementedError):
        return bool(get_routing_for_object(part).consumes(method, ["groups"]))
    return False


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
