"""The saved model: JSON for what it needs, skops and safetensors for what it learned. No pickle.

An estimator keeps large arrays, such as a network's, in a dict ``weights_``; those go to safetensors.
"""

import copy
import hashlib
import json
import sys
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED

from sklearn.base import BaseEstimator

from ictal.errors import IctalError, listed
from ictal.evaluation.fitting import Fitted
from ictal.runs.folder import FORMAT, check_format, read_json, to_json
from ictal.settings import Settings

# What users' own classifiers commonly hold, beyond what skops trusts by itself.
_TRUSTED = frozenset(
    {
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
    }
)


@dataclass(frozen=True)
class SavedModel:
    """``input`` says how files become model input; ``fitted`` holds a model per target, the headline's first.

    ``extra`` is the task's own JSON-like data, such as what the training data looked like.
    """

    name: str
    settings: Settings
    input: dict[str, Any]
    fitted: dict[str, Fitted]
    extra: dict[str, Any]

    @property
    def primary(self) -> Fitted:
        return next(iter(self.fitted.values()))


def save_model(model: SavedModel, folder: Path) -> None:
    folder.mkdir()
    for index, fitted in enumerate(model.fitted.values()):
        estimator = fitted.estimator
        if hasattr(estimator, "weights_"):
            from safetensors.numpy import save

            estimator = copy.copy(estimator)
            (folder / f"{index}.safetensors").write_bytes(save(vars(estimator).pop("weights_")))
        _skops().dump(estimator, folder / f"{index}.skops", compression=ZIP_DEFLATED, compresslevel=1)
    description = {
        "format": FORMAT,
        "name": model.name,
        "settings": model.settings.portable(),
        "input": model.input,
        "targets": {name: vars(replace(fitted, estimator=None)) for name, fitted in model.fitted.items()},
        "extra": model.extra,
        "files": {path.name: _sha256(path.read_bytes()) for path in sorted(folder.iterdir())},
    }
    description = json.loads(to_json(description))
    (folder / "model.json").write_text(to_json(description | {"checksum": _checksum(description)}), "utf-8")


def load_model(folder: Path, trusted: tuple[str, ...] = ()) -> SavedModel:
    """Open a saved model. ``trusted`` names further classes that may be built, such as a user's classifier."""
    description = read_json(folder / "model.json")
    check_format(description, folder)
    if description.pop("checksum", None) != _checksum(description):
        raise _damaged(folder / "model.json")
    fitted = {}
    for index, (target, fields) in enumerate(description["targets"].items()):
        estimator = _build(_intact(folder / f"{index}.skops", description), folder, trusted)
        if f"{index}.safetensors" in description["files"]:
            from safetensors.numpy import load

            estimator.weights_ = load(_intact(folder / f"{index}.safetensors", description))
        tuples = {name: tuple(fields[name]) for name in ("classes", "prior", "prevalence")}
        fitted[target] = Fitted(**fields | tuples | {"estimator": estimator})
    settings = Settings(**description["settings"])
    return SavedModel(description["name"], settings, description["input"], fitted, description["extra"])


def _build(content: bytes, folder: Path, trusted: tuple[str, ...]) -> Any:
    try:
        types = _skops().get_untrusted_types(data=content)
        unknown = [name for name in types if name not in _TRUSTED and name not in trusted and not _is_ours(name)]
        if not unknown:
            return _skops().loads(content, trusted=types)
    except IctalError:
        raise
    except Exception as error:  # skops lets through whatever the classes it builds may raise
        raise IctalError(
            f"The model in {folder} cannot be opened ({error}). If it is your own classifier, install the library "
            "versions that its results.json lists; or run the study again."
        ) from error
    raise IctalError(
        f"The model in {folder} holds code that Ictal does not know: {listed(unknown)}. If it is your own "
        f"classifier, open it in Python with ictal.load(folder, trusted={unknown})."
    )


def _skops() -> Any:
    """skops imports all of scikit-learn's packages. Two of them load PyTorch and Dask, which costs seconds."""
    shims = {f"sklearn.externals.array_api_compat.{name}" for name in ("torch", "dask")} - set(sys.modules)
    sys.modules.update(dict.fromkeys(shims))  # type: ignore[arg-type]
    try:
        return import_module("skops.io")
    finally:
        for name in shims:
            del sys.modules[name]


def _is_ours(name: str) -> bool:
    module, _, attribute = name.rpartition(".")
    if not module.startswith(("ictal.models.", "ictal.text.")):
        return False
    found = getattr(import_module(module), attribute, None)
    return isinstance(found, type) and issubclass(found, BaseEstimator) and found.__module__ == module


def _intact(path: Path, description: dict[str, Any]) -> bytes:
    if not path.is_file() or _sha256(content := path.read_bytes()) != description["files"].get(path.name):
        raise _damaged(path)
    return content


def _damaged(path: Path) -> IctalError:
    return IctalError(f"{path} is missing, damaged or was edited. Copy the run folder again, or rerun the study.")


def _checksum(description: dict[str, Any]) -> str:
    return _sha256(json.dumps(description).encode())


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
