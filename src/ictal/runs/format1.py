"""Format 1, as version 0.1.0 wrote it, turned into format 2. Nothing else knows of it, and its names never change."""

import json
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import numpy as np

from ictal.models.xgboost_library import tree_arrays, xgboost
from ictal.runs.tree import to_tree

# For each class that skops named: its kind of node, and the attributes that the node keeps.
_CLASSES = {
    "ictal.models.base.Chain": "chain steps",
    "ictal.models.boosting.AdaBoost": "adaboost n_classes_ features_ thresholds_ votes_ strengths_",
    "ictal.models.boosting.GradientBoosting": "gradient_boosting start_ features_ thresholds_ leaves_",
    "ictal.models.boosting.XGBoost": "xgboost trees_",
    "ictal.models.calibration.Calibrated": "calibrated estimator_ slope_ offset_",
    "ictal.models.ensemble.Ensemble": "ensemble scale_ trees_ linear_ channels_ shared_",
    "ictal.models.forest.Forest": "forest roots_ nodes_ thresholds_ shares_",
    "ictal.models.margins.Margin": "margin kind cost mean_ scale_ gamma_ support_ coef_ intercept_",
    "ictal.models.mlp.ConjugateNetwork": "mlp sizes_ parameters_",
    "ictal.models.networks.estimator.Network": "network architecture paper device inputs_ history_",
    "ictal.models.own_text.Dense": "dense",
    "ictal.models.own_text.OnlyTexts": "only_texts",
    "ictal.models.phrases.PhraseClassifier": "phrases features_ coef_ slope_ offset_",
    "ictal.models.phrases.PhrasesAndCovariates": "phrases_and_covariates phrases_ scale_",
    "ictal.models.representations.RepresentationClassifier": (
        "representation text_ columns_ covariates_ margin_ slope_ offset_"
    ),
    "ictal.models.risk.RiskModel": "risk coef_ intercept_",
    "ictal.models.scaling.FillGaps": "fill_gaps median_",
    "ictal.models.scaling.RobustScale": "robust_scale centre_ scale_",
    "ictal.models.simple.Logistic": "logistic coef_ intercept_",
    "ictal.models.simple.NaiveBayes": "naive_bayes means_ variances_ offsets_",
    "ictal.models.simple.Neighbours": "neighbours n_neighbors weights rows_ labels_",
    "ictal.models.simple.Svm": "svm n_classes_ gamma_ support_ coef_ intercept_",
    "ictal.models.tabpfn.TabPFN": "tabpfn weights n_estimators softmax_temperature balance_probabilities device "
    "random_state checksum_ scale_ columns_ x_ y_ counts_",
    "ictal.models.tangent.TangentEnsemble": "tangent bands_ others_ scale_ trees_ linear_ whitener_ spatial_",
    "ictal.models.timeline.Blend": "blend scale_ linear_",
    "ictal.models.xgboost_search.AnyBooster": "any_booster trees_ coef_ intercept_",
    "ictal.text.bag.BagOfNgrams": "bag_of_ngrams terms_",
    "ictal.text.embedding.WordVectors": "word_vectors weighting words_ vectors_ idf_",
    "ictal.text.phrases.PhraseFeatures": "phrase_features terms_ idf_",
    "ictal.text.vocabulary.SharedWords": "shared_words words_",
}


@dataclass(slots=True)
class _Node:
    """Stands for a node of version 1, whose class is not imported."""

    kind: str
    values: dict[str, Any]
    version = 1
    restore = NotImplemented

    def state(self) -> dict[str, Any]:
        return self.values


def estimator_tree(skops_bytes: bytes, weights: dict[str, np.ndarray] | None, arrays: dict[str, np.ndarray]) -> dict:
    """The tree of an estimator that was saved as ``N.skops`` and, with its ``weights``, ``N.safetensors``.

    Its arrays are added to ``arrays``. No class is built here: a user's own classifier stays in skops' format.
    """
    archive = ZipFile(BytesIO(skops_bytes))
    schema = json.loads(archive.read("schema.json"))

    def read(saved: dict[str, Any]) -> Any:
        name, content = f"{saved['__module__']}.{saved['__class__']}", saved.get("content", {})
        match saved["__loader__"]:
            case "JsonNode":
                return json.loads(content)
            case "NdArrayNode":
                return np.load(BytesIO(archive.read(saved["file"])))[()]
            case "ListNode" | "TupleNode":
                return [read(item) for item in content]
            case "DictNode":
                return {key: read(item) for key, item in content.items()}
        attributes = content.get("content", {})
        if name == "sklearn.pipeline.Pipeline":  # the steps that Ictal put before a user's own classifier
            *steps, last = attributes["steps"]["content"]
            own = _Node("own_classifier", {"classifier": foreign(last["content"][1])})
            return _Node("chain", {"steps": [*map(read, steps), ["model", own]]})
        kind, *kept = _CLASSES[name].split()
        state = {key.removesuffix("_"): read(attributes[key]) if key in attributes else None for key in kept}
        if "n_classes" in state:
            state["n_classes"] = len(read(attributes["classes_"]))
        return _rearranged(kind, state, weights or {})

    def foreign(saved: dict[str, Any]) -> _Node:
        if f"{saved['__module__']}.{saved['__class__']}" in _CLASSES:
            return read(saved)
        with ZipFile(content := BytesIO(), "w") as alone:
            alone.writestr("schema.json", json.dumps(saved | {k: schema[k] for k in ("protocol", "_skops_version")}))
            for name in sorted(set(archive.namelist()) - {"schema.json"}):
                alone.writestr(name, archive.read(name))
        return _Node("skops", {"content": np.frombuffer(content.getvalue(), np.uint8)})

    return to_tree(read(schema), arrays)


def _rearranged(kind: str, state: dict[str, Any], weights: dict[str, np.ndarray]) -> _Node:
    """The node, where format 2 holds it otherwise than under the same keys."""
    match kind:
        case "forest":
            leaves = state.pop("shares")
            state = {"trees": _Node("trees", state | {"leaves": leaves, "start": np.zeros(leaves.shape[1])})}
        case "xgboost":
            state = {"trees": _boosted_trees(state["trees"])}
        case "any_booster" if state["trees"] is None:
            state = {"scorer": _Node("logistic", {"coef": state["coef"].T, "intercept": state["intercept"]})}
        case "any_booster":
            state = {"scorer": _boosted_trees(state["trees"])}
        case "blend":
            blend = _Node(kind, {"linear": state["linear"], "trees": _boosted_trees(weights["trees"])})
            return _Node("chain", {"steps": [["scale", state["scale"]], ["model", blend]]})
        case "margin":
            state["classifier"] = state.pop("kind")
        case "network":
            state["weights"] = weights
    return _Node(kind, state)


def _boosted_trees(content: np.ndarray) -> _Node:
    return _Node("trees", tree_arrays(xgboost().Booster({"nthread": 1}, model_file=bytearray(content))))
