"""What a model learns from and is scored on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ictal.findings import Finding


@dataclass(frozen=True)
class Samples:
    """Model input ``x`` and, row for row, what is known about each sample in ``info``.

    ``x`` holds numbers, texts or references to signals on disk. ``info`` always has:

    - ``row``: the sample's row in the cohort's table, where its covariates are;
    - ``patient``, ``recording`` and ``start`` (seconds), each missing where it does not apply.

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

    def __len__(self) -> int:
        return len(self.info)

    @cached_property
    def y(self) -> np.ndarray:
        """Each sample's index in ``classes``, or -1."""
        return pd.Index(self.classes).get_indexer(self.info["label"])

    @cached_property
    def units(self) -> np.ndarray:
        return self.info["unit"].to_numpy(dtype=object)

    @cached_property
    def learnable(self) -> np.ndarray:
        """Which samples a model may be fitted on."""
        return (self.y >= 0) & self.info["train"].to_numpy(dtype=bool)

    def take(self, rows: np.ndarray) -> "Samples":
        return replace(
            self, x=self.x.iloc[rows].reset_index(drop=True), info=self.info.iloc[rows].reset_index(drop=True)
        )

    def prevalence(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Each class's share of the labelled samples among ``rows``."""
        y = self.y[rows]
        counts = np.bincount(y[y >= 0], minlength=len(self.classes))
        return counts / max(counts.sum(), 1)
