"""Nodes as one JSON tree of ``{kind, version, ...}`` with its arrays beside it, and back.

Only a user's own classifier is no node. skops turns it into bytes, and builds only classes that are vouched for.
"""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any
from zipfile import ZIP_DEFLATED

import numpy as np
from pydantic import BaseModel

from ictal.errors import IctalError, listed
from ictal.nodes import Node

# What users' own classifiers commonly hold, beyond what skops trusts by itself. skops saves Ictal's documented
# classes by these paths and by their attributes, so neither may be renamed.
_TRUSTED = (
    "ictal.features.transformer.FeatureExtractor",
    "ictal.models.mlp.ConjugateNetwork",
    "ictal.text.bag.BagOfNgrams",
    "ictal.text.embedding.WordVectors",
    "ictal.text.phrases.PhraseFeatures",
    "numpy.dtype",
    "scipy.sparse._csr.csr_array",
    "sklearn._loss._loss.CyHalfBinomialLoss",
    "sklearn._loss._loss.CyHalfMultinomialLoss",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogitLink",
    "sklearn._loss.link.MultinomialLogit",
    "sklearn._loss.loss.HalfBinomialLoss",
    "sklearn._loss.loss.HalfMultinomialLoss",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.binning._BinMapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
)


def to_tree(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """``value`` as plain JSON. Its arrays are added to ``arrays``, under the names that the tree gives."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = np.array(value, order="C", copy=None)
        return {"kind": "array", "version": 1, "name": name}
    if isinstance(value, list | tuple):
        return [to_tree(item, arrays) for item in value]
    if isinstance(value, Node) and "kind" in vars(type(value)):  # a subclass would come back as its parent
        state = {key: to_tree(item, arrays) for key, item in value.state().items()}
        return {"kind": value.kind, "version": value.version, **state}
    if isinstance(value, dict | BaseModel):
        items = {key: to_tree(item, arrays) for key, item in dict(value).items()}
        return {"kind": "mapping", "version": 1, "items": items} if "kind" in items else items  # a user's column
    from skops.io import dumps

    content = np.frombuffer(dumps(value, compression=ZIP_DEFLATED, compresslevel=1), np.uint8)
    return {"kind": "skops", "version": 1, "content": to_tree(content, arrays)}


def from_tree(
    tree: Any, arrays: Mapping[str, np.ndarray], kinds: Mapping[str, str], trusted: Sequence[str] = ()
) -> Any:
    """Build what ``to_tree`` was given. ``kinds`` says where each kind's class is today, as ``module:Class``."""

    def build(value: Any) -> Any:
        if isinstance(value, list):
            return [build(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "kind" not in value:
            return built(value)
        state = dict(value)
        kind, version = state.pop("kind"), state.pop("version")
        if kind == "array":
            return arrays[state["name"]]
        if kind == "mapping":
            return built(state["items"])
        if kind == "skops":
            return _classifier(build(state["content"]).tobytes(), trusted)
        if kind not in kinds or version > (node := resolve_name(kinds[kind])).version:
            raise IctalError(
                f"This model holds a {kind} of version {version}, which is newer than this Ictal. Upgrade."
            )
        return node.restore(built(state), version)

    def built(items: dict[str, Any]) -> dict[str, Any]:
        return {key: build(item) for key, item in items.items()}

    return build(tree)


def _classifier(content: bytes, trusted: Sequence[str]) -> Any:
    from skops.io import get_untrusted_types, loads

    try:
        types = get_untrusted_types(data=content)
        unknown = [name for name in types if name not in (*_TRUSTED, *trusted)]
        if not unknown:
            return loads(content, trusted=types)
    except Exception as error:  # skops lets through whatever the classes it builds may raise
        raise IctalError(
            f"The classifier in this model cannot be opened ({error}). Install the library versions that the run's "
            "results.json lists, or run the study again."
        ) from error
    raise IctalError(
        f"This model holds code that Ictal does not know: {listed(unknown)}. If it is your own classifier, open it "
        f"in Python with ictal.load(folder, trusted={unknown})."
    )
