"""Which phrases push a model towards a class. Any model can be asked: it is shown each phrase by itself."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy.special import logit

from ictal.evaluation.fitting import Fitted
from ictal.evaluation.samples import Samples
from ictal.runs.sections import Chart, Section, bars
from ictal.text.cleaning import BREAK, NEGATED, Cleaner, Phrase
from ictal.text.vocabulary import holders, shared_terms

_PER_ANSWER = 3
_PER_CLASS = 12
_MOST_CANDIDATES = 3000


def pushes(fitted: Fitted, x: pd.DataFrame, phrases: Sequence[str]) -> np.ndarray:
    """How far each cleaned phrase moves each class's log-odds from those of an empty text; ``x`` lends columns."""
    alone = pd.DataFrame({"text": pd.Series(["", *phrases], dtype=object)})
    odds = logit(
        fitted.probabilities(alone.reindex(columns=x.columns.drop("notes", errors="ignore"))).clip(1e-9, 1 - 1e-9)
    )
    return odds[1:] - odds[0]


def reasons(fitted: Fitted, x: pd.DataFrame, phrases: list[list[Phrase]], predicted: np.ndarray) -> list[str]:
    """For each description, the phrases that push hardest towards its answer, as typed, the strongest first."""
    places = {text: place for place, text in enumerate(dict.fromkeys(p.cleaned for p in chain(*phrases)))}
    push = pushes(fitted, x, list(places))
    found = []
    for own, answer in zip(phrases, predicted, strict=True):
        typed = {phrase.cleaned: phrase.typed for phrase in reversed(own)}
        strength = {text: push[places[text], answer] for text in typed}
        ranked = sorted(typed, key=strength.__getitem__, reverse=True)[:_PER_ANSWER]
        found.append(" | ".join(typed[text] for text in ranked if strength[text] > 1e-6))
    return found


def phrase_section(fitted: Fitted, samples: Samples, cleaner: Cleaner) -> Section | None:
    """The phrases of the training ``samples`` that matter most. Each is short, and several patients have it."""
    counts, phrases = shared_terms([_short_phrases(text, cleaner) for text in samples.x["text"]], samples.units)
    if not phrases:
        return None
    patients = holders(counts, samples.units)
    common = np.argsort(-patients, kind="stable")[:_MOST_CANDIDATES]
    phrases, patients = [phrases[index] for index in common], patients[common]
    push = pushes(fitted, samples.x, phrases)
    charts = []
    for index, name in enumerate(fitted.classes[:8]):
        chosen = _distinct(np.argsort(-push[:, index] * np.sqrt(patients), kind="stable"), phrases)
        if chosen := sorted((c for c in chosen if push[c, index] > 1e-6), key=lambda c: -push[c, index]):
            names = [f"({patients[c]}) {phrases[c].replace(NEGATED, '')}" for c in chosen]
            mark = bars(names, push[chosen, index], color=index)
            charts.append(Chart(f"Towards “{name}”", [mark], "Change in log-odds"))
    text = (
        "Phrases that are both common and telling, after cleaning, led by the number of patients who have them. They "
        "show what the saved model listens to, which may be a habit of writing and not a sign of the seizure."
    )
    return Section("What the model listens to", [text], charts)


def _short_phrases(cleaned: str, cleaner: Cleaner) -> list[str]:
    """Runs of up to three words, which do not part a negation from what it negates."""
    runs = (
        words[start : start + size]
        for words in map(str.split, cleaned.split(BREAK))
        for size in (1, 2, 3)
        for start in range(len(words) - size + 1)
    )
    return [" ".join(run) for run in runs if not run[0].startswith(NEGATED) and run[-1] not in cleaner.negations]


def _distinct(ranked: np.ndarray, phrases: list[str]) -> list[int]:
    """The first few phrases that share no word."""
    chosen: list[int] = []
    used: set[str] = set()
    for index in ranked:
        if used.isdisjoint(words := phrases[index].split()):
            chosen.append(int(index))
            used.update(words)
        if len(chosen) == _PER_CLASS:
            break
    return chosen
