"""The paper's twelve models of descriptions: three representations by four classifiers, fitted inside each fold."""

from functools import partial
from typing import Any, Self

import numpy as np

from ictal.errors import require
from ictal.evaluation.metrics import auc
from ictal.evaluation.splits import grouped_folds
from ictal.models.calibration import Scorer
from ictal.models.margins import Problem
from ictal.models.phrases import covariates_of
from ictal.models.registry import Model
from ictal.models.scaling import RobustScale
from ictal.settings.models import BagSettings, Word2VecSettings
from ictal.text import BagOfNgrams, WordVectors

REPRESENTATIONS = {
    "bag": "a bag of character and word n-grams",
    "mean": "the mean of word2vec vectors",
    "tfidf": "word2vec vectors weighted by tf-idf",
}
CLASSIFIERS = {
    "logistic": "logistic regression with an L1 penalty",
    "linear_svm": "a linear support vector machine",
    "rbf_svm": "a support vector machine with a radial kernel",
    "cubic_svm": "a support vector machine with a cubic kernel",
}


class RepresentationClassifier(Scorer):
    """Inner folds, grouped by patient, choose the cost and the bag's size by AUC, and calibrate the scores."""

    kind = "representation"
    saved = ("text_", "columns_", "covariates_", "margin_", "slope_", "offset_")
    representation: str = "bag"
    classifier: str = "logistic"
    sizes: tuple[int, ...] = (100, 200, 300)
    epochs: int = 300
    folds: int = 3
    random_state: int = 0

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        bag = self.representation == "bag"
        vectors = WordVectors(self.representation, epochs=self.epochs, random_state=self.random_state)
        self.text_ = (BagOfNgrams(max(self.sizes)) if bag else vectors).fit(x, groups=groups)
        self.covariates_ = RobustScale().fit(covariates_of(x))
        text, covariates = self.text_.transform(x), self.covariates_.transform(covariates_of(x))
        options = [self.text_.columns(size) for size in sorted(self.sizes)] if bag else [np.arange(text.shape[1])]

        folds = [fold for fold in grouped_folds(y, groups, self.folds, self.random_state) if len(fold.train)]
        problems = (Problem(np.hstack([text[:, columns], covariates]), y, folds) for columns in options)
        tuned = [problem.tune(self.classifier, partial(auc, y)) for problem in problems]
        best = int(np.argmax([option.merit for option in tuned]))

        self.columns_, self.margin_ = options[best], tuned[best].margin
        return self.calibrate(tuned[best].held_out, y, C=self.margin_.cost, features=len(self.columns_))

    def scores(self, x: Any) -> np.ndarray:
        features = np.hstack([self.text_.transform(x)[:, self.columns_], self.covariates_.transform(covariates_of(x))])
        return self.margin_.decision_function(features)


def _model(representation: str, classifier: str) -> Model:
    bag = representation == "bag"

    def build(s: Any) -> RepresentationClassifier:
        for module in ("simplemma",) if bag else ("simplemma", "gensim"):
            require(module, "text", f"The model {representation}_{classifier}")
        options = {"sizes": s.bag_features} if bag else {"epochs": s.word2vec_epochs}
        return RepresentationClassifier(representation, classifier, folds=s.inner_folds, random_state=s.seed, **options)

    description = f"{CLASSIFIERS[classifier]} on {REPRESENTATIONS[representation]}, calibrated on grouped folds"
    settings, holds_rows = BagSettings if bag else Word2VecSettings, classifier in ("rbf_svm", "cubic_svm")
    return Model(description, build, settings=settings, input="lemmas", holds_rows=holds_rows)


BAG_LOGISTIC, BAG_LINEAR_SVM, BAG_RBF_SVM, BAG_CUBIC_SVM = (_model("bag", name) for name in CLASSIFIERS)
MEAN_LOGISTIC, MEAN_LINEAR_SVM, MEAN_RBF_SVM, MEAN_CUBIC_SVM = (_model("mean", name) for name in CLASSIFIERS)
TFIDF_LOGISTIC, TFIDF_LINEAR_SVM, TFIDF_RBF_SVM, TFIDF_CUBIC_SVM = (_model("tfidf", name) for name in CLASSIFIERS)
