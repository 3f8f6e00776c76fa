"""NMT (Khan et al. 2022), and Temple University Hospital's abnormal (TUAB) and seizure (TUSZ) corpora."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ictal.cohorts import cells
from ictal.cohorts.cohort import Cohort
from ictal.cohorts.files import assemble
from ictal.cohorts.layouts.common import from_rows, unless_shared
from ictal.cohorts.tables import read_numbered
from ictal.settings.reading import ReadingSettings

LABELS = re.compile(r"labels\.csv", re.IGNORECASE)
TUH_NAME = r"([a-z]{8}|\d{8})_s\d{3}_t\d{3}"  # patient, session and part
_TUH = re.compile(rf"((?:.*/)?{TUH_NAME})\.(edf|csv_bi|csv)")


def is_tusz_table(path: Path) -> bool:
    """Whether a ``.csv`` holds TUSZ's events by channel, going by its name or its first line."""
    if re.fullmatch(TUH_NAME, path.stem):
        return True
    try:
        with path.open("rb") as file:
            return b"# version = csv_v" in file.read(32)
    except OSError:
        return False


def read_nmt(folder: Path, files: list[str], settings: ReadingSettings) -> Cohort | None:
    """Each recording is another person. Header dates are times of export, and are not used."""
    labels = next((folder / path for path in files if LABELS.fullmatch(path)), None)
    table = read_numbered(labels) if labels else pd.DataFrame()
    if not (column := cells.find_column(table, "recordname")):
        return None
    places = {path.rpartition("/")[2].casefold(): path for path in files}
    names = table.pop(column).astype(str)
    table.insert(0, "path", [places.get(name.casefold(), name) for name in names])
    table.insert(1, "patient", [Path(name).stem for name in names])
    cohort = assemble(str(labels), "NMT", folder, table.rename(columns={"loc": "split"}), settings)
    return replace(cohort, table=cohort.table.assign(start=cohort.table["start"].where(lambda s: s.isna())))


def read_tuh(folder: Path, files: list[str], settings: ReadingSettings) -> Cohort | None:
    """The patient is the file name's first field; the split and TUAB's label are folder names."""
    matches = [match for path in files if (match := _TUH.fullmatch(path))]
    if not matches:
        return None
    rows = {}
    for match in matches:
        path = f"{match[1]}.edf"
        folders = [*folder.absolute().parts[-3:], *path.split("/")][::-1]
        label = next((name for name in folders if name in ("normal", "abnormal")), None)
        split = next((name for name in folders if name in ("train", "dev", "eval")), None)
        rows[path] = {"path": path, "patient": match[2], "label": label, "split": split}
    table = pd.DataFrame(rows.values())
    if table["split"].nunique() < 2:  # one part of the corpus, to be split like any cohort
        table["split"] = None
    layout = "TUSZ" if any(match[3] != "edf" for match in matches) else "TUAB"
    cohort = from_rows(layout, folder, table.to_dict("records"), settings)
    patients = [rows[path]["patient"] for path in cohort.table["path"]]
    return replace(cohort, table=cohort.table.assign(start=unless_shared(cohort.table["start"], patients)))
