"""The sheets of a workbook, as grids of text cells."""

import io
import re
from bisect import bisect_right
from itertools import product
from pathlib import Path
from string import ascii_uppercase
from typing import Any
from zipfile import BadZipFile, ZipFile, is_zipfile
from zlib import error as ZlibError

from ictal.cohorts.cells import as_text
from ictal.cohorts.grids import Grid, check_size, grid_of
from ictal.errors import IctalError

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_FILLED = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,7})"[^<>]*(?<!/)>')
_ADDRESS = re.compile(rb'(?:(?<= r=")|(?<= ref=")|(?<=\d:))([A-Z]{1,3})(\d{1,7})(?=[":])(?=[^<>]*>)')
_XLS_SIZE = re.compile(rb"(?s)\x00\x02\x0e\x00..\x00\x00(..[\x00\x01]\x00).\x00(.[\x00\x01])\x00\x00")  # DIMENSIONS
_EMPTY_ODS_ROWS = re.compile(rb'(number-rows-repeated=")\d{4,}("[^<>]*>(?:\s*<[^<>]*/>)*\s*</table:table-row>)')


def sheets(path: Path) -> dict[int, Grid | None]:
    """The sheets that hold anything, by their number from 1. A hidden one is not read, and is None."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    merges = path.suffix.lower() != ".ods"
    found: dict[int, Grid | None] = {}
    try:
        content, lines = _packed(path) if is_zipfile(path) else (path.read_bytes(), [])
        for size in _XLS_SIZE.finditer(content) if content.startswith(b"\xd0\xcf") else ():
            check_size(path, int.from_bytes(size[1], "little") * int.from_bytes(size[2], "little"))
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
            for number, about in enumerate(book.sheets_metadata, 1):
                found[number] = None
                if about.visible == SheetVisibleEnum.Visible:
                    sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
                    found[number] = grid_of(path, _rows(sheet, merges, lines))
    except (CalamineError, BadZipFile, ZlibError, EOFError, RuntimeError, OverflowError) as error:
        raise IctalError(f"{path} cannot be read as a workbook ({error}). Save it again, without a password.") from None
    return {number: grid for number, grid in found.items() if not grid or grid.columns}


def _rows(sheet: Any, merges: bool, lines: list[int]) -> list[tuple[int, list[str]]]:
    """A cell merged down a column, such as a patient's id beside their files, counts in each of its rows."""
    if sheet.start is None:
        return []
    left_edge = sheet.start[1]
    rows = {n: list(map(as_text, row)) for n, row in enumerate(sheet.iter_rows()) if row.count("") < len(row)}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        if left == right and top in rows and 0 <= (column := left - left_edge) < sheet.width:
            for number in rows.keys() & range(top + 1, min(bottom, sheet.end[0]) + 1):
                rows[number][column] = rows[top][column]
    return [(lines[number] if number < len(lines) else number + 1, row) for number, row in rows.items()]


def _packed(path: Path) -> tuple[bytes, list[int]]:
    """The workbook without vast empty stretches, and the numbers that its rows had if they were moved.

    Calamine holds every cell between the first and the last filled one: 1.7 GiB for one stray space far below.
    """
    with ZipFile(path) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()) // 100)
        parts = {member.filename: archive.read(member) for member in archive.infolist()}
    filled = {name: _FILLED.findall(xml) for name, xml in parts.items() if "worksheets/" in name}
    names = ["".join(letters).encode() for size in (1, 2, 3) for letters in product(ascii_uppercase, repeat=size)]
    place = {name: number for number, name in enumerate(names)}
    rows = sorted({int(row) for found in filled.values() for _, row in found})
    columns = sorted({place[column] for found in filled.values() for column, _ in found})
    lines: list[int] = []
    if rows and rows[-1] * (columns[-1] + 1) > 10**5 + 2 * len(rows) * len(columns):

        def moved(address: re.Match[bytes]) -> bytes:
            column = max(bisect_right(columns, place[address[1]]) - 1, 0)
            return b"%b%d" % (names[column], max(bisect_right(rows, int(address[2])), 1))

        parts |= {name: _ADDRESS.sub(moved, parts[name]) for name in filled}
        lines = rows
    elif "content.xml" in parts:
        parts["content.xml"] = _EMPTY_ODS_ROWS.sub(rb"\g<1>100\2", parts["content.xml"])
    for found in filter(None, filled.values()):
        check_size(path, len({row for _, row in found}) * len({column for column, _ in found}))
    with ZipFile(content := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue(), lines
