"""What the training data were like, and the marks of samples that are not. Neither depends on a model or a label."""

from collections.abc import Callable
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from ictal.errors import listed
from ictal.evaluation.samples import Samples
from ictal.inputs.columns import in_words
from ictal.nodes import Part

POOR, UNLIKE = "too poor to judge", "unlike the training data"
FEWEST = 10  # samples that it takes to say what is usual
FEW_KNOWN = 0.25  # of a text's words
_MARGIN = 1.4  # beyond the distance that 19 of 20 training samples keep
_MOST_ROWS = 2000


class Ranges(Part):
    """Each column's usual range, and how far outside a sample may lie, as the sum over columns in widths of a range."""

    kind = "ranges"
    names: tuple[str, ...]
    low: np.ndarray
    high: np.ndarray
    limit: float = 0.6  # in one normal column, five standard deviations from its mean

    @classmethod
    def of(cls, x: pd.DataFrame) -> Self:
        """From the 1st to the 99th centile."""
        values = np.sort(x.to_numpy(np.float32), axis=0)
        last = np.maximum(np.isfinite(values).sum(axis=0) - 1, 0)
        low, high = np.take_along_axis(values, np.outer([0.01, 0.99], last).round().astype(int), 0)
        return cls(names=tuple(x.columns), low=low, high=high)

    def distances(self, x: pd.DataFrame) -> np.ndarray:
        return np.abs(self._excess(x)).sum(axis=1)

    def oddest(self, x: pd.DataFrame) -> list[str]:
        excess = self._excess(x)
        columns = np.abs(excess).argmax(axis=1)
        return [
            f"{in_words(self.names[c])} is far too {'high' if own[c] > 0 else 'low'}"
            for own, c in zip(excess, columns, strict=True)
        ]

    def _excess(self, x: pd.DataFrame) -> np.ndarray:
        values = x[list(self.names)].to_numpy(np.float32)
        with np.errstate(all="ignore"):
            excess = (values - values.clip(self.low, self.high)) / np.where(
                self.high > self.low, self.high - self.low, np.inf
            )
        return np.nan_to_num(excess, posinf=1e9, neginf=-1e9)


class Spread(Part):
    """The mean and covariance of recordings' traits, and the Mahalanobis distance that a recording may keep."""

    kind = "spread"
    centre: np.ndarray
    scale: np.ndarray
    precision: np.ndarray
    limit: float = 0.0

    @classmethod
    def of(cls, traits: pd.DataFrame) -> Self:
        """Shrinkage keeps the precision sound with more channels than recordings."""
        from sklearn.covariance import ledoit_wolf

        values = traits.to_numpy()
        centre, scale = values.mean(axis=0), np.maximum(values.std(axis=0), 0.05)
        covariance = ledoit_wolf((values - centre) / scale)[0]
        return cls(centre=centre, scale=scale, precision=np.linalg.inv(covariance + 0.01 * np.eye(len(centre))))

    def distances(self, traits: pd.DataFrame) -> np.ndarray:
        scores = (traits.to_numpy() - self.centre) / self.scale
        return np.sqrt((scores @ self.precision * scores).sum(axis=1))

    def oddest(self, traits: pd.DataFrame) -> list[str]:
        scores = (traits.to_numpy() - self.centre) / self.scale
        columns = np.abs(scores).argmax(axis=1)
        return [
            f"{'more' if own[c] > 0 else 'less'} {traits.columns[c]}" for own, c in zip(scores, columns, strict=True)
        ]


_Bounds = TypeVar("_Bounds", Ranges, Spread)


class Usual(Part):
    """``dead`` channels were so in most training samples, as a reference stored as zeros is.

    ``ranges`` bound the columns of a row or a window, and ``spread`` the traits of a recording.
    A recording may be as short as ``least_s``. ``words`` are those that several patients' texts share.
    """

    kind = "usual"
    ranges: Ranges | None = None
    spread: Spread | None = None
    dead: tuple[str, ...] = ()
    least_s: float = 0.0
    words: tuple[str, ...] | None = None

    @classmethod
    def of(cls, training: Samples) -> Self:
        rows = np.flatnonzero(training.judged)
        dead = training.info["dead"].iloc[rows].str.split(", ").explode().value_counts().drop("", errors="ignore")
        usual = cls(dead=tuple(sorted(dead.index[2 * dead > len(rows)])))
        if "seconds" in training.info:
            usual = usual.but(least_s=min(30, float(training.info["seconds"].median()) / 2))
        if "text" in training.x:
            from ictal.text.vocabulary import shared_words

            usual = usual.but(words=tuple(shared_words(map(" ".join, _bare_words(training)), training.units)))
        sound = rows[usual._flaws(training)[rows] == ""]
        sound = training.take(sound[:: max(1, -(-len(sound) // _MOST_ROWS))])
        if sound.traits is not None:
            firsts = ~sound.info["row"].duplicated().to_numpy()
            usual = usual.but(spread=_bounds(Spread.of, sound.traits[firsts], sound.units[firsts]))
        whole = "seconds" in training.info  # its traits say what its thousands of columns would
        return usual if whole else usual.but(ranges=_bounds(Ranges.of, sound.x.select_dtypes("number"), sound.units))

    def marks(self, samples: Samples) -> pd.DataFrame:
        """Each sample's ``mark`` and its ``reason``, or empty texts. A sample marked ``POOR`` gets no answer."""
        faults, flaws = samples.info["fault"].to_numpy(object, copy=True), self._flaws(samples)
        for bounds, compared in ((self.spread, samples.traits), (self.ranges, samples.x)):
            if bounds and compared is not None:
                parts = [compared.iloc[first : first + 10_000] for first in range(0, len(compared), 10_000)]
                far = (np.concatenate(list(map(bounds.distances, parts))) > bounds.limit) & (flaws == "")
                flaws[far] = [f"above all, {trait}" for trait in bounds.oddest(compared[far])]
        if self.words is not None:
            known = self._known_share(samples)
            faults[known == 0] = "no words that the model knows"
            flaws[known <= FEW_KNOWN] = "the model knows almost none of these words"
        marks = np.select([faults != "", flaws != ""], [POOR, UNLIKE], "")
        table = pd.DataFrame({"mark": marks, "reason": np.where(faults != "", faults, flaws)}, dtype="str")
        return table if self.words is None else table.assign(known_words=known.round(2), note=table["reason"])

    def _known_share(self, samples: Samples) -> np.ndarray:
        """The share of each text's words that the model knows."""
        known = set(self.words or ())
        return np.array([sum(word in known for word in words) / max(len(words), 1) for words in _bare_words(samples)])

    def _flaws(self, samples: Samples) -> np.ndarray:
        info = samples.info
        flaws = info["unknown"].to_numpy(object, copy=True)
        for names in set(info["dead"].unique()) - {""}:
            if unusual := [name for name in names.split(", ") if name not in self.dead]:
                flaws[info["dead"] == names] = f"no usable EEG on {listed(unusual)}"
        if "seconds" in info:
            short = info["seconds"] < self.least_s
            flaws[short] = [f"only {seconds:.3g} s long" for seconds in info["seconds"][short]]
        return flaws


def _bounds(learn: Callable[[pd.DataFrame], _Bounds], table: pd.DataFrame, units: np.ndarray) -> _Bounds | None:
    """Samples lie closer to what they helped to find, so the limit comes from held-out patients."""
    folds = pd.factorize(units)[0] % 5
    if len(table) < FEWEST or not table.shape[1] or folds.max() < 1:
        return None
    distances = [
        learn(table[folds != k]).distances(table[folds == k]) for k in np.unique(folds) if (folds != k).sum() > 1
    ]
    whole = learn(table)
    return whole.but(limit=max(whole.limit, _MARGIN * float(np.quantile(np.concatenate(distances), 0.95))))


def _bare_words(samples: Samples) -> list[list[str]]:
    from ictal.text.cleaning import NEGATED, words_of

    return [words_of(text.replace(NEGATED, "")) for text in samples.x["text"]]
