"""The run folder. ``results.json`` is moved in last, so a folder that has it is finished."""

import dataclasses
import json
import math
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ictal.errors import IctalError
from ictal.files import check_writable, sha256

FORMAT = 2
_PARTS = ("predictions.csv", "study.toml", "report.html", "results.json")
_MODEL_FILE = re.compile(r"model\.json|(arrays|\d+)\.(safetensors|skops)")
_STAGING, _LOCK = ".unfinished", ".lock"


@contextmanager
def claimed(folder: Path, overwrite: bool, inputs: Iterable[Path] = ()) -> Iterator[None]:
    """Before any work, make sure that a run can be written to ``folder`` and lose nothing. Keep other studies out."""
    from filelock import FileLock, Timeout

    if folder.exists() and not folder.is_dir():
        raise IctalError(f"{folder} is a file. Give a folder for the run.")
    check_writable(folder / _LOCK)
    was_there = folder.exists()
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise IctalError(f"Another study is writing to {folder}. Wait for it, or choose another folder.") from None
    try:
        with lock:
            _check_replaceable(folder, overwrite, inputs)
            yield
    finally:
        with suppress(OSError):
            (folder / _LOCK).unlink(missing_ok=True)
            if not was_there:
                folder.rmdir()  # only if the study left nothing


@contextmanager
def writing(folder: Path) -> Iterator[Path]:
    """Yield a folder to write the run's parts into; an earlier run stays whole until all are written."""
    staging = folder / _STAGING
    shutil.rmtree(staging / "new", ignore_errors=True)
    (staging / "new").mkdir(parents=True)
    yield staging / "new"
    for path in reversed(run_files(folder)):
        path.unlink()
    for path in run_files(staging / "new"):
        target = folder / path.relative_to(staging / "new")
        target.parent.mkdir(exist_ok=True)
        path.replace(target)
    shutil.rmtree(staging)


def run_files(folder: Path) -> list[Path]:
    """The files in ``folder`` that have the names of a run's, in any format. ``results.json`` is the last."""
    model = [path for path in (folder / "model").glob("*") if _MODEL_FILE.fullmatch(path.name)]
    return [path for path in (*model, *(folder / part for part in _PARTS)) if path.exists()]


def _check_replaceable(folder: Path, overwrite: bool, inputs: Iterable[Path]) -> None:
    if not (taken := run_files(folder)):
        return
    for path in inputs:
        if path.resolve() in {file.resolve() for file in taken}:
            raise IctalError(f"{path} is one of this study's inputs, and would be lost. Choose another folder.")
    if _is_run(folder):
        if not overwrite:
            raise IctalError(f"{folder} holds a finished run. Choose another folder, or replace it with --overwrite.")
    elif not (folder / _STAGING).exists():
        raise IctalError(f"{taken[0]} is not part of a run of Ictal's, and would be lost. Choose another folder.")


def _is_run(folder: Path) -> bool:
    with suppress(IctalError):
        return {"format", "headline"} <= read_json(folder / "results.json").keys()
    return False


def read_results(folder: Path) -> dict[str, Any]:
    if not (folder / "results.json").is_file():
        raise IctalError(
            f"{folder} is not a finished run: it has no results.json. Give the folder that `ictal study` "
            "wrote; if the study was interrupted, the same command resumes it."
        )
    results = read_json(folder / "results.json")
    check_format(results, folder)
    return results


def predictions_file(folder: Path, results: dict[str, Any]) -> Path:
    """``predictions.csv``, if it is as it was written."""
    path = folder / "predictions.csv"
    if results["format"] == FORMAT:
        return intact(path, results["files"][path.name])
    from ictal.runs.format1 import predictions_are_whole

    if not (path.is_file() and predictions_are_whole(path, results)):
        raise damaged(path)
    return path


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise damaged(path) from error


def intact(path: Path, checksum: str) -> Path:
    if not path.is_file() or sha256(path) != checksum:
        raise damaged(path)
    return path


def damaged(path: Path) -> IctalError:
    return IctalError(f"{path} is missing, damaged or was edited. Copy the run folder again, or rerun the study.")


def check_format(content: dict[str, Any], folder: Path) -> None:
    found = content.get("format")
    if not isinstance(found, int):
        raise IctalError(f"{folder} was not written by Ictal, or is damaged: it states no format.")
    if found > FORMAT:
        raise IctalError(f"{folder} has format {found}, newer than this Ictal's {FORMAT}. Upgrade Ictal to open it.")


def to_json(value: Any) -> str:
    """Strict JSON of dataclasses, tables, arrays and plain values; what is not a finite number becomes null."""
    return json.dumps(_plain(value), ensure_ascii=False, allow_nan=False, indent=1)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "columns"):
        value = value.to_dict("records")
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
