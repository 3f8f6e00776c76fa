"""TabPFN (Hollmann et al. 2025), a pretrained transformer that reads the training rows at every prediction.

It runs on this machine. The only use of the network is to fetch the weights, once.
"""

import hashlib
import os
import threading
import warnings
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import clone

from ictal.errors import IctalError, require
from ictal.evaluation.search import Grid
from ictal.models.base import Classifier
from ictal.models.registry import Model
from ictal.models.scaling import RobustScale
from ictal.settings import Settings

MOST_CLASSES = 10
HUB_REPOSITORY, HUB_FILE = "Prior-Labs/TabPFN-v2-clf", "tabpfn-v2-classifier-finetuned-zk73skhh.ckpt"
_OLDEST = (9, 2)  # earlier versions name their settings otherwise, and some send telemetry
_BATCH = 1000
_SPACE: dict[str, list[Any]] = {
    "n_estimators": [8, 16, 32],
    "softmax_temperature": [0.8, 1.0, 1.2],
    "balance_probabilities": [False, True],
}
_ONE_AT_A_TIME = threading.Lock()  # the package changes PyTorch's global state while it builds a network


class TabPFN(Classifier):
    """The ``tabpfn`` package within its limits. Only the chosen rows are kept, so the model saves without pickle.

    Past ``most_rows``, the commonest classes are thinned at random, and the probabilities corrected for it. Past
    ``most_features``, those whose class means differ most are kept.
    """

    free_parameters = ("softmax_temperature", "balance_probabilities")

    def __init__(
        self,
        *,
        weights: str | None = None,
        n_estimators: int = 8,
        softmax_temperature: float = 0.9,
        balance_probabilities: bool = False,
        most_rows: int = 1000,
        most_features: int = 100,
        device: str = "cpu",
        random_state: int = 0,
    ) -> None:
        self.weights = weights
        self.n_estimators = n_estimators
        self.softmax_temperature = softmax_temperature
        self.balance_probabilities = balance_probabilities
        self.most_rows = most_rows
        self.most_features = most_features
        self.device = device
        self.random_state = random_state

    def fit(self, x: Any, y: np.ndarray) -> Self:
        self.scale_ = RobustScale().fit(x)
        x = self.scale_.transform(x)
        self.classes_, y, self.counts_ = np.unique(y, return_inverse=True, return_counts=True)
        check_classes(len(self.classes_))
        rows = _thinned(y, self.most_rows, self.random_state)
        self.columns_ = np.sort(np.argsort(-_separation(x, y), kind="stable")[: self.most_features])
        self.x_, self.y_ = x[np.ix_(rows, self.columns_)], y[rows]
        self.chosen_ = {"rows": len(rows)} if len(rows) < len(y) else {}
        self.chosen_ |= {"features": len(self.columns_)} if len(self.columns_) < x.shape[1] else {}
        self.checksum_ = _checksum(find_weights(self.weights))
        return self

    def try_variants(self, x: Any, y: np.ndarray, x_test: Any, points: list[dict[str, Any]]) -> list[np.ndarray]:
        return clone(self).fit(x, y)._variants(x_test, points)

    def predict_proba(self, x: Any) -> np.ndarray:
        return self._variants(x, [{}])[0]

    def _variants(self, x: Any, points: list[dict[str, Any]]) -> list[np.ndarray]:
        logits, results = self._logits(self.scale_.transform(x)[:, self.columns_]), []
        for point in (self.get_params() | point for point in points):
            p = softmax(logits / point["softmax_temperature"], axis=2).mean(axis=0) / np.bincount(self.y_)
            p *= 1 if point["balance_probabilities"] else self.counts_
            results.append(p / p.sum(axis=1, keepdims=True))
        return results

    def _logits(self, x: np.ndarray) -> np.ndarray:
        """Of the shape (estimators, rows, classes)."""
        path = find_weights(self.weights)
        if _checksum(path) != self.checksum_:
            raise IctalError(f"{path} is not the checkpoint that this model was tested with. Put that one there.")
        if not np.ptp(self.x_, axis=0).any():  # the package refuses a table of constants
            return np.tile(np.log(np.bincount(self.y_)), (1, len(x), 1))
        import torch
        from tabpfn import TabPFNClassifier

        torch.set_num_threads(1)
        # Its warnings advise a hosted service, which is no place for patients' data.
        with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
            network = TabPFNClassifier(
                model_path=str(path),
                n_estimators=self.n_estimators,
                device=self.device if torch.cuda.is_available() else "cpu",
                ignore_pretraining_limits=True,
                random_state=self.random_state,
            ).fit(self.x_, self.y_)
            batches = [network.predict_raw_logits(x[first : first + _BATCH]) for first in range(0, len(x), _BATCH)]
        return np.concatenate(batches, axis=1).astype(float)


def check_classes(count: int) -> None:
    if count > MOST_CLASSES:
        raise IctalError(f"TabPFN takes {MOST_CLASSES} classes at most, not {count}. Merge some with --classes.")


def find_weights(given: str | None) -> Path:
    """The given file, or one of its name in TabPFN's own folder; by default the openly licensed v2 weights."""
    require("tabpfn", "tabpfn", "TabPFN")
    if tuple(map(int, version("tabpfn").split(".")[:2])) < _OLDEST:
        raise IctalError(f"TabPFN {version('tabpfn')} is too old. Run: pip install 'tabpfn>=9.2'")
    os.environ["TABPFN_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from tabpfn.model_loading import get_cache_dir

    kept = Path(get_cache_dir()) / (Path(given).name if given else HUB_FILE)
    if found := next((path for path in (Path(given or kept), kept) if path.is_file()), None):
        return found
    if given:  # handed to the package, a missing path would start a download
        raise IctalError(f"There are no TabPFN weights at {given}. Correct `tabpfn_weights`, or copy them to {kept}.")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(HUB_REPOSITORY, HUB_FILE, local_dir=kept.parent))
    except Exception as error:  # whatever its HTTP library raises
        raise IctalError(
            f"TabPFN's weights could not be fetched ({type(error).__name__}). Download {HUB_FILE} from "
            f"https://huggingface.co/{HUB_REPOSITORY}, and name the file as `tabpfn_weights` in the settings."
        ) from error


def _checksum(path: Path) -> str:
    return _checksum_at(path, path.stat().st_ctime_ns)


@cache
def _checksum_at(path: Path, _changed_ns: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _thinned(y: np.ndarray, most: int, seed: int) -> np.ndarray:
    """Up to ``most`` rows, taken from each class in turn."""
    order = np.random.default_rng(seed).permutation(len(y))
    turn = np.empty(len(y), int)
    for c in range(y.max() + 1):
        turn[y[order] == c] = np.arange((y == c).sum())
    return np.sort(order[np.argsort(turn, kind="stable")[:most]])


def _separation(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The share of each column's variance that lies between the classes."""
    mean = x.mean(axis=0)
    between = sum((y == c).mean() * (x[y == c].mean(axis=0) - mean) ** 2 for c in range(y.max() + 1))
    return between / np.maximum(x.var(axis=0), 1e-30)


def _build(settings: Settings) -> TabPFN:
    path = find_weights(settings.tabpfn_weights)
    import torch

    card = settings.device != "cpu" and torch.cuda.is_available()
    if settings.device == "cuda" and not card and not settings.cluster:
        raise IctalError(f"--device cuda: PyTorch {torch.__version__} finds no CUDA card. Use --device cpu.")
    card |= settings.device == "cuda"
    try:
        TabPFN(weights=settings.tabpfn_weights, n_estimators=1).fit(np.eye(4), np.arange(4) % 2).predict(np.eye(4))
    except Exception as error:  # whatever PyTorch makes of a file that is no checkpoint
        raise IctalError(
            f"{path} cannot be run as a TabPFN classifier ({type(error).__name__}). Download it again, or correct "
            "`tabpfn_weights`."
        ) from error
    return TabPFN(
        weights=settings.tabpfn_weights,
        most_rows=settings.tabpfn_rows or (10_000 if card else 1000),
        most_features=settings.tabpfn_features or (500 if card else 100),
        device="cuda" if card else "cpu",
        random_state=settings.seed,
    )


TABPFN = Model(
    "TabPFN, a pretrained transformer for tables, with rows and features past its limits left out inside each fold",
    _build,
    lambda settings: Grid(_SPACE, settings.trials) if settings.trials else None,
    holds_rows=True,
    processes=True,
    explained=False,
)
