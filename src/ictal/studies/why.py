"""Why a model of EEG gave an answer, in bands and channels. One analysis serves every task and every model.

The band powers that stand out most against the training cohort's other class are the suspects. Each is brought to that
class's median in an excerpt of the signal, and the model is asked again. Those that weaken its answer are the reasons.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from ictal import eeg
from ictal.cohorts import Cohort
from ictal.decisions.events import Events
from ictal.eeg import montages
from ictal.eeg.quality import FLAT_UV
from ictal.eeg.sources import InMemory
from ictal.eeg.traces import side_of
from ictal.evaluation.deciding import decide
from ictal.evaluation.fitting import Fitted
from ictal.evaluation.samples import Samples
from ictal.inputs.base import EegInput, recordings_of
from ictal.inputs.signals import PreparedSignals
from ictal.inputs.timelines import PooledWindows
from ictal.inputs.windows import WINDOW_S, WindowFeatures
from ictal.nodes import Part
from ictal.parallel import parallel_map
from ictal.progress import watching

# The bands and the centiles are part of the saved model's format.
BANDS_HZ = {"delta": (1, 4), "theta": (4, 8), "alpha": (8, 13), "beta": (13, 30), "gamma": (30, 45)}
CENTILES = np.array([1, 3, 5, 10, 25, 50, 75, 90, 95, 97, 99])
NO_REASON = "no single band accounts for it"
_FEWEST, _MOST = 5, 200  # training samples of a class
_WINDOWS = 12  # that stand for a recording or an event
_SUSPECTS, _NAMED = 3, 3
_REACH_S, _BASELINE_S = 20, 90  # of the excerpt, on either side of its most typical window
_LEAST_EFFECT = 0.1  # in log-odds
_STRETCHES, _APART_S = 20, 60  # explained in each recording's table, and the pause that parts two


class ClassPowers(Part):
    """Each class's ``CENTILES`` of log power, shaped (classes, centiles, bands, channels). It holds no sample.

    A centile is NaN where the class had too few samples to tell it. ``noun`` is what a sample is called.
    """

    kind = "class_powers"
    noun: str
    centiles: np.ndarray

    @classmethod
    def of(cls, training: Samples, input: EegInput, cohort: Cohort, noun: str) -> Self:
        recordings, channels = recordings_of(cohort), input.preparation.channels
        centiles = np.full((len(training.classes), len(CENTILES), len(BANDS_HZ), len(channels)), np.nan, np.float32)

        def measure(sample: dict[str, Any]) -> np.ndarray | None:
            recording = recordings[sample["row"]]
            if _preparation(input, recording).channels != channels:
                return None
            return np.median(_log_powers(input, recording, starts_of(sample, input, recording)), axis=0)

        for number in range(len(training.classes)):
            chosen = training.info.iloc[_evenly(np.flatnonzero(training.y == number), _MOST)]
            powers = [one for one in parallel_map(measure, chosen.to_dict("records")) if one is not None]
            if len(powers) >= _FEWEST:
                told = np.minimum(CENTILES, 100 - CENTILES) * (len(powers) + 1) >= 100
                centiles[number, told] = np.percentile(powers, CENTILES[told], axis=0, method="weibull")
        return cls(noun=noun, centiles=centiles)


class Question(NamedTuple):
    """Why the class ``answer`` and not ``other``, for the windows at ``starts`` in the cohort's recording ``row``?"""

    row: int
    starts: np.ndarray
    answer: int
    other: int

    @classmethod
    def of(cls, row: int, starts: np.ndarray, answer: int, p: np.ndarray) -> "Question":
        """The other class is the likeliest but for the answer, by the probabilities ``p`` (samples, classes)."""
        return cls(row, starts, answer, int(next(k for k in np.argsort(-p.mean(axis=0)) if k != answer)))


@dataclass(frozen=True)
class Reason:
    """``gains`` bring each channel's ``band`` to the other class's median. ``effect`` is the log-odds that it costs."""

    words: str
    band: str
    channels: tuple[str, ...]
    gains: np.ndarray
    effect: float = 0.0


def why_column(
    fitted: Fitted, powers: ClassPowers | None, input: EegInput, samples: Samples, cohort: Cohort, p: np.ndarray
) -> np.ndarray:
    """Each sample's reasons in words. Windows share their stretch's. Of two classes, only the positive has any."""
    info = samples.info.assign(answer=decide(p, fitted.cutoffs))
    windowed = info["start"].notna().all()
    info = info[info["answer"] >= int(len(fitted.classes) == 2)]
    apart_s = fitted.decision.merge_s + fitted.decision.window_s if isinstance(fitted.decision, Events) else _APART_S
    asked = []
    for (row, answer), own in info.groupby(["row", "answer"]):
        stretches = [stretch for _, stretch in own.groupby(own["start"].diff().ge(apart_s).cumsum())]
        for stretch in sorted(stretches, key=lambda stretch: -p[stretch.index, answer].max())[:_STRETCHES]:
            whole = partial(starts_of, stretch.iloc[0].to_dict(), input, recordings_of(cohort)[row])
            starts = stretch["start"].to_numpy() if windowed else whole()
            asked.append((stretch.index, Question.of(row, starts, answer, p[stretch.index])))
    column = np.full(len(samples), None, dtype=object)
    found = explain(fitted, powers, input, cohort, [question for _, question in asked])
    for (rows, _), reasons in zip(asked, found, strict=True):
        column[rows] = "; ".join(reason.words for reason in reasons) or NO_REASON
    return column


def explain(
    fitted: Fitted, powers: ClassPowers | None, input: EegInput, cohort: Cohort, questions: Sequence[Question]
) -> list[list[Reason]]:
    """The reasons for each answer, the strongest first. Without ``powers``, nothing is compared with the cohort."""
    step = max(1, 256 // len(input.preparation.channels))
    batches = [questions[first : first + step] for first in range(0, len(questions), step)]
    found = parallel_map(partial(_explain, fitted, powers, input, cohort), batches)
    return [reasons for batch in found for reasons in batch]


def starts_of(sample: dict[str, Any], input: EegInput, recording: eeg.Recording) -> np.ndarray:
    """The starts of the windows that a sample was made from."""
    if not np.isnan(sample["start"]):
        return np.array([sample["start"]])
    window_s = _window_s(input, recording)
    if "used" in sample:
        excerpt = sample["used"][0].excerpt
        return np.arange(excerpt.start_s, excerpt.end_s - window_s + 1e-3, window_s)
    return eeg.window_starts(recording, window_s)


def _explain(
    fitted: Fitted, powers: ClassPowers | None, input: EegInput, cohort: Cohort, questions: Sequence[Question]
) -> list[list[Reason]]:
    suspects, trials = [], []
    for number, question in enumerate(questions):
        recording, starts = recordings_of(cohort)[question.row], _evenly(question.starts, _WINDOWS)
        windows = _log_powers(input, recording, starts)
        power = np.median(windows, axis=0)
        suspects.append(_suspects(power, input, recording, powers, question.other, fitted.classes[question.other]))
        if suspects[-1]:
            typical_s = starts[np.abs(windows - power).sum(axis=(1, 2)).argmin()]
            excerpts, span = _excerpts(input, recording, question.starts, typical_s, suspects[-1])
            trials += [_Trial(number, question, excerpt, span) for excerpt in excerpts]
    odds, owners = _log_odds(fitted, input, cohort, trials), np.array([trial.number for trial in trials])
    found = []
    for number, own in enumerate(suspects):
        tried = odds[owners == number]
        effects = np.nan_to_num(tried[:1] - tried[1:])
        least = max(_LEAST_EFFECT, effects.max(initial=0) / 4)
        reasons = [replace(one, effect=float(effect)) for one, effect in zip(own, effects, strict=True)]
        found.append(sorted((one for one in reasons if one.effect >= least), key=lambda one: -one.effect))
    return found


def _suspects(
    power: np.ndarray, input: EegInput, recording: eeg.Recording, powers: ClassPowers | None, other: int, name: str
) -> list[Reason]:
    """Where the log ``power`` (bands, channels) lies furthest from the other class's, or else from the recording's."""
    preparation = _preparation(input, recording)
    known = powers.centiles[other] if powers and preparation.channels == input.preparation.channels else None
    centiles = np.full((len(CENTILES), *power.shape), np.nan) if known is None else known
    low, usual, high = centiles[np.isin(CENTILES, (25, 50, 75))]
    spread = np.maximum(np.median(high - low, axis=1) / 1.35, 0.2)
    if np.isnan(usual).any():
        everywhere = _evenly(eeg.window_starts(recording, _window_s(input, recording)), _WINDOWS)
        usual = np.median(_log_powers(input, recording, everywhere), axis=(0, 2))[:, None]
        spread = np.full(len(BANDS_HZ), 0.5)
    excess, top_hz = power - usual, min(preparation.lowpass_hz or np.inf, preparation.sfreq / 2)
    ranked = []
    for index, (band, (low_hz, high_hz)) in enumerate(BANDS_HZ.items()):
        for sign in (1, -1) if (low_hz + high_hz) / 2 < top_hz else ():
            z = sign * excess[index] / spread[index]
            if z.max() < 1:
                continue
            field = z >= z.max() / 2
            named = [row for row in np.argsort(-z)[:_NAMED] if field[row] and 2 * z[row] >= z.max() + np.median(z)]
            channels = tuple(preparation.channels[row] for row in sorted(named))
            what = f"{band} power {_place(channels, recording, widely=2 * field.sum() > max(len(z), 8))}"
            passed = (sign * (power[index, named] - centiles[:, index][:, named]) > 0).all(axis=1)
            words = f"{'high' if sign > 0 else 'low'} {what}"
            if powers and (share := (50 + sign * (CENTILES[passed] - 50)).max(initial=0)) > 50:
                words = f"{what} {'above' if sign > 0 else 'below'} {share}% of the {name} {powers.noun}s"
            gains = np.where(field, np.exp(-excess[index] / 2).clip(0.02, 10), 1)
            # What stands out from the other channels too goes first: a skull or an amplifier moves them all.
            ranked.append((2 * z.max() - np.median(z), Reason(words, band, channels, gains)))
    return [reason for _, reason in sorted(ranked, key=lambda one: -one[0])[:_SUSPECTS]]


def _place(channels: tuple[str, ...], recording: eeg.Recording, widely: bool) -> str:
    sides = [side for name in channels if (side := side_of(name, recording))]
    side = f" ({sides[0]})" if len(set(sides)) == 1 and 2 * len(sides) >= len(channels) else ""
    names = " and ".join(filter(None, [", ".join(channels[:-1]), channels[-1]]))
    return f"widely, most at {names}{side}," if widely else f"at {names}{side}"


class _Trial(NamedTuple):
    number: int
    question: Question
    excerpt: eeg.Recording
    span: tuple[float, float]  # the part of the excerpt that is asked about


def _excerpts(
    input: EegInput, recording: eeg.Recording, starts: np.ndarray, typical_s: float, suspects: list[Reason]
) -> tuple[list[eeg.Recording], tuple[float, float]]:
    """The signal around ``typical_s`` as it is, then with each suspect taken out of the span that is returned too."""
    preparation, window_s = _preparation(input, recording), _window_s(input, recording)
    stride_s, reach_s = window_s, _REACH_S
    if isinstance(input, PooledWindows):
        stride_s, reach_s = input.stride_s, _BASELINE_S if input.baseline_s else _REACH_S
    first_s, last_s = next(segment for segment in recording.segments if typical_s + window_s / 2 < segment[1])
    first_s = max(first_s, typical_s - stride_s * np.ceil(reach_s / stride_s))
    signal = eeg.prepared(recording, preparation, first_s, min(last_s, typical_s + window_s + reach_s))
    span = max(starts[0], typical_s - _REACH_S) - first_s, min(starts[-1], typical_s + _REACH_S) + window_s - first_s
    times, hz = np.arange(signal.shape[1]) / preparation.sfreq, np.fft.rfftfreq(signal.shape[1], 1 / preparation.sfreq)
    spectrum, signals = np.fft.rfft(np.nan_to_num(signal)), [signal]
    for suspect in suspects:
        low_hz, high_hz = BANDS_HZ[suspect.band]
        band = np.fft.irfft(spectrum * ((hz >= low_hz) & (hz < high_hz)), len(times))
        change = band * (suspect.gains[:, None] - 1).astype(np.float32)
        signals.append(signal + change * ((times >= span[0]) & (times < span[1])))
    segments = ((0.0, len(times) / preparation.sfreq),)
    made = partial(eeg.Recording, recording.path, preparation.sfreq, preparation.channels, segments)
    return [made(InMemory(one), intracranial=recording.intracranial) for one in signals], span


def _log_odds(fitted: Fitted, input: EegInput, cohort: Cohort, trials: list[_Trial]) -> np.ndarray:
    """Each trial's answer against its other class. Every excerpt is a patient of its own."""
    if not trials:
        return np.empty(0)
    cohort, names = cohort.take([trial.question.row for trial in trials]), [f"{n:06}" for n in range(len(trials))]
    timed = [name for name in map(cohort.column, ("start_s", "end_s")) if name]
    table = cohort.table.drop(columns=timed).assign(path=names, patient=names)
    cohort = replace(cohort, table=table, recordings=tuple(t.excerpt for t in trials), seizures=None, doubtful=None)
    odds = np.full(len(trials), np.nan)
    for part, cache in input.in_parts(cohort):
        with watching(None):
            samples = input.samples(part, cache if isinstance(input, PreparedSignals) else None)
        samples = samples.take(np.flatnonzero(samples.judged))
        logs = np.log(fitted.probabilities(samples.x).clip(1e-12)) if len(samples) else np.empty((0, 0))
        starts = samples.info["start"].to_numpy(float)
        for name, rows in samples.info.groupby("recording").indices.items():
            _, question, _, (first_s, last_s) = trials[int(name)]
            within = rows[~((starts[rows] < first_s - 1e-3) | (starts[rows] > last_s - 1e-3))]
            if len(within):
                odds[int(name)] = np.mean(logs[within, question.answer] - logs[within, question.other])
    return odds


def _log_powers(input: EegInput, recording: eeg.Recording, starts: np.ndarray) -> np.ndarray:
    """In the model's montage, unfiltered, shaped (windows, bands, channels). A hole counts as flat."""
    preparation, window_s = _preparation(input, recording), _window_s(input, recording)
    recording, average = eeg.fitted(recording, preparation), preparation.montage == "average"
    n = max(1, round(window_s * recording.sfreq) - 1)
    sums = [montages.terms(recording.ch_names, name, average) or {} for name in preparation.channels]
    raw = np.hstack([recording.data(start, start + window_s)[:, :n] for start in _evenly(starts, _WINDOWS)])
    windows = montages.derive(np.where(np.abs(raw) < 1e9, raw, 0), sums, average).reshape(len(sums), -1, n)
    taper, hz = np.hanning(n + 2)[1:-1], np.fft.rfftfreq(n, 1 / recording.sfreq)
    centred = (windows - windows.mean(axis=2, keepdims=True)) * (taper * np.sqrt(2 / n) / np.linalg.norm(taper))
    power = np.abs(np.fft.rfft(centred)) ** 2
    bands = [power[:, :, (hz >= low) & (hz < high)].sum(axis=2) for low, high in BANDS_HZ.values()]
    return np.log(np.transpose(bands, (2, 0, 1)) + FLAT_UV**2)


def _preparation(input: EegInput, recording: eeg.Recording) -> eeg.Preparation:
    return input.adapted(recording).preparation


def _window_s(input: EegInput, recording: eeg.Recording) -> float:
    longest_s = max(end - start for start, end in recording.segments)
    return input.window_s if isinstance(input, WindowFeatures) else min(WINDOW_S, longest_s)


def _evenly(items: np.ndarray, most: int) -> np.ndarray:
    return items if len(items) <= most else items[((np.arange(most) + 0.5) * len(items) / most).astype(int)]
