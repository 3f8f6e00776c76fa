"""The one reader and the one writer of users' tables: CSV, TSV, workbooks and Parquet."""

import os
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ictal.cohorts import cells, grids
from ictal.cohorts.workbooks import WORKBOOKS, sheets
from ictal.errors import IctalError, listed
from ictal.files import replacing
from ictal.findings import Finding

TABLES = (".csv", ".tsv", *WORKBOOKS, ".parquet")
MOST_BYTES = 2 * 10**9
WRITABLE = (".csv", ".tsv", ".parquet")
UNNAMED = "Unnamed: "
_IDS = ("path", "patient")
EVERY = ("*",)  # as ``text``: no column is made numbers
_NUMBER = re.compile(r"[-−+]?[.,]?\d|[-–—]$")
_NO_UNIT = re.compile(r"(?i)[(\[].*[)\]]|[-–—]|id|text")  # over a column of text
_UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|[-–—%]|years?|yrs?|months?|days?|h|hours?|min(utes)?|m?s|sec(ond)?s?|(hh?:)?mm?:ss|hh:mm|"
    r"[yd]+[-/.]m+[-/.][yd]+.*|[uµμm]v([²2]|\^2)?(/hz)?|hz|db|[kmµ]?g(/\w+)?|[cm]m|a\.u\.|count|units?"
)
_TOTAL = re.compile(
    r"(?i)(grand |sub-?)?(total\w{0,2}|totaal|totaux|sum|summe|somma|suma|gesamt\w*|mean|average|median|sd|media|"
    r"moyenne|mittelwert|gemiddelde)\b[\W\dn]*"
)
_FORMULA = r"^(\s*[=+@-]|[\t\r])"


def read_table(path: str | os.PathLike[str], text: Iterable[str] = ()) -> pd.DataFrame:
    """A table as people save it. Columns are numbers where all their cells are, else text.

    Titles above the header, empty rows and stray spaces are passed over. Columns named in ``text``, like
    ``path`` and ``patient``, are never made numbers.
    """
    return read_numbered(path, text).reset_index(drop=True)


def read_numbered(path: str | os.PathLike[str], text: Iterable[str] = ()) -> pd.DataFrame:
    """Like ``read_table``, indexed by the number that a spreadsheet shows beside each row."""
    return read_noted(path, text, whole=True)[0]


def read_noted(
    path: str | os.PathLike[str], text: Iterable[str] = (), whole: bool = False
) -> tuple[pd.DataFrame, list[Finding]]:
    """``read_numbered``'s table, and what was passed over. With ``whole``, a second sheet like it is an error."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise IctalError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check the path.")
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise IctalError(f"{path} holds {size / 1e9:.1f} GB, and a table may hold 2. Keep fewer rows or columns.")
        if path.suffix.lower() == ".parquet":
            return _from_parquet(path, text), []
        if path.suffix.lower() in WORKBOOKS:
            return _from_workbook(path, text, whole)
        return _frame(path, grids.text_grid(path), text)
    except (OSError, pa.ArrowException) as error:
        raise IctalError(f"{path} cannot be read as a table ({error}). Save it again.") from None


def _from_parquet(path: Path, text: Iterable[str]) -> pd.DataFrame:
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(path)
        grids.check_size(path, about.num_rows * (about.num_columns + 10) // 2)
        frame = pd.read_parquet(path, use_threads=False)
        return tidy(frame, str(path), frame.columns if text is EVERY else text)
    except IctalError:
        raise
    except (ValueError, LookupError, TypeError) as error:  # from damaged text, or pandas' own notes in the file
        raise OSError(type(error).__name__) from None


def _from_workbook(path: Path, text: Iterable[str], whole: bool) -> tuple[pd.DataFrame, list[Finding]]:
    """The first sheet with our own column names, else the first with anything."""
    every = sheets(path)
    if not (found := {number: grid for number, grid in every.items() if grid}):
        raise IctalError(f"{path} is empty. Save the table again, with a header row.")
    tops = {number: grid.top() for number, grid in found.items()}
    first = next(chain((number for number, top in tops.items() if any(map(_is_known_header, top))), found))
    headers = {number: set(map(cells.key, filter(None, top[_header_row(top)]))) for number, top in tops.items()}
    others = [number for number in found if number != first]
    alike = [
        n for n in others if 2 * len(headers[n] & headers[first]) > len(headers[first]) and len(found[n].lines) > 1
    ]
    table, findings = _frame(path, found[first], text)
    if alike:
        remedy = "Put all the rows on one sheet, and hide or remove the others."
        message = f"sheet {listed(alike)} has the columns of sheet {first}, and only one sheet is read. {remedy}"
        if whole:
            raise IctalError(f"{path}: {message}")
        findings.append(Finding("excluded", f"{path.name}: {message}", serious=True))
    if rest := [number for number in every if number != first and number not in alike]:
        findings.append(Finding("excluded", f"{path.name}: read sheet {first}, and passed over sheet {listed(rest)}."))
    return table, findings


def tidy(frame: pd.DataFrame, where: str, text: Iterable[str] = ()) -> pd.DataFrame:
    """Treat a frame that is already typed as a file would be treated. Its rows are numbered from 1."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    frame = frame.set_axis(range(1, len(frame) + 1)).set_axis(_names(where, list(frame.columns)), axis=1)
    ids = set(map(cells.key, (*_IDS, *text)))
    for name, kind in frame.dtypes.items():
        if cells.key(name) in ids or kind.kind not in "iufM":
            written = pa.array([cells.as_text(value).strip() for value in frame[name].tolist()], pa.string())
            frame[name] = cells.typed(written, text=cells.key(name) in ids).to_pandas().set_axis(frame.index)
    return frame.dropna(how="all")


def _is_known_header(row: Sequence[str]) -> bool:
    return (
        len(grids.HEADERS.intersection(cells.key(cell) for cell in row if len(cell) < 30 and cell[-1:].isalpha())) > 1
    )


def _header_row(top: list[tuple[str, ...]]) -> int:
    """The first row with our own column names, else the first that is as full as the rows below it."""
    filled = [sum(map(bool, row)) for row in top]
    candidates = [number for number, count in enumerate(filled[: grids.TOP_ROWS]) if count]
    for number in candidates:
        if _is_known_header(top[number]):
            return number
    for number in candidates:
        below = [count for count in filled[number + 1 :] if count] or [0]
        named = grids.HEADERS.intersection(map(cells.key, top[number]))
        corner = filled[number] > 1 and not top[number][0]  # above a column of row names
        if named or filled[number] + corner >= max(median_low(below), min(2, max(below))):
            return number
    return candidates[0]


def _frame(path: Path, grid: grids.Grid, text: Iterable[str]) -> tuple[pd.DataFrame, list[Finding]]:
    where, top, separator = str(path), grid.top(), grid.separator
    if not any(map(any, top[: grids.TOP_ROWS])):
        raise IctalError(f"{where} is empty. Save the table again, with a header row.")
    first = _header_row(top)
    columns = [pc.utf8_trim_whitespace(column[first + 1 :]) for column in grid.columns]
    filled = np.array([pc.binary_length(column).to_numpy() > 0 for column in columns])
    wanted, repeated = filled.any(axis=0), np.ones(filled.shape[1], bool)
    for column, name in zip(columns[:4], top[first], strict=False):
        repeated &= pc.equal(column, name).to_numpy(zero_copy_only=False)
    wanted &= ~repeated | (len(columns) < 2)  # the header again, where two tables were pasted together
    asides = _asides(top[first], columns, filled, np.flatnonzero(wanted))
    wanted[list(asides)] = False
    numbers = grid.lines[first + 1 :]
    lines = numbers[wanted]
    last = max(number for number, name in enumerate(top[first]) if name)
    if separator and (beyond := filled[last + 1 :, wanted].any(axis=0)).any():
        raise IctalError(
            f"{where}, row {lines[beyond][0]}: there are more cells than the header has names. "
            f"Name the last column, or put quotation marks around text that holds {separator!r}."
        )
    used = [number for number, name in enumerate(top[first]) if name or filled[number].any()]
    names = _names(where, _live(pa.array([top[first][number] for number in used])).to_pylist())
    columns = [columns[number] if wanted.all() else columns[number].filter(wanted) for number in used]
    decimal = cells.decimal_mark(pa.array([cell for row in top[first + 1 :] for cell in row[:64]], pa.string()))
    ids = set(map(cells.key, (*_IDS, *text)))
    typed = [
        _typed(where, name, column, decimal if separator else None, separator, cells.key(name) in ids or text is EVERY)
        for name, column in zip(names, columns, strict=True)
    ]
    findings = [
        Finding("excluded", f"{path.name}: passed over row {numbers[n]}, of {kind}.") for n, kind in asides.items()
    ]
    return pa.table(typed, names).to_pandas(use_threads=False).set_axis(lines), findings


def _asides(header: Sequence[str], columns: list[pa.Array], filled: np.ndarray, rows: np.ndarray) -> dict[int, str]:
    """Which of ``rows`` hold no sample: units right below the header, and totals at the end."""

    def row(number: int) -> list[str]:
        return [columns[place][number].as_py() for place in np.flatnonzero(filled[:, number])]

    found = {}
    if len(rows) > 1:
        under = [columns[place][rows[1]].as_py() for place in np.flatnonzero(filled[:, rows[0]])]
        pairs = list(zip(row(rows[0]), map(_NUMBER.match, under), strict=True))
        if any(number for _, number in pairs) and all(
            (_UNIT if number else _NO_UNIT).fullmatch(cell) for cell, number in pairs
        ):
            found[rows[0]] = "units"
    for number in rows[:0:-1][:6]:
        name, *values = row(number)
        place = int(filled[:, number].argmax())
        once = pc.sum(pc.equal(columns[place], name)).as_py() == 1 and cells.key(header[place]) != "label"
        if not (_TOTAL.fullmatch(name) and once and values and all(map(_NUMBER.match, values))):
            break
        found[number] = "totals"
    return found


def _typed(where: str, name: str, column: pa.Array, decimal: str | None, separator: str, text: bool) -> pa.Array:
    if not text and separator != "," and (decimal == "," or (separator == ";" and not decimal)):
        grouped = pc.match_substring_regex(column, r"^-?([1-9]\d?\d?(\.\d\d\d)+|\d{0,3})$")
        if pc.all(grouped).as_py() and len(dotted := column.filter(pc.match_substring(column, "."))):
            if not decimal:
                raise IctalError(
                    f"{where}: in {name}, the point of {dotted[0].as_py()!r} could mark decimals or thousands. Write "
                    "thousands without a point, or decimals with a comma."
                )
            column = pc.replace_substring(column, ".", "")  # beside decimal commas, 1.250 is a thousand and a quarter
    return cells.typed(_live(column), decimal or ("," if separator == ";" else None), text)


def _live(column: pa.Array) -> pa.Array:
    """Without the apostrophe that ``write_table`` puts before what looks like a formula."""
    marked = pc.any(pc.starts_with(column, "'")).as_py()
    return pc.replace_substring_regex(column, "^'" + _FORMULA[1:], r"\1") if marked else column


def _names(where: str, header: list[Any]) -> list[str]:
    names = [" ".join(cells.as_text(name).split()) or f"{UNNAMED}{number}" for number, name in enumerate(header)]
    seen: set[str] = set()
    for name in names:
        same = cells.key(name) if cells.key(name) in grids.HEADERS else name
        if same in seen:
            raise IctalError(f"{where} has two columns called {name!r}. Rename or remove one.")
        seen.add(same)
    return names


def write_table(frames: pd.DataFrame | Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write CSV, TSV or Parquet, by suffix, a frame at a time. The file appears whole or not at all.

    In CSV and TSV, text that a spreadsheet would run as a formula is led by an apostrophe.
    """
    path = Path(path).expanduser()
    if (suffix := path.suffix.lower()) not in WRITABLE:
        raise IctalError(f"Ictal cannot write {path}. End the name with one of {listed(WRITABLE)}.")
    tables = map(_arrow, [frames] if isinstance(frames, pd.DataFrame) else frames)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch, scratch.open("wb") as file:
            if suffix == ".parquet":
                _write_parquet(tables, file)
            else:
                _write_text(tables, file, "\t" if suffix == ".tsv" else ",")
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError) as error:
        raise IctalError(
            f"{path} cannot be written ({error.strerror or error}). Close it if it is open, or choose another place."
        ) from None


def _arrow(frame: pd.DataFrame) -> pa.Table:
    def column(values: pd.Series) -> pa.Array:
        if values.dtype.kind != "O":
            return pa.array(values, from_pandas=True)
        try:
            array = pa.array(values, from_pandas=True)
        except (pa.ArrowInvalid, pa.ArrowTypeError):  # of mixed types
            array = pa.array([cells.as_text(value) or None for value in values], pa.string())
        array = array.cast(array.type.value_type) if pa.types.is_dictionary(array.type) else array
        return array.cast(pa.string()) if array.type in (pa.null(), pa.large_string()) else array

    if (floats := frame.dtypes.map(lambda kind: isinstance(kind, np.dtype) and kind.kind == "f")).sum() > 50:
        floats &= frame.dtypes == frame.dtypes[floats].iloc[-1]
    else:
        floats[:] = False
    # Taking thousands of columns from pandas one by one costs more than writing them.
    block = iter(np.ascontiguousarray(frame.loc[:, floats.to_numpy(bool)].to_numpy().T))
    arrays = [
        pa.array(next(block), from_pandas=True) if plain else column(frame.iloc[:, number])
        for number, plain in enumerate(floats)
    ]
    return pa.table(arrays, [str(name) for name in frame.columns])


def _write_parquet(tables: Iterable[pa.Table], file: Any) -> None:
    from pyarrow import parquet

    first = next(tables := iter(tables), pa.table({}))
    texts = [field.name for field in first.schema if pa.types.is_string(field.type)]
    with parquet.ParquetWriter(file, first.schema, use_dictionary=texts, write_statistics=False) as writer:
        group: list[pa.Table] = []
        for table in chain([first], tables):
            group.append(table if table.schema == first.schema else table.cast(first.schema))
            if sum(part.num_rows for part in group) * first.num_columns > 2**22:  # small groups read slowly
                writer.write_table(pa.concat_tables(group))
                group.clear()
        if group:
            writer.write_table(pa.concat_tables(group))


def _write_text(tables: Iterable[pa.Table], file: Any, separator: str) -> None:
    from pyarrow import csv

    def write(table: pa.Table) -> None:
        texts = {n: _inert(table[n]) for n, kind in enumerate(table.schema.types) if pa.types.is_string(kind)}
        # Arrow quotes all text or none, and programs that read TSV often know no quoting.
        quoted = any(pc.any(pc.match_substring_regex(text, f'[{separator}"\r\n]')).as_py() for text in texts.values())
        style = "needed" if quoted or table.num_columns == 1 else "none"
        safe = pa.table([texts.get(n, column) for n, column in enumerate(table.columns)], table.column_names)
        csv.write_csv(safe, file, csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=style))

    for number, table in enumerate(tables):
        if number == 0:
            write(pa.table([[name] for name in table.column_names], table.column_names))
        write(table)


def _inert(text: pa.ChunkedArray) -> pa.ChunkedArray:
    number = pc.match_substring_regex(text, r"^[+-]?\d+(\.\d+)?$")
    return pc.if_else(number, text, pc.replace_substring_regex(text, _FORMULA, r"'\1"))
