"""TabPFN (Hollmann et al. 2025), a pretrained transformer that reads the training rows at every prediction.

It runs on this machine. The only use of the network is to fetch the weights, once.
"""

import hashlib
import os
import shutil
import threading
import warnings
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from ictal.errors import IctalError, require
from ictal.evaluation.estimators import Classifier, Point
from ictal.evaluation.search import Grid
from ictal.evaluation.thinning import rows_by_class, thinned_to_count
from ictal.files import replacing
from ictal.models.devices import uses_card
from ictal.models.registry import Model
from ictal.models.scaling import RobustScale
from ictal.settings.models import TabPfnSettings

HUB_REPOSITORY, HUB_FILE = "Prior-Labs/TabPFN-v2-clf", "tabpfn-v2-classifier-finetuned-zk73skhh.ckpt"
HUB_REVISION = "f851f2a3c941544733b712d8c0f96dfae9b28862"
_OLDEST = (9, 2)  # earlier versions name their settings otherwise, and some send telemetry
_BATCH = 1000
_SPACE: dict[str, list[Any]] = {
    "n_estimators": [8, 16, 32],
    "softmax_temperature": [0.8, 1.0, 1.2],
    "balance_probabilities": [False, True],
}
_ONE_AT_A_TIME = threading.Lock()  # the package changes PyTorch's global state while it builds a network


class TabPFN(Classifier):
    """The ``tabpfn`` package within its limits. It keeps the chosen rows, and builds the network at each prediction.

    Past ``most_rows``, the commonest classes are thinned evenly, and the probabilities corrected for it. Past
    ``most_features``, those whose class means differ most are kept.
    """

    kind = "tabpfn"
    saved = (
        *("weights", "n_estimators", "softmax_temperature", "balance_probabilities", "device", "random_state"),
        *("checksum_", "scale_", "columns_", "x_", "y_", "counts_"),
    )
    free_parameters = ("softmax_temperature", "balance_probabilities")
    weights: str | None = None
    n_estimators: int = 8
    softmax_temperature: float = 0.9
    balance_probabilities: bool = False
    most_rows: int = 1000
    most_features: int = 100
    device: str = "cpu"
    random_state: int = 0

    def fit(self, x: Any, y: np.ndarray, groups: np.ndarray) -> Self:
        self.scale_, self.counts_ = RobustScale().fit(x), np.bincount(y)
        x, rows = self.scale_.transform(x), thinned_to_count(rows_by_class(y), self.most_rows)
        self.columns_ = np.sort(np.argsort(-_separation(x, y), kind="stable")[: self.most_features])
        self.x_, self.y_ = x[np.ix_(rows, self.columns_)], y[rows]
        self.checksum_ = _checksum(find_weights(self.weights))
        return self

    def choices(self) -> Point:
        sizes = zip(("rows", "features"), self.x_.shape, (self.counts_.sum(), len(self.scale_.centre_)), strict=True)
        return {name: kept for name, kept, given in sizes if kept < given}

    @property
    def balances_classes(self) -> bool:
        return self.balance_probabilities

    def state(self) -> dict[str, Any]:
        return super().state() | {"weights": self.weights and Path(self.weights).name}  # a folder may name a person

    def try_variants(self, x: Any, y: np.ndarray, groups: Any, x_test: Any, points: list[Point]) -> list[np.ndarray]:
        fitted = self.clone().set_params(**points[0]).fit(x, y, groups)
        logits = fitted._logits(x_test)
        return [fitted.set_params(**point)._probabilities(logits) for point in points]

    def predict_proba(self, x: Any) -> np.ndarray:
        return self._probabilities(self._logits(x))

    def _probabilities(self, logits: np.ndarray) -> np.ndarray:
        p = softmax(logits / self.softmax_temperature, axis=2).mean(axis=0) / np.bincount(self.y_)
        p *= 1 if self.balance_probabilities else self.counts_
        return p / p.sum(axis=1, keepdims=True)

    def _logits(self, x: Any) -> np.ndarray:
        """The network's logits, shaped (estimators, rows, classes)."""
        x, path = self.scale_.transform(x)[:, self.columns_], find_weights(self.weights, self.checksum_)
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


def find_weights(given: str | None, checksum: str = "") -> Path:
    """The given file, or one of its name in TabPFN's own folder; by default the openly licensed v2 weights.

    A copy in that folder's subfolder ``checksum`` comes first.
    """
    require("tabpfn", "tabpfn", "TabPFN")
    if tuple(map(int, version("tabpfn").split(".")[:2])) < _OLDEST:
        raise IctalError(f"TabPFN {version('tabpfn')} is too old. Run: pip install 'tabpfn>=9.2'")
    os.environ["TABPFN_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from tabpfn.model_loading import get_cache_dir

    kept = Path(get_cache_dir()) / (Path(given).name if given else HUB_FILE)
    places = (kept.parent / checksum / kept.name,) if checksum else ()
    if found := next((path for path in (*places, Path(given or kept), kept) if path.is_file()), None):
        return found
    if given:  # handed to the package, a missing path would start a download
        raise IctalError(f"There are no TabPFN weights at {given}. Correct `tabpfn_weights`, or copy them to {kept}.")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(HUB_REPOSITORY, HUB_FILE, revision=HUB_REVISION, local_dir=kept.parent))
    except Exception as error:  # whatever its HTTP library raises
        raise IctalError(
            f"TabPFN's weights could not be fetched ({type(error).__name__}). Download {HUB_FILE} from "
            f"https://huggingface.co/{HUB_REPOSITORY}/tree/{HUB_REVISION}, and set `tabpfn_weights` to the file."
        ) from error


def _checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _separation(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The share of each column's variance that lies between the classes."""
    mean = x.mean(axis=0)
    between = sum((y == c).mean() * (x[y == c].mean(axis=0) - mean) ** 2 for c in range(y.max() + 1))
    return between / np.maximum(x.var(axis=0), 1e-30)


def _build(settings: TabPfnSettings) -> TabPFN:
    weights, y = settings.tabpfn_weights, np.arange(4) % 2
    path, card = find_weights(weights), uses_card(settings)
    try:
        TabPFN(weights, n_estimators=1).fit(np.eye(4), y, y).predict_proba(np.eye(4))
    except Exception as error:  # whatever PyTorch makes of a file that is no checkpoint
        raise IctalError(
            f"{path} cannot be run as a TabPFN classifier ({type(error).__name__}). Download it again, or correct "
            "`tabpfn_weights`."
        ) from error
    from tabpfn.model_loading import get_cache_dir

    # A saved model names no folder, so it needs a copy in TabPFN's own. Without one, `predict` gives the remedy.
    copy = Path(get_cache_dir(), _checksum(path), path.name)
    if not (path.parent == copy.parents[1] or copy.exists()):
        with suppress(OSError), replacing(copy) as scratch:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, scratch)
    return TabPFN(
        weights,
        most_rows=settings.tabpfn_rows or (10_000 if card else 1000),
        most_features=settings.tabpfn_features or (500 if card else 100),
        device="cuda" if card else "cpu",
        random_state=settings.seed,
    )


TABPFN = Model(
    "TabPFN, a pretrained transformer for tables, with rows and features past its limits left out inside each fold "
    "(Built with PriorLabs-TabPFN)",  # the words that the weights' licence asks for
    _build,
    partial(Grid, _SPACE),
    settings=TabPfnSettings,
    holds_rows=True,
    processes=True,
    explained=False,
    most_classes=10,
)
