"""Tables of events: the user's list of seizures, and the events files of BIDS, SzCORE and TUSZ."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ictal.cohorts import cells
from ictal.cohorts.marks import CERTAIN, NOMINAL_S, TIMELESS, Labels, Mark, labels_of
from ictal.cohorts.notes import Reading, Vocabulary
from ictal.cohorts.tables import read_numbered
from ictal.cohorts.times import Clock, spans, time_columns
from ictal.errors import IctalError

BACKGROUND = "bckg"
_TYPE = re.compile(r"(?!file|record|epilepsy|mri).*type|label|event|kind|value|annotation|class|category|certainty")
_NO_TYPE = re.compile(r"path|file|patient|channel|electrode|montage|date|recording|model|source")
_REMARKS = re.compile(r"comment|note|remark|semiolog|symptom")  # in a list, they describe the seizure
_FLAG_COLUMN = re.compile(r"label|(is)?(seizure|sz|ictal)\??")
_FLAGS = dict.fromkeys(("1", "yes", "true"), "seizure") | dict.fromkeys(("0", "no", "false"), BACKGROUND)
_PLAIN = ("seizure", "sz", "seiz")
_ORDER = (*CERTAIN, Reading.END, Reading.MAYBE_START, Reading.MAYBE_END, Reading.DOUBTFUL, Reading.DETECTED)
_AGAINST = (Reading.DOUBTFUL, Reading.DETECTED, Reading.NONE)
Types = dict[int, tuple[str, Reading]]  # each row's text and its reading, by row number


@dataclass(frozen=True)
class Events:
    """What an events file says. ``reviewed`` is true if it marks background, as SzCORE and TUSZ files do."""

    labels: Labels
    start: pd.Timestamp | None
    reviewed: bool


def read_events(path: Path, vocabulary: Vocabulary, clock: Clock) -> Events:
    """Read one recording's ``events.tsv``, ``.csv_bi`` or ``.csv``."""
    table = read_numbered(path)
    types, start = row_types(table, vocabulary), stated_start(table)
    reviewed = path.suffix == ".csv_bi" or bool(cells.find_column(table, "recordingDuration"))
    reviewed |= any(cells.key(text) == BACKGROUND for text, _ in types.values())
    clocks = dict.fromkeys(table.index, clock._replace(start=clock.start or start))
    marks = marks_in(table, str(path), types, clocks)
    return Events(labels_of(marks.values(), 0 if reviewed else NOMINAL_S), start, reviewed)


def stated_start(table: pd.DataFrame) -> pd.Timestamp | None:
    """SzCORE's ``dateTime``. The events do not depend on it, so one that cannot be read is unknown."""
    if name := cells.find_column(table, "dateTime"):
        with suppress(IctalError):
            return next(iter(cells.datetimes(table[name][:1], "").dropna()), None)
    return None


def marks_in(table: pd.DataFrame, where: str, types: Types, clocks: Mapping[int, Clock]) -> dict[int, Mark]:
    """A mark for each row. Only the times that matter are read."""
    times = spans(table.loc[[line for line, (_, reading) in types.items() if reading not in TIMELESS]], where, clocks)
    marks = {}
    for line, (text, reading) in types.items():
        if line not in times and text and reading in CERTAIN:
            raise IctalError(f"{where}, row {line}: the seizure has no onset. Give one, or remove the row.")
        placed = line in times or reading in TIMELESS
        marks[line] = Mark(*times.get(line, (0, 0)), reading if placed else Reading.UNCLEAR, text)
    return marks


def row_types(table: pd.DataFrame, vocabulary: Vocabulary, listed: bool = False, untyped: bool = False) -> Types:
    """What each row is, by the columns that give its type, whatever their names and places.

    In a table that is ``listed`` as seizures, a row is one unless its type says otherwise. With ``untyped``, so is
    each row of a table without types.
    """
    if vocabulary.words:  # the formats' own codes
        vocabulary = replace(vocabulary, words=(*vocabulary.words, "sz", "seiz"))
    columns = _type_columns(table, vocabulary, listed)
    if not (columns or listed or untyped):  # so that the texts are shown, and can be given a reading
        names = table.select_dtypes(exclude="number").columns.difference(time_columns(table), sort=False)
        columns = [_texts(table[name]) for name in names[:1] if not _NO_TYPE.search(cells.key(name))]
    if not columns:
        return dict.fromkeys(table.index, ("", Reading.SEIZURE if listed or untyped else Reading.UNCLEAR))
    rows = list(zip(*columns, strict=True))
    known = {texts: _row_type(texts, vocabulary, listed) for texts in set(rows)}
    if listed:
        # Where the column only tells one kind of seizure from another, a kind that Ictal does not know is a seizure.
        sorts = any(own in (Reading.NONE, Reading.NOTHING) or cells.key(text) in _PLAIN for text, own in known.values())
        unknown = Reading.DOUBTFUL if sorts else Reading.SEIZURE
        known |= {texts: (text, unknown) for texts, (text, reading) in known.items() if reading is Reading.UNCLEAR}
    types = {line: known[texts] for line, texts in zip(table.index, rows, strict=True)}
    vocabulary.seen.update(types.values())
    return types


def _row_type(texts: tuple[str, ...], vocabulary: Vocabulary, listed: bool) -> tuple[str, Reading]:
    """The cell that says most decides. A seizure that another cell doubts or denies is doubtful."""
    read = [(text, vocabulary.read(text, listed)) for text in texts if text]
    if not read:
        return "", Reading.SEIZURE if listed else Reading.UNCLEAR
    order = (*_ORDER, Reading.NONE, Reading.NOTHING, Reading.UNCLEAR)
    text, reading = min(read, key=lambda one: order.index(one[1]))
    if reading in CERTAIN:
        for other, own in read:
            against = vocabulary.read(other, True) in _AGAINST and other != text
            if against or cells.key(other) == BACKGROUND or (listed and own is Reading.NOTHING):
                return f"{text} | {other}", Reading.DOUBTFUL
    return text, reading


def _type_columns(table: pd.DataFrame, vocabulary: Vocabulary, listed: bool) -> list[list[str]]:
    """The cells of the columns that are named like a type, or that speak of seizures or of background."""
    columns = []
    for name in table.columns.difference(time_columns(table), sort=False):
        key, texts = cells.key(name), _texts(table[name])
        distinct = set(texts) - {""}
        if _FLAG_COLUMN.fullmatch(key) and set(map(cells.key, distinct)) <= set(_FLAGS):
            columns.append([_FLAGS.get(cells.key(text), "") for text in texts])
        elif key == "eventtype":  # SzCORE's subtypes all begin so, and are never markers
            columns.append([re.sub(r"^sz[_-](foc|gen|uo|umu|unk)[\w-]*$", "sz", text) for text in texts])
        elif _TYPE.fullmatch(key) or (not _NO_TYPE.search(key) and _gives_types(key, distinct, vocabulary, listed)):
            columns.append(texts)
    return columns


def _texts(column: pd.Series) -> list[str]:
    return list(map(cells.as_text, column.tolist()))


def _gives_types(name: str, texts: set[str], vocabulary: Vocabulary, listed: bool) -> bool:
    if listed and (_REMARKS.search(name) or any(len(text.split()) > 4 for text in texts)):
        return False
    telling = (*CERTAIN, Reading.NONE) if listed else (*_ORDER, Reading.NONE)
    return any(
        text.lower().startswith((BACKGROUND, "artifact", "artefa")) or vocabulary.read(text) in telling
        for text in texts
        if any(map(str.isalpha, text))
    )
