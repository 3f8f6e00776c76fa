"""A text file or a workbook as a grid of text cells, before anything is made of them."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import dropwhile, islice, zip_longest
from pathlib import Path
from typing import Any

import pyarrow as pa

from ictal.cohorts.cells import as_text, key
from ictal.errors import IctalError

HEADERS = {"path", "patient", "label", "text", "onset", "duration", "participantid"}
TOP_ROWS = 40  # where titles end and the header is looked for
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "windows-1252")
Grid = list[pa.Array]  # columns; cell i is the file's row i + 1


def read_text(path: Path) -> str:
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    guessed = text and (decoded.original_encoding not in _ENCODINGS or decoded.contains_replacement_characters)
    if guessed or "\0" in text:
        raise IctalError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    return text


def text_grid(path: Path) -> tuple[Grid, str]:
    """The cells and the separator between them."""
    from pyarrow import csv as arrow_csv

    text = read_text(path).rstrip("\x1a")
    separator = _separator(text[: 2**22])
    columns = [str(number) for number in range(len(next(iter(_reader(text[: 2**22], separator)), [])))]
    if columns and text.count('"') % 2 == 0 and f'{separator} "' not in text:
        # Arrow is ten times faster than the csv module, but takes only rows of equal length.
        with suppress(pa.ArrowInvalid):
            table = arrow_csv.read_csv(
                pa.py_buffer(text.encode()),
                arrow_csv.ReadOptions(use_threads=False, block_size=2**24, column_names=columns),
                arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
            )
            return [column.combine_chunks() for column in table.columns], separator
    return _grid(_rows(path, text, separator)), separator


def sheets(path: Path) -> list[Grid]:
    """The visible sheets of a workbook that hold anything."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            merges = path.suffix.lower() != ".ods"
            found = [_cells(book.get_sheet_by_name(name, load_merged_cells=merges), merges) for name in shown]
    except CalamineError as error:
        raise IctalError(f"{path} cannot be read as a workbook ({error}). Save it again, without a password.") from None
    return [_grid(rows) for rows in found if rows]


def _cells(sheet: Any, merges: bool) -> list[list[str]]:
    """A cell merged down a column, such as a patient's id beside their files, counts in each of its rows."""
    rows = [list(map(as_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1] if left == right and rows and left < len(rows[0]) else ():
            row[left] = rows[top][left]
    return rows


def _grid(rows: Sequence[Sequence[str]]) -> Grid:
    return [pa.array(column, pa.string()) for column in zip_longest(*rows, fillvalue="")]


def _reader(text: str, separator: str, strict: bool = False) -> Iterable[list[str]]:
    csv.field_size_limit(2**30)
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(path: Path, text: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    try:
        rows.extend(_reader(text, separator, strict=text.count('"') % 2 == 1))
    except csv.Error:
        raise IctalError(
            f"{path}, row {len(rows) + 1}: a quotation mark opens a cell and none closes it. Remove or close it."
        ) from None
    return rows


def _separator(text: str) -> str:
    """The separator that splits the most rows into the same number of cells."""
    scores = {}
    for mark in "\t;,|":
        rows = list(islice(filter(None, _reader(text, mark)), 2 * TOP_ROWS))
        table = list(dropwhile(lambda row: len(row) < 2, rows))  # below any title
        widths = Counter(len(row) for row in table if len(row) > 1)
        titled = widths.total() >= max(2, 0.8 * len(table)) and key(rows[0][0]) not in HEADERS
        if table and (len(table) == len(rows) or titled):
            scores[mark] = widths.total() + max(widths.values())
    return max(scores, key=scores.__getitem__, default="\x1f")  # by default, a single column
