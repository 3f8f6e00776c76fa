"""What a model learns from and is scored on."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ictal.findings import Finding


@dataclass(frozen=True)
class Samples:
    """Model input ``x`` and, row for row, what is known about each sample in ``info``.

    ``x`` holds numbers, texts or references to signals on disk. ``info`` always has:

    - ``row``: the sample's row in the cohort's table, where its covariates are;
    - ``patient``, ``recording`` and ``start`` (seconds), each missing where it does not apply;
    - ``fault``: empty, or why there is nothing to judge. Such a sample is not learned from, answered or scored.

    ``traits`` are what a recording is compared with the training recordings by.

    For a study it also has:

    - ``sample``: a number that stays with the sample through ``take``;
    - ``label``: one of ``classes``. A sample without one is predicted, but neither learned from nor scored;
    - ``unit``: what a split keeps together and an interval counts, normally the patient;
    - ``twin``: shared by exact copies, which even the random split keeps together;
    - ``train``: false where a labelled sample is scored but not learned from;
    - ``split`` and ``site``, where the cohort has them.

    Of two ``classes``, the positive one is last.
    """

    x: pd.DataFrame
    info: pd.DataFrame
    classes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    traits: pd.DataFrame | None = None
    target: str = "label"

    def __len__(self) -> int:
        return len(self.info)

    @cached_property
    def judged(self) -> np.ndarray:
        """Which samples hold something to judge."""
        return self.info["fault"].eq("").to_numpy(bool)

    @cached_property
    def y(self) -> np.ndarray:
        """Each sample's index in ``classes``; -1 without a label, or with nothing to judge."""
        return np.where(self.judged, pd.Index(self.classes).get_indexer(self.info["label"]), -1)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that a model can learn from."""
        numeric = self.x.select_dtypes("number")
        content = hashlib.sha256(np.ascontiguousarray(numeric.to_numpy().T).data if numeric.size else b"")
        content.update(repr((self.x.drop(columns=numeric.columns).to_numpy().tolist(), self.classes)).encode())
        content.update(pd.util.hash_pandas_object(self.info).to_numpy().tobytes())
        return content.hexdigest()

    @cached_property
    def units(self) -> np.ndarray:
        return self.info["unit"].to_numpy(dtype=object)

    @cached_property
    def learnable(self) -> np.ndarray:
        """Which samples a model may be fitted on."""
        return (self.y >= 0) & self.info["train"].to_numpy(dtype=bool)

    def take(self, rows: np.ndarray) -> "Samples":
        x, info = (table.iloc[rows].reset_index(drop=True) for table in (self.x, self.info))
        return replace(self, x=x, info=info, traits=None if self.traits is None else self.traits.iloc[rows])

    def with_info(self, **columns: Any) -> "Samples":
        return replace(self, info=self.info.assign(**columns))

    def noting(self, *findings: Finding) -> "Samples":
        return replace(self, findings=(*self.findings, *findings))

    def prevalence(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Each class's share of the labelled samples among ``rows``."""
        y = self.y[rows]
        counts = np.bincount(y[y >= 0], minlength=len(self.classes))
        return counts / max(counts.sum(), 1)
