"""From the notes of one recording, each with its reading, to its seizures and its doubtful time."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ictal.cohorts.cohort import Seizures
from ictal.cohorts.notes import Reading, words_of
from ictal.eeg import Repair
from ictal.errors import listed
from ictal.evaluation.spans import as_spans, touches, united, without

LONGEST_S = 6 * 3600  # an end later than this belongs to some other seizure
_USUAL_S = 600  # nearly every seizure is over by then, so remarks on one lie closer together
_CLOSE_S = 120  # the onsets of one seizure, such as the electrical and the clinical one, or its ends
_SAME_S = 10  # one moment, marked twice
_LAG_S, _AFTER_S = 60, 300  # the doubtful time around a mark that has no length
NOMINAL_S = 1  # review software gives a mere marker a length of up to a second
CERTAIN = (Reading.SEIZURE, Reading.START)
TIMELESS = (Reading.NONE, Reading.UNCLEAR, Reading.NOTHING)


class Mark(NamedTuple):
    start_s: float
    end_s: float
    reading: Reading
    text: str = ""


@dataclass(frozen=True)
class Labels:
    """``denied``: a note says that there is no seizure. ``unclear``: a note was not understood."""

    seizures: Seizures = ()
    doubtful: Seizures = ()
    denied: bool = False
    unclear: bool = False
    repairs: tuple[Repair, ...] = ()


def as_seizures(spans: ArrayLike) -> Seizures:
    return tuple((start, end) for start, end in united(spans).tolist())


def labels_of(marks: Iterable[Mark], nominal_s: float = NOMINAL_S) -> Labels:
    """Pair starts with ends. A note that lasts longer than ``nominal_s`` gives both itself."""
    marks, pairing = list(marks), _Pairing()
    timed = sorted(mark for mark in marks if mark.reading not in TIMELESS)
    hints = []
    for mark in timed:
        lasts = mark.end_s - mark.start_s > (nominal_s if mark.reading is not Reading.START else NOMINAL_S)
        if mark.reading in (Reading.END, Reading.MAYBE_END):
            pairing.close(mark)
        elif lasts and mark.reading in CERTAIN:
            pairing.add_whole(mark)
        elif lasts:
            pairing.doubtful.append(mark[:2])
        elif mark.reading in (Reading.DOUBTFUL, Reading.DETECTED):
            hints.append(mark.start_s)
        else:
            pairing.open(mark)
    pairing.leave_open(pairing.opened)
    seizures, moments = united(pairing.seizures), np.array(hints)[:, None]
    apart = moments[~touches(as_spans(moments + np.array([-1, 1])), seizures)]
    doubtful = united([*pairing.doubtful, *(apart + np.array([-_LAG_S, _AFTER_S]))])
    repairs = []
    if pairing.orphans:
        sentence = f"Ignored the end of a seizure whose start is not marked, at {listed(pairing.orphans)} s."
        repairs.append(Repair("no_start", sentence))
    if len(united(pairing.whole)) < len(pairing.whole):
        repairs.append(Repair("overlap", "Seizures that overlap or touch were counted as one."))
    readings = {mark.reading for mark in marks}
    unclear = Reading.UNCLEAR in readings or (Reading.MAYBE_END in readings and not pairing.seizures)
    rest = as_seizures(without(doubtful, seizures))
    return Labels(as_seizures(seizures), rest, Reading.NONE in readings, unclear, tuple(repairs))


class _Pairing:
    """Takes marks in order of time."""

    def __init__(self) -> None:
        self.seizures: list[tuple[float, float]] = []
        self.whole: list[tuple[float, float]] = []  # the seizures that one note gives
        self.doubtful: list[tuple[float, float]] = []
        self.orphans: list[str] = []
        self.opened: list[Mark] = []  # still waiting for an end
        self.last = Mark(-inf, -inf, Reading.END)  # the latest seizure, with the reading of what ended it

    def add_whole(self, mark: Mark) -> None:
        while self.opened and mark.start_s - self.opened[-1].start_s <= _SAME_S:
            self.opened.pop()
        self.whole.append(mark[:2])
        self._add(mark)

    def open(self, mark: Mark) -> None:
        since_s = mark.start_s - self.last.end_s
        if since_s < 0:
            return
        if since_s <= _LAG_S and mark.reading is Reading.SEIZURE and words_of(mark.text) != words_of(self.last.text):
            mark = mark._replace(reading=Reading.DOUBTFUL)  # an afterthought, such as "90 s seizure"
        self.opened.append(mark)

    def close(self, end: Mark) -> None:
        *earlier, chain = _chains(self.opened, _USUAL_S) or [[]]
        self.opened = []
        self.leave_open([mark for marks in earlier for mark in marks])
        named, waited_s = end.reading is Reading.END, end.start_s - chain[-1].start_s if chain else inf
        if any(mark.reading in CERTAIN for mark in chain):
            paired = waited_s <= (LONGEST_S if named else _USUAL_S)
        else:
            paired = named and waited_s <= _USUAL_S
        if paired:
            self._add(Mark(chain[0].start_s, end.start_s, end.reading, chain[0].text))
            return
        self.leave_open(chain)
        if waited_s <= LONGEST_S:
            self.doubtful.append((chain[0].start_s, end.start_s))
        elif end.start_s - self.last.end_s <= _CLOSE_S:
            if self.last.reading in (Reading.MAYBE_END, Reading.START):
                self._add(self.last._replace(end_s=end.start_s, reading=end.reading))
            elif end.start_s > self.last.end_s:
                self.doubtful.append((self.last.end_s, end.start_s))
        elif named:
            self.orphans.append(f"{end.start_s:g}")
            self.doubtful.append((end.start_s - _USUAL_S, end.start_s + _SAME_S))

    def leave_open(self, marks: list[Mark]) -> None:
        """A seizure without an end keeps its onset, and the time after it is doubtful."""
        for chain in _chains(marks, _CLOSE_S):
            if any(mark.reading in CERTAIN for mark in chain):
                self.seizures.append(chain[0][:2])
            self.doubtful.append((chain[0].start_s, chain[-1].start_s + _AFTER_S))

    def _add(self, seizure: Mark) -> None:
        self.seizures.append(seizure[:2])
        if seizure.end_s >= self.last.end_s:
            self.last = seizure


def _chains(marks: list[Mark], remarks_s: float) -> list[list[Mark]]:
    """The marks of each seizure: its onset, then other onsets and remarks. The same words again are a new one."""
    chains: list[list[Mark]] = []
    for mark in marks:
        joins = False
        if chains and (chain := chains[-1])[0].reading is not Reading.DOUBTFUL:
            reach_s = remarks_s if mark.reading is Reading.SEIZURE else _CLOSE_S
            again = words_of(mark.text) == words_of(chain[0].text)
            joins = mark.start_s - chain[-1].start_s <= (_SAME_S if again else reach_s)
        if joins:
            chains[-1].append(mark)
        else:
            chains.append([mark])
    return chains
