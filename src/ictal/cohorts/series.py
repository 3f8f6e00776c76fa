"""Features over time in place of a recording: a table with ``start`` in seconds, and columns of numbers."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ictal.cohorts import cells
from ictal.cohorts.columns import NO_FEATURES, measured_columns
from ictal.cohorts.tables import TABLES, UNNAMED, read_numbered, tidy
from ictal.eeg import Recording, Repair
from ictal.eeg.sources import InMemory, Source, hash_files, hash_values
from ictal.errors import IctalError, listed

BLOCK_VALUES = 2**21
_BLOCK_BYTES = 2**24  # of text
_CLOCK_ROWS = 30  # a column that rises through so many rows, and never falls, tells the time


@dataclass(frozen=True)
class Series(Recording):
    """Its columns are the ``ch_names``, and its rows the samples, at ``starts``. ``sfreq`` is rows per second.

    ``empty`` columns have no value in any row. Its values are ``counts`` if all are whole numbers.
    """

    waveforms: ClassVar[bool] = False
    starts: np.ndarray = field(default_factory=lambda: np.empty(0), repr=False, compare=False)
    empty: tuple[str, ...] = ()
    counts: bool = False

    @property
    def step_s(self) -> float:
        return round(1 / self.sfreq, 6)

    @cached_property
    def offsets(self) -> tuple[int, ...]:
        return (*self.starts.searchsorted(np.array(self.segments)[:, 0]).tolist(), len(self.starts))

    def spelled(self, names: Iterable[str]) -> Self:
        """With each column, or the part after its channel, in the letter case of the first of ``names`` like it."""
        known = {name.casefold(): name for name in reversed(list(names))}
        new = {}
        for name in self.ch_names:
            channel, mark, value = name.rpartition("__")
            new[name] = known.get(name.casefold(), channel + mark + known.get(value.casefold(), value))
        if len(set(new.values())) < len(new):  # here the case tells columns apart
            return self
        return replace(self, ch_names=tuple(new.values()), empty=tuple(new[name] for name in self.empty))

    def blocks(self, columns: Sequence[str]) -> Iterator[pd.DataFrame]:
        """These columns of all rows in turn, indexed by row."""
        place = {name: number for number, name in enumerate(self.ch_names)}
        size, rows = max(1, BLOCK_VALUES // len(self.ch_names)), [place[name] for name in columns]
        for first in range(0, len(self.starts), size):
            last = min(first + size, len(self.starts))
            yield pd.DataFrame(self.source.read(first, last, rows).T, range(first, last), list(columns))


class _Rows:
    """A table's numbers in order of time, in a temporary file that has no name and goes when this does."""

    def __init__(self, where: str, blocks: Iterable[pd.DataFrame], known: tuple[str, ...]) -> None:
        times, self.counts = list[pd.Series](), True
        with tempfile.TemporaryFile() as file:
            for block in (block for block in blocks if len(block)):
                if not times:
                    self.names, self.repairs = _columns(where, block, known)
                    filled = np.zeros(len(self.names), dtype=bool)
                values = _numbers(where, block[self.names])
                filled |= ~np.isnan(values).all(axis=0)
                self.counts &= not (values % 1 > 0).any()
                times.append(block[cells.find_column(block, "start")])
                file.write(values.tobytes())
            if not times:
                raise IctalError(f"{where} has no row below its header. A series has one for each step in time.")
            file.flush()
            self.values = np.memmap(file, np.float32, "r").reshape(-1, len(self.names))
        self.empty = tuple(name for name, any_value in zip(self.names, filled, strict=True) if not any_value)
        starts, self.began = _seconds(where, pd.concat(times))
        self.order = np.argsort(starts.to_numpy(), kind="stable")
        self.starts = starts.iloc[self.order]

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        return np.ascontiguousarray(self.values[self.order[first:last]][:, list(rows)].T, dtype=float)


@lru_cache(maxsize=1 + (os.cpu_count() or 1))
def _file_rows(path: Path, known: tuple[str, ...], _changed_ns: int) -> _Rows:
    return _Rows(str(path), _blocks(path), known)


@dataclass(frozen=True)
class _File:
    path: Path
    known: tuple[str, ...]

    def rows(self) -> _Rows:
        return _file_rows(self.path, self.known, self.path.stat().st_mtime_ns)

    def read(self, first: int, last: int, rows: Sequence[int]) -> np.ndarray:
        return self.rows().read(first, last, rows)

    def fingerprint(self) -> str:
        return hash_values(hash_files([self.path]), self.known)


def read_series(path: Path, known: Iterable[str] = ()) -> Series:
    """Columns that are ``known`` from the cohort's table describe the whole series, and are no features."""
    source = _File(path.absolute(), tuple(known))
    return _series(source.path, source.rows(), source)


def series_of(table: pd.DataFrame, path: Path, step_s: float | None = None) -> Series:
    """From a table in memory, indexed by row number."""
    rows = _Rows(str(path), [table], ())
    return _series(path, rows, InMemory(np.array(rows.values[rows.order].T)), step_s)


def is_series(path: Path) -> bool:
    """Whether a table begins as one series does, and not as a cohort or a table of labelled samples."""
    try:
        first = next(_blocks(path)) if path.suffix.lower() in TABLES else pd.DataFrame()
    except (IctalError, StopIteration):
        return False
    start, path_or_label = cells.find_column(first, "start"), cells.find_column(first, "path", "label")
    several = (first[name].nunique() > 1 for key in ("patient", "recording") if (name := cells.find_column(first, key)))
    return bool(start and not path_or_label and first[start].is_unique and not any(several))


def usual_step(steps: np.ndarray) -> float:
    """The median of the short steps between rows, since any number of the others may be gaps."""
    return round(float(np.median(steps[steps < 1.5 * np.quantile(steps, 0.1, method="lower")])), 6)


def _series(path: Path, rows: _Rows, source: Source, step_s: float | None = None) -> Series:
    starts = rows.starts.to_numpy()
    steps = np.diff(starts)
    if not (step_s or steps.any()):
        raise IctalError(f"{path} has rows at one time only, so its step is unknown. A series needs two or more.")
    step_s = step_s or usual_step(steps[steps > 0])
    if (close := np.flatnonzero(steps < step_s / 2)).size:
        first, second = rows.starts.index[close[0] : close[0] + 2]
        raise IctalError(
            f"{path}, rows {first} and {second}: they start at {starts[close[0]]:.10g} and {starts[close[0] + 1]:.10g} "
            f"s, and a row covers {step_s:g} s. Keep one row for each step, and one patient in each file."
        )
    gaps = np.flatnonzero(steps > 1.5 * step_s)
    segments = zip(starts[np.r_[0, gaps + 1]].tolist(), (starts[np.r_[gaps, -1]] + step_s).tolist(), strict=True)
    about: dict[str, Any] = {"repairs": rows.repairs, "starts": starts, "empty": rows.empty, "counts": rows.counts}
    return Series(path, 1 / step_s, tuple(rows.names), tuple(segments), source, rows.began, **about)


def _blocks(path: Path) -> Iterator[pd.DataFrame]:
    """The table in parts, indexed by row number. Small files, workbooks and UTF-16 text come whole."""
    try:
        if path.suffix.lower() == ".parquet":
            from pyarrow import parquet

            with parquet.ParquetFile(path) as file:
                done = 0
                for batch in file.iter_batches(max(1000, BLOCK_VALUES // len(file.schema)), use_threads=False):
                    block = tidy(batch.to_pandas(), str(path))
                    yield block.set_axis(block.index + done)
                    done += len(batch)
        elif path.suffix.lower() in (".csv", ".tsv") and path.stat().st_size > _BLOCK_BYTES:
            yield from _text_blocks(path)
        else:
            yield read_numbered(path)
    except IctalError:
        raise
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise IctalError(f"{path} cannot be read as a table ({type(error).__name__}). Save it again.") from None


def _text_blocks(path: Path) -> Iterator[pd.DataFrame]:
    """Each part goes through the one reader of tables, under the lines that stand above the file's first row."""
    with path.open("rb") as file, tempfile.TemporaryDirectory(prefix="ictal-") as folder:
        part, head, done = Path(folder, path.name), list[bytes](), 0
        while lines := file.readlines(-1 if b"\0" in file.peek(64)[:64] else _BLOCK_BYTES):
            part.write_bytes(b"".join(head + lines))
            try:
                block = read_numbered(part)
            except IctalError as error:
                raise IctalError(str(error).replace(str(part), f"{path}, counting from row {done + 1}")) from None
            yield block.set_axis(block.index + done - len(head))
            head, done = head or lines[: block.index[0] - 1], done + len(lines)


def _columns(where: str, block: pd.DataFrame, known: tuple[str, ...]) -> tuple[list[str], tuple[Repair, ...]]:
    """The features. A column of numbers with a slip in it is among them, so that the slip is reported."""
    if not (start := cells.find_column(block, "start")):
        raise IctalError(
            f"{where} has no `start` column; it has {listed(block.columns)}. A table in a recording's place holds "
            "features over time, with each row's start in seconds."
        )
    taken = set(map(cells.key, (*NO_FEATURES, *known)))
    free = [name for name in block if cells.key(name) not in taken]
    numeric = [name for name in measured_columns(block, free) if _is_numeric(block[name])]
    ordered = block.sort_values(start)[numeric].select_dtypes("number")
    rising = ordered.columns[(ordered.diff().iloc[1:] > 0).all() & (len(block) >= _CLOCK_ROWS)]
    clocks = [name for name in numeric if name in rising or name.startswith(UNNAMED)]
    if not (names := [name for name in numeric if name not in clocks]):
        raise IctalError(f"{where} has no column of measurements beside `start`. It has {listed(block.columns)}.")
    left_out = {"as times or row numbers": clocks, "as no measurements": sorted(set(free) - set(numeric))}
    return names, tuple(Repair("left_out", f"Left out {why}", tuple(own)) for why, own in left_out.items() if own)


def _is_numeric(values: pd.Series) -> bool:
    if values.dtype.kind in "biufM":
        return bool(values.dtype.kind != "M")
    return bool(pd.to_numeric(values.dropna().str.replace(",", "."), errors="coerce").notna().mean() > 0.8)


def _numbers(where: str, block: pd.DataFrame) -> np.ndarray:
    for name in block.select_dtypes(exclude=["number", "bool"]):
        texts = block[name].dropna()
        if len(texts):
            line = pd.to_numeric(texts.str.replace(",", "."), errors="coerce").isna().idxmax()
            raise IctalError(
                f"{where}, row {line}: `{name}` is {texts[line]!r}, where a number is expected. Correct it, or leave "
                "the cell empty."
            )
    with np.errstate(over="ignore"):
        values = block.to_numpy(np.float32, na_value=np.nan)
    return np.where(np.isinf(values), np.float32(np.nan), values)


def _seconds(where: str, column: pd.Series) -> tuple[pd.Series, datetime | None]:
    """Each row's start. Dates and times count from the first, which is returned too."""
    began = None
    if column.dtype.kind not in "iufM" and column.dropna()[:1].map(cells.plain).map(cells.is_date).any():
        column = cells.datetimes(column, where)
    if column.dtype.kind == "M":
        began, column = column.min().tz_localize(None), (column - column.min()).dt.total_seconds()
    seconds = cells.seconds(column, where)
    if (wrong := ~seconds.between(0, 1e10)).any():
        value = cells.as_text(column[line := wrong.idxmax()]) or "empty"
        raise IctalError(f"{where}, row {line}: the start is {value}. Give seconds from the recording's start.")
    return seconds, began
