"""Plain text for a terminal."""

from collections.abc import Iterable, Sequence
from typing import Any


def printable(lines: Iterable[str]) -> str:
    """The lines, without control characters: names come from users' files, and must not steer the terminal."""
    return "\n".join("".join(letter if letter.isprintable() else " " for letter in line) for line in lines)


def finding_line(finding: Any) -> str:
    return printable([f"{'Caution' if finding.serious else 'Note'}: {finding.message}"])


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table's lines, with the first column flush left and the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
