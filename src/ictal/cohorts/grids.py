"""A text file as a grid of text cells, before anything is made of them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import dropwhile, islice, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ictal.cohorts.cells import key
from ictal.errors import IctalError

HEADERS = {"path", "patient", "label", "text", "onset", "duration", "participantid", "reading"}
TOP_ROWS = 40  # where titles end and the header is looked for
_ENCODINGS = ("utf-8", "utf-16le", "utf-16be", "windows-1252")
_PREAMBLE = re.compile(r"(?:(?:#(?: *\w+ *=[^\r\n]*)?|```\w*)\r?\n)+")  # TUSZ's comments, or a chat's code fence
MOST_COLUMNS = 20_000


class Grid(NamedTuple):
    """Columns of text, and the number that a spreadsheet shows beside each row."""

    columns: list[pa.Array]
    lines: np.ndarray
    separator: str = ""

    def top(self) -> list[tuple[str, ...]]:
        cells = (map(str.strip, column[: 2 * TOP_ROWS].to_pylist()) for column in self.columns)
        return list(zip(*cells, strict=True))


def read_text(path: Path) -> str:
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    guessed = text and (decoded.original_encoding not in _ENCODINGS or decoded.contains_replacement_characters)
    if guessed or "\0" in text:
        raise IctalError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    return text


def check_size(path: Path, cells: int) -> None:
    """Refuse a table that would take far more memory than its file's size suggests."""
    if cells > 3 * 10**6 + 2 * path.stat().st_size:
        raise IctalError(
            f"{path} spans millions of cells, nearly all empty or the same. Remove what lies outside the table, "
            "and save it as CSV."
        )


def text_grid(path: Path) -> Grid:
    from pyarrow import csv as arrow_csv

    text = read_text(path).rstrip("\x1a")
    if top := _PREAMBLE.match(text):
        text = "\n" * top[0].count("\n") + text[top.end() :].rstrip().removesuffix("```")
    separator = _separator(text[: 2**22])
    columns = [str(number) for number in range(len(next(iter(_reader(text[: 2**22], separator)), [])))]
    regular = 1 < len(columns) <= MOST_COLUMNS and text.count("\n") * len(columns) <= 2 * len(text)
    if regular and text.count('"') % 2 == 0 and f'{separator} "' not in text:
        # Arrow is ten times faster than the csv module, but takes only rows of equal length.
        with suppress(pa.ArrowInvalid):
            table = arrow_csv.read_csv(
                pa.py_buffer(text.encode()),
                arrow_csv.ReadOptions(use_threads=False, block_size=2**24, column_names=columns),
                arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
            )
            cells = [column.combine_chunks() for column in table.columns]
            return Grid(cells, np.arange(table.num_rows) + 1, separator)
    return grid_of(path, _rows(path, text, separator))._replace(separator=separator)


def grid_of(path: Path, rows: Iterable[tuple[int, list[str]]]) -> Grid:
    """Numbered rows of any lengths, without the rows and the last columns that hold nothing."""
    lines, kept = [], []
    for line, row in rows:
        while row and not row[-1].strip():
            row.pop()
        if row:
            lines.append(line)
            kept.append(row)
    width = max(map(len, kept), default=0)
    if width > MOST_COLUMNS:
        raise IctalError(f"{path} has {width:,} columns, and a table may have {MOST_COLUMNS:,}. Save it as Parquet.")
    check_size(path, width * len(kept))
    return Grid([pa.array(column, pa.string()) for column in zip_longest(*kept, fillvalue="")], np.array(lines))


def _reader(text: str, separator: str, strict: bool = False) -> Iterable[list[str]]:
    csv.field_size_limit(2**30)
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    line = 0
    try:
        for line, row in enumerate(_reader(text, separator, strict=text.count('"') % 2 == 1), 1):
            yield line, row
    except csv.Error:
        raise IctalError(
            f"{path}, row {line + 1}: a quotation mark opens a cell and none closes it. Remove or close it."
        ) from None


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
