"""A user's own classifier or pipeline as a model of descriptions."""

from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from ictal.errors import IctalError, listed
from ictal.models.phrases import PhrasesAndCovariates, covariates_of
from ictal.text.vocabulary import SharedWords, texts_of


def reading_text(classifier: Any) -> Pipeline:
    """Put before it what it needs: cleaned texts if it has a vectoriser of its own, else the default features."""
    parts = [classifier, *classifier.get_params().values()]
    if any(isinstance(part, ColumnTransformer) for part in parts):
        steps: list[tuple[str, Any]] = [("words", SharedWords())]
    elif any(hasattr(part, "build_analyzer") or type(part).__module__.startswith("ictal.text") for part in parts):
        steps = [("words", SharedWords()), ("texts", OnlyTexts())]
    else:
        takes_sparse = all(get_tags(part).input_tags.sparse for part in parts if isinstance(part, BaseEstimator))
        steps = [("phrases", PhrasesAndCovariates()), *([] if takes_sparse else [("dense", Dense())])]
    return Pipeline([*steps, ("model", classifier)])


class OnlyTexts(TransformerMixin, BaseEstimator):
    """From the table to a list of its texts, as scikit-learn's vectorisers want it."""

    def fit(self, x: Any, y: Any = None) -> Self:
        if covariates := list(covariates_of(x)):
            raise IctalError(
                f"This pipeline reads text alone, so it would not see {listed(covariates)}. Leave out the covariates, "
                "or begin it with a ColumnTransformer that vectorises the column `text`."
            )
        return self

    def transform(self, x: Any) -> list[str]:
        return texts_of(x)


class Dense(TransformerMixin, BaseEstimator):
    def fit(self, x: Any, y: Any = None) -> Self:
        return self

    def transform(self, x: Any) -> Any:
        return x.astype("float32").toarray()
