"""Every model by name. A model's module is imported when it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ictal.errors import choose
from ictal.settings.models import FitSettings, TuningSettings

if TYPE_CHECKING:
    from ictal.evaluation.estimators import Estimator
    from ictal.evaluation.fitting import Learner
    from ictal.evaluation.search import Search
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

# Where the class is of each kind of node that a saved estimator can hold. The kinds are part of the file format.
ESTIMATORS = {
    "adaboost": "ictal.models.boosting:AdaBoost",
    "any_booster": "ictal.models.xgboost_search:AnyBooster",
    "bag_of_ngrams": "ictal.text.bag:BagOfNgrams",
    "blend": "ictal.models.timeline:Blend",
    "calibrated": "ictal.models.calibration:Calibrated",
    "chain": "ictal.evaluation.estimators:Chain",
    "dense": "ictal.models.custom:Dense",
    "ensemble": "ictal.models.ensemble:Ensemble",
    "fill_gaps": "ictal.models.scaling:FillGaps",
    "forest": "ictal.models.forest:Forest",
    "gradient_boosting": "ictal.models.boosting:GradientBoosting",
    "logistic": "ictal.models.linear:Logistic",
    "margin": "ictal.models.margins:Margin",
    "mlp": "ictal.models.mlp:Mlp",
    "naive_bayes": "ictal.models.simple:NaiveBayes",
    "neighbours": "ictal.models.simple:Neighbours",
    "network": "ictal.models.networks:Network",
    "only_texts": "ictal.models.custom:OnlyTexts",
    "own_classifier": "ictal.models.custom:OwnClassifier",
    "phrase_features": "ictal.text.phrases:PhraseFeatures",
    "phrases": "ictal.models.phrases:PhraseClassifier",
    "phrases_and_covariates": "ictal.models.phrases:PhrasesAndCovariates",
    "representation": "ictal.models.representations:RepresentationClassifier",
    "risk": "ictal.models.risk:RiskModel",
    "robust_scale": "ictal.models.scaling:RobustScale",
    "shared_words": "ictal.text.vocabulary:SharedWords",
    "svm": "ictal.models.simple:Svm",
    "tabpfn": "ictal.models.tabpfn:TabPFN",
    "tangent": "ictal.models.tangent:TangentEnsemble",
    "trees": "ictal.models.trees:Trees",
    "word_vectors": "ictal.text.embedding:WordVectors",
    "xgboost": "ictal.models.boosting:XGBoost",
}


@dataclass(frozen=True)
class Model:
    """What a study needs to know about a kind of classifier."""

    description: str  # completes "The model was ..."
    build: Callable[[Any], "Estimator"]  # from its group of ``settings``; raises if the model cannot run
    search: Callable[[int], "Search"] | None = None  # from a number of trials
    trials: int = 0  # unless the settings give a number
    settings: type[FitSettings] = FitSettings
    check: Callable[[], Any] = lambda: None  # raises if a library that it needs does not load
    input: str = "features"
    holds_rows: bool = False  # whether it keeps training samples
    processes: bool = False  # whether it holds the GIL or draws from a global random generator
    explained: bool = True  # false if it is too slow to predict dozens of times over for the report
    most_classes: int | None = None

    def learner(self, name: str, settings: "Settings") -> "Learner":
        """The unfitted estimator and its search. A study calls this before any work starts."""
        from ictal.evaluation.fitting import Learner

        self.check()
        group, search = settings.of(self.settings), None
        if self.search:
            given = settings.of(TuningSettings).trials
            trials = self.trials if given is None else given
            search = self.search(trials) if trials else None
        return Learner(
            name, self.build(group), search, inner_folds=group.inner_folds, seed=group.seed, processes=self.processes
        )


def find_model(name: str) -> Model:
    model: Model = resolve_name(choose("model", name, MODELS))
    return model
