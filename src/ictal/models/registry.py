"""Every model by name. A model's module is imported when it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from ictal.errors import choose
from ictal.evaluation.fitting import Learner, Search
from ictal.settings import Settings

MODELS = {
    "ensemble": "ictal.models.ensemble:ENSEMBLE",
    "tangent": "ictal.models.tangent:TANGENT",
    "logistic": "ictal.models.classic:LOGISTIC",
    "svm": "ictal.models.classic:SVM",
    "knn": "ictal.models.classic:KNN",
    "naive_bayes": "ictal.models.classic:NAIVE_BAYES",
    "decision_tree": "ictal.models.classic:DECISION_TREE",
    "random_forest": "ictal.models.classic:RANDOM_FOREST",
    "extra_trees": "ictal.models.classic:EXTRA_TREES",
    "gradient_boosting": "ictal.models.classic:GRADIENT_BOOSTING",
    "adaboost": "ictal.models.classic:ADABOOST",
    "xgboost": "ictal.models.classic:XGBOOST",
    "tabpfn": "ictal.models.tabpfn:TABPFN",
    "blend": "ictal.models.timeline:BLEND",
    "xgboost_optuna": "ictal.models.xgboost_search:XGBOOST_OPTUNA",
    "shallow": "ictal.models.networks:SHALLOW",
    "deep": "ictal.models.networks:DEEP",
    "chrononet": "ictal.models.networks:CHRONONET",
    "hybrid": "ictal.models.networks:HYBRID",
    "risk": "ictal.models.risk:RISK",
    "mlp": "ictal.models.mlp:MLP",
    "phrases": "ictal.models.phrases:PHRASES",
    **{
        f"{words}_{classifier}": f"ictal.models.representations:{words.upper()}_{classifier.upper()}"
        for words in ("bag", "mean", "tfidf")
        for classifier in ("logistic", "linear_svm", "rbf_svm", "cubic_svm")
    },
}


@dataclass(frozen=True)
class Model:
    """What a study needs to know about a kind of classifier.

    ``description`` completes "The model was ...". ``build`` is called before any work starts, and raises if
    the model cannot run. ``input`` is its kind of input, such as ``features``. ``holds_rows`` marks a model that
    keeps training samples. ``processes`` marks one that holds the GIL or draws from a global random generator.
    A model that is too slow to predict dozens of times over is not ``explained`` in the report.
    """

    description: str
    build: Callable[[Settings], Any]
    search: Callable[[Settings], Search | None] | None = None
    input: str = "features"
    holds_rows: bool = False
    processes: bool = False
    explained: bool = True

    def learner(self, name: str, settings: Settings) -> Learner:
        return Learner(
            name,
            self.build(settings),
            self.search(settings) if self.search and settings.trials != 0 else None,
            inner_folds=settings.inner_folds,
            seed=settings.seed,
            processes=self.processes,
        )


def find_model(name: str) -> Model:
    model: Model = resolve_name(choose("model", name, MODELS))
    return model
