"""The run folder. ``results.json`` is moved in last, so a folder that has it is finished."""

import dataclasses
import json
import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ictal.errors import IctalError

FORMAT = 1
_PARTS = ("model", "predictions.csv", "study.toml", "report.html", "results.json")
_STAGING = ".unfinished"


def claim(folder: Path, overwrite: bool) -> None:
    """Before any work, make sure that a run can be written to ``folder`` without losing anything."""
    if folder.exists() and not folder.is_dir():
        raise IctalError(f"{folder} is a file. Give a folder for the run.")
    if (folder / "results.json").exists() and not overwrite:
        raise IctalError(f"{folder} holds a finished run. Choose another folder, or replace it with --overwrite.")
    if (folder / "model").exists() and not (folder / "model" / "model.json").exists():
        raise IctalError(f"{folder / 'model'} is not Ictal's and would be lost. Choose another folder.")
    taken = [part for part in _PARTS if (folder / part).exists()]
    if taken and not overwrite and not (folder / _STAGING).exists():
        raise IctalError(f"{folder / taken[0]} exists. Choose another folder, or replace it with --overwrite.")


@contextmanager
def writing(folder: Path) -> Iterator[Path]:
    """Yield a folder to write the run's parts into; an earlier run stays whole until all are written."""
    staging = folder / _STAGING
    new, old = staging / "new", staging / "old"
    for scratch in (new, old):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
    yield new
    for part in reversed(_PARTS):
        if (folder / part).exists():
            (folder / part).replace(old / part)
    for part in _PARTS:
        (new / part).replace(folder / part)
    shutil.rmtree(staging)


def read_results(folder: Path) -> dict[str, Any]:
    if not (folder / "results.json").is_file():
        raise IctalError(
            f"{folder} is not a finished run: it has no results.json. Give the folder that `ictal study` "
            "wrote; if the study was interrupted, the same command resumes it."
        )
    results = read_json(folder / "results.json")
    check_format(results, folder)
    return results


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise IctalError(f"{path} is missing or damaged. Copy the run folder again, or rerun the study.") from error


def check_format(content: dict[str, Any], folder: Path) -> None:
    found = content.get("format")
    if not isinstance(found, int):
        raise IctalError(f"{folder} was not written by Ictal, or is damaged: it states no format.")
    if found > FORMAT:
        raise IctalError(f"{folder} has format {found}, newer than this Ictal's {FORMAT}. Upgrade Ictal to open it.")


def to_json(value: Any) -> str:
    """Strict JSON of dataclasses, arrays and plain values; what is not a finite number becomes null."""
    return json.dumps(_plain(value), ensure_ascii=False, allow_nan=False, indent=1)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
