"""The Bonn segments (Andrzejak et al. 2001), UCI's cut of them, and BEED. None has patient ids."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from ictal.cohorts import cells
from ictal.cohorts.cohort import Cohort
from ictal.cohorts.layouts.common import from_rows
from ictal.eeg.formats import BONN_NAME
from ictal.settings.reading import ReadingSettings

_SETS = dict(zip("ZONFS", "ABCDE", strict=True))


def read(folder: Path, files: list[str], settings: ReadingSettings) -> Cohort | None:
    rows = [
        {"path": path, "label": _SETS[name[1].upper()], "block": path}
        for path in files
        if (name := BONN_NAME.fullmatch(path.rpartition("/")[2]))
    ]
    return replace(from_rows("Bonn", folder, rows, settings), anonymous=True, presegmented=True) if rows else None


def recognise_uci(table: pd.DataFrame, settings: ReadingSettings) -> pd.DataFrame | None:
    """The id ``X21.V1.791`` is second 21 of the segment ``V1.791``."""
    if not _is_numbered(table.iloc[:, 1:], 178):
        return None
    segments = table.iloc[:, 0].astype(str).str.extract(r"^X\d+\.(.+)", expand=False)
    return _labelled(table.iloc[:, 1:], settings).assign(block=segments) if segments.notna().all() else None


def recognise_beed(table: pd.DataFrame, settings: ReadingSettings) -> pd.DataFrame | None:
    return _labelled(table, settings) if _is_numbered(table, 16) else None


def _is_numbered(table: pd.DataFrame, count: int) -> bool:
    return table.shape[1] == count + 1 and list(map(cells.key, table.columns)) == [
        *(f"x{number + 1}" for number in range(count)),
        "y",
    ]


def _labelled(table: pd.DataFrame, settings: ReadingSettings) -> pd.DataFrame:
    asked = "y" in map(cells.key, settings.label or ())
    return table.copy() if asked else table.copy().rename(columns={table.columns[-1]: "label"})
