"""Seizures from notes in a recording, and from the events files of BIDS, SzCORE and TUSZ."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

import pandas as pd

from ictal.cohorts import cells
from ictal.cohorts.cohort import Seizures
from ictal.cohorts.tables import read_numbered
from ictal.eeg import Annotation, Repair
from ictal.errors import IctalError, listed

SEIZURE_WORDS = (
    *("seizure", "seizures", "seiz", "sz", "szr", "ictal", "convulsion"),
    *("crisi", "crise", "crisis", "anfall", "aanval"),
)
_CLOSE_S = 120
LONGEST_S = 6 * 3600  # an end marker later than this belongs to some other seizure
_NEGATION = re.compile(
    r"\b(no|not|non(?! (convuls|motor|clinic|lateral|locali|lesion))|never|without|false|negative|"
    r"nessuna|senza|assenza di|sin|sans|pas|keine?|geen)\b"
)
_DENIED_AFTER = re.compile(r" (free|none|no|not (seen|confirmed)|ruled out|excluded)$| free\b")
_NOT_EPILEPTIC = re.compile(r"\b(pnes|psychogenic|psicogen[ae]|pseudo|non ?epile[pt]tic[ao]?|dissociative)\b")
_OTHER_TIME = re.compile(r"\b(pre|post|inter|peri|anti|before|after|since|history|prima|dopo)\b")
_ABOUT = re.compile(r" (detect|probab|precaution|medic|drug|threshold)")
_START = re.compile(r"\b(start|starts|started|onset|begin|begins|beginn|inizio|esordio|inicio|d[ée]but)\b")
_END = re.compile(r"\b(end|ends|ended|offset|stop|stops|stopped|fine|termine|fin|ende|einde)\b|\b(off|over)$")


@dataclass(frozen=True)
class Events:
    """What an events file says. ``reviewed`` is true if it marks background, as SzCORE and TUSZ files do."""

    seizures: Seizures
    duration_s: float | None = None
    start: datetime | None = None
    reviewed: bool = False


def _words(text: str) -> str:
    """'SzOnset_2' is 'sz onset 2'."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))).casefold()


@lru_cache(maxsize=4096)
def meaning(text: str, words: tuple[str, ...]) -> str | None:
    """What a note says of a seizure: "start", "end", "seizure", "none" (a denial), or None for nothing."""
    whole = _words(text)
    known = "|".join(re.escape(_words(word)) for word in words)
    pattern = re.compile(rf"\b(?:{known})(?=(?:start|onset|end|offset|stop)?\b)")
    if not (word := pattern.search(whole)):
        return None
    # A negation counts only ahead of the word, in its clause: "seizure with no movement" is a seizure.
    clauses = (pattern.split(_words(clause)) for clause in re.split(r"[,;:(]|[.-]\s", text))
    before, after = next((parts[0] for parts in clauses if len(parts) > 1), ""), whole[word.end() :]
    if _NEGATION.search(before) or _DENIED_AFTER.match(after) or _NOT_EPILEPTIC.search(whole):
        return "none"
    if _OTHER_TIME.search(before) or _ABOUT.match(after):
        return None
    rest = f"{whole[: word.start()]} {after}"
    return "start" if _START.search(rest) else "end" if _END.search(rest) else "seizure"


def seizures_in(
    annotations: Iterable[Annotation], words: Sequence[str] | None = None
) -> tuple[Seizures | None, list[Repair]]:
    """The seizures that notes mark, or None if no note speaks of one; and what had to be assumed."""
    known = tuple(words or SEIZURE_WORDS)
    found: list[tuple[float, float]] = []
    opened: list[tuple[float, float]] = []  # markers still waiting for their end
    orphans, spoken = [], False
    for onset, length, text in sorted(annotations):
        kind = meaning(text, known)
        spoken |= kind is not None
        if kind == "end" or (opened and _END.fullmatch(_words(text))):
            if opened and onset - opened[-1][0] <= LONGEST_S:
                # Onsets close together, such as the electrical and the clinical one, share an end.
                first = next(start for start, _ in opened if opened[-1][0] - start <= _CLOSE_S)
                found += [*opened, (first, onset)]
                opened.clear()
            elif not (found and onset <= found[-1][1] + _CLOSE_S):
                orphans.append(f"{onset:g}")
        elif kind in ("start", "seizure"):
            # Review software gives a mere marker a length of up to a second.
            (found if length > 1 else opened).append((onset, onset + length))
    seizures = united([*found, *opened])
    sentence = f"Ignored the end of a seizure whose start is not marked, at {listed(orphans)} s."
    repairs = [Repair("no_start", sentence)] if orphans else []
    return seizures if spoken and (seizures or not orphans) else None, repairs


def united(seizures: Iterable[tuple[float, float]]) -> Seizures:
    """In order, with those that overlap made one."""
    merged: list[tuple[float, float]] = []
    for start, end in sorted(seizures):
        if merged and (start < merged[-1][1] or start == merged[-1][0] or end == merged[-1][1]):
            merged[-1] = (merged[-1][0], max(merged[-1][1], float(end)))
        else:
            merged.append((float(start), float(end)))
    return tuple(merged)


def spans(table: pd.DataFrame, where: str) -> tuple[pd.Series, pd.Series]:
    """Each row's onset and duration in seconds, from ``onset`` with ``duration`` or ``end``."""

    def column(*names: str) -> pd.Series | None:
        spellings = [name + unit for name in names for unit in ("", "s", "(s)", "[s]", "sec", "seconds")]
        found = cells.find_column(table, *spellings)
        return cells.seconds(table[found], where) if found else None

    onset, duration = column("onset", "start_time"), column("duration")
    end = column("end", "offset", "stop_time") if duration is None else None
    if onset is None or (duration is None and end is None):
        raise IctalError(f"{where} needs the columns onset and duration, in seconds. It has {listed(table.columns)}.")
    duration = end - onset if duration is None else duration
    if (bad := (duration < 0) | (onset.abs() > 1e9) | (duration > 1e9) | (onset.isna() & (duration > 0))).any():
        line = bad.idxmax()
        raise IctalError(
            f"{where}, row {line}: the onset is {onset[line]:g} and the duration {duration[line]:g}. "
            "Give the seconds from the recording's start, and a duration of 0 or more."
        )
    return onset, duration


def read_events(path: str | os.PathLike[str], words: Sequence[str] | None = None, untyped: str = "sz") -> Events:
    """Read a BIDS or SzCORE ``events.tsv``, or a TUSZ ``.csv_bi``. Without a type column, rows are ``untyped``."""
    return events_in(read_numbered(path), str(path), words, untyped)


def events_in(table: pd.DataFrame, where: str, words: Sequence[str] | None = None, untyped: str = "sz") -> Events:
    """The events of one recording, from rows indexed by their numbers in the file ``where``."""
    onset, duration = spans(table, where)
    kind = cells.find_column(table, "eventType", "trial_type", "label", "type", "description", "value")
    texts = (table[kind].map(cells.as_text) if kind else pd.Series(untyped, table.index)).astype(str)
    if cells.key(kind) == "eventtype":  # SzCORE's subtypes all begin so, and are never markers
        texts = texts.mask(texts.str.lower().str.startswith("sz"), "sz")
    rows = zip(onset, duration.fillna(0), texts, strict=True)
    notes = [Annotation(*row) for row in rows if pd.notna(row[0])]
    seizures, _ = seizures_in(notes, (*(words or SEIZURE_WORDS), "sz", "seiz"))
    length, date = (cells.find_column(table, name) for name in ("recordingDuration", "dateTime"))
    lengths = cells.seconds(table[length], where).dropna().tolist() if length else []
    dates = cells.datetimes(table[date][:1], where).dropna().tolist() if date else []
    reviewed = bool(length) or any(cells.key(text) == "bckg" for text in texts)
    return Events(seizures or (), next(iter(lengths), None), next(iter(dates), None), reviewed)
