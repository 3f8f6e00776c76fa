"""Format 1, as version 0.1.0 wrote it, turned into format 2. Nothing else knows of it, and its names never change."""

import json
import re
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from safetensors.numpy import load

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


def migrated(
    saved: dict[str, Any], files: dict[str, bytes], results: dict[str, Any]
) -> tuple[Any, dict[str, np.ndarray]]:
    """The tree and arrays of format 2, from a ``model.json``, the ``files`` beside it and the run's ``results``."""
    settings, extra, input = saved["settings"], saved["extra"], dict(saved["input"])
    task, targets = settings["task"], []
    for index, (name, fields) in enumerate(saved["targets"].items()):
        weights = load(files[f"{index}.safetensors"]) if f"{index}.safetensors" in files else None
        own = extra if not index else {}  # only the first target had a triage threshold
        parts = {"estimator": _estimator(files[f"{index}.skops"], weights)}
        parts["decision"] = _decision(task, fields["decision"], settings, input, own)
        reasons = {
            "screen": _Node("minutes", {}),
            "detect": _Node("driving_channels", {}),
            "localize": _Node("telling_phrases", {}),
            "outcome": _Node("drivers", {"typical": extra.get("typical", {}).get("median")}),
        }
        fitted, card = _Node("fitted", fields | parts), _card(name, results)
        targets.append(_Node("target", {"name": name, "fitted": fitted, "card": card, "reasons": reasons.get(task)}))
    model = {
        "name": saved["name"],
        "reading": {
            name: settings[name] for name in ("patient", "seizure_words") if settings.get(name, "none") != "none"
        },
        "input": _Node(input.pop("name"), input),
        "usual": _usual(extra),
        "targets": targets,
        "trained_on": extra.get("trained_on", []),
        "settings": settings,
    }
    arrays: dict[str, np.ndarray] = {}
    return to_tree(_Node("model", model), arrays), arrays


def predictions_are_whole(path: Path, results: dict[str, Any]) -> bool:
    """There was no checksum. Every scored model and split must be there, in whole lines, and so must the samples."""
    try:
        table = pd.read_csv(path, dtype=dict.fromkeys(("target", "model", "split"), "str"))
        sizes = table.groupby(["target", "model", "split"], sort=False).size()
    except (ValueError, KeyError):
        return False
    scored = {(score["target"], score["model"], score["split"]) for score in results["scores"]}
    if not path.read_bytes().endswith(b"\n") or not scored <= set(sizes.index):
        return False
    target, model, split = sizes.index[-1]  # a file cut at a line's end lacks rows of its last part
    if split in ("patient", "blocks", "random") and "holdout" not in set(table["split"]) and model == sizes.index[0][1]:
        return bool(sizes.iloc[-1] % table["sample"][table["target"] == target].nunique() == 0)
    return True


def _decision(
    task: str, learned: dict[str, float], settings: dict[str, Any], input: dict[str, Any], extra: dict[str, Any]
) -> _Node:
    tuned, smoothing_s = (
        {"threshold": learned.get("threshold"), "is_tuned": bool(learned.get("tuned"))},
        settings.get("smoothing_s"),
    )
    match task:
        case "screen":
            return _Node(
                "triage", {"sensitivity": settings["wanted_sensitivity"], "skip_below": extra.get("triage_threshold")}
            )
        case "detect":
            smoothing_s = max(15, 3 * input["window_s"]) if smoothing_s is None else smoothing_s
            return _Node("events", tuned | {"window_s": input["window_s"], "smoothing_s": smoothing_s, "merge_s": 15})
        case "forecast":
            times = {
                f"{name}_s": 60 * settings.get(f"{name}_min", settings["occurrence_min"])
                for name in ("horizon", "occurrence", "refractory")
            }
            times |= {
                "stride_s": max(input["step_s"], input["window_s"]),
                "smoothing_s": 300 if smoothing_s is None else smoothing_s,
            }
            return _Node("alarms", tuned | times | {"most_false_per_hour": settings["false_alarms_per_hour"]})
        case "localize" if learned:
            shares = [learned[f"patient_share_{index}"] for index in range(len(learned) - 2)]
            return _Node(
                "per_patient",
                {"slope": learned["patient_slope"], "overlap": learned["patient_overlap"], "shares": shares},
            )
    return _Node("class", {})


def _card(target: str, results: dict[str, Any]) -> _Node:
    """Only the first target's verdict was a value. The others' stood in a ."""
    headline, report = results["headline"], results["report"]
    wanted = {key: headline[key] for key in ("model", "split", "level", "metric")} | {"target": target}
    score = next(score for score in results["scores"] if wanted.items() <= score.items())
    better = report["verdict"]["better_than_chance"]
    if target != headline["target"]:
        better = any(section["title"].startswith(f"{target}: Better than chance") for section in report["sections"])
    confounds = []
    for finding in results["findings"]:
        found = re.search(rf"alone predicts `{re.escape(target)}` with AUC (\d\.\d+)", finding["message"])
        if found and (finding["serious"] or float(found[1]) >= min(score["value"] - 0.05, score["low"] or 1)):
            confounds.append(finding["message"])
    codes = {finding["code"] for finding in results["findings"] if finding["serious"]} - {"confound"}
    card = {
        "verdict": "better" if better else "not_shown",
        "auc": score["value"],
        "low": score["low"],
        "high": score["high"],
    }
    return _Node("card", card | {"cautions": sorted(codes) + ["confound"] * bool(confounds), "confounds": confounds})


def _usual(extra: dict[str, Any]) -> _Node:
    state = {"words": extra.get("known_words")}
    if usual := extra.get("usual"):
        spread = {name: np.array(usual[name]) for name in ("centre", "scale", "precision")} | {"limit": usual["limit"]}
        state |= {
            "dead": usual["unused"],
            "least_s": usual["least_s"],
            "spread": usual["limit"] and _Node("spread", spread),
        }
    if typical := extra.get("typical"):  # five standard deviations from the median, in any column but a category's
        names = [name for name in typical["median"] if "=" not in name]
        median, deviation = (np.array([typical[part][name] for name in names]) for part in ("median", "spread"))
        state["ranges"] = _Node(
            "ranges", {"names": names, "low": median - 2.5 * deviation, "high": median + 2.5 * deviation, "limit": 0.5}
        )
    return _Node("usual", state)


def _estimator(skops_bytes: bytes, weights: dict[str, np.ndarray] | None) -> _Node:
    """From ``N.skops`` and ``N.safetensors``. No class is built: a user's own classifier stays in skops' format."""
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

    return read(schema)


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
