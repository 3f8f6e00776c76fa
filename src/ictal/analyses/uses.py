"""What the final model uses: groups of its features, a text's phrases, or how a network learned."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ictal import eeg, features
from ictal.analyses import Analysis
from ictal.evaluation.fitting import Fitted
from ictal.evaluation.samples import Samples
from ictal.inputs.columns import Columns, predictors
from ictal.inputs.descriptions import Descriptions
from ictal.studies.reasons import changes, pushes
from ictal.studies.study import Study
from ictal.text.cleaning import BREAK, NEGATED

_ROWS = 200
_SHOWN = 12
_MOST_GROUPS = 64
_MOST_PHRASES = 3000


@dataclass(frozen=True)
class Uses(Analysis):
    """The mean change in probability when a group of columns is shuffled, or a phrase's push in log-odds by class."""

    name = "uses"
    by_feature: dict[str, float] = field(default_factory=dict)
    by_channel: dict[str, float] = field(default_factory=dict)
    positions: dict[str, tuple[float, float]] = field(default_factory=dict)
    phrases: dict[str, pd.DataFrame] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)


def uses(study: Study) -> Uses | None:
    samples, fitted = study.training, study.fitted
    if isinstance(study.input, Descriptions):
        return Uses(phrases=_phrases(fitted, samples, study.input.cleaner.negations))
    if study.model.input == "signals":
        return Uses(training=fitted.estimator.history_)
    if not study.model.explained:
        return None
    x = samples.x.iloc[np.random.default_rng(0).permutation(np.flatnonzero(samples.learnable))[:_ROWS]]
    shuffled = np.roll(x.to_numpy(), 1, axis=0)  # the rows are in random order

    def shifts(groups: dict[str, list[str]]) -> pd.Series:
        moved = np.abs(changes(fitted, x, list(groups.values()), shuffled)).sum(axis=2).mean(axis=1) / 2
        return pd.Series(moved, list(groups)).sort_values(ascending=False)

    by_feature, by_channel = _groups(list(x.columns), study.input.covariates)
    channels = shifts(by_channel).to_dict() if 1 < len(by_channel) <= 2 * _MOST_GROUPS else {}
    return Uses(shifts(by_feature)[:_SHOWN].to_dict(), channels, eeg.positions(list(channels)))


def _groups(columns: list[str], covariates: Columns) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    by_feature: dict[str, list[str]] = defaultdict(list)
    by_channel: dict[str, list[str]] = defaultdict(list)
    for name, own in predictors(columns, covariates).items():
        parsed = features.parse_column(name)
        by_feature[features.describe(parsed[1]) if parsed else name] += own
        # Half of a covariance matrix from one sample and half from another would be no covariance at all.
        if parsed and len(parsed[0]) == 1:
            by_channel[parsed[0][0]] += own
    if len(by_feature) > _MOST_GROUPS:  # a wide table: neighbouring columns go together
        parts = np.array_split(np.array(columns, dtype=object), _MOST_GROUPS)
        return {" to ".join(dict.fromkeys(part[[0, -1]])): list(part) for part in parts}, {}
    return by_feature, by_channel


def _phrases(fitted: Fitted, samples: Samples, negations: tuple[str, ...]) -> dict[str, pd.DataFrame]:
    """For each class, phrases that are common and telling, and share no word. Several patients have each."""
    from ictal.text.vocabulary import holders, shared_terms

    counts, terms = shared_terms([_short_phrases(text, negations) for text in samples.x["text"]], samples.units)
    table = pd.DataFrame({"phrase": terms, "patients": holders(counts, samples.units)}).nlargest(
        _MOST_PHRASES, "patients"
    )
    found = {}
    for name, push in zip(fitted.classes[:8], pushes(fitted, samples.x, list(table["phrase"])).T, strict=False):
        ranked = table.assign(push=push).iloc[np.argsort(-push * np.sqrt(table["patients"].to_numpy()), kind="stable")]
        chosen, used = list[int](), set[str]()
        for row, phrase in ranked["phrase"][ranked["push"] > 1e-6].items():
            if len(chosen) < _SHOWN and used.isdisjoint(phrase.split()):
                chosen.append(row)
                used.update(phrase.split())
        found[name] = ranked.loc[chosen].replace(NEGATED, "", regex=True).sort_values("push", ascending=False)
    return found


def _short_phrases(cleaned: str, negations: tuple[str, ...]) -> list[str]:
    """Runs of up to three words, which do not part a negation from what it negates."""
    runs = (
        words[start : start + size]
        for words in map(str.split, cleaned.split(BREAK))
        for size in (1, 2, 3)
        for start in range(len(words) - size + 1)
    )
    return [" ".join(run) for run in runs if not run[0].startswith(NEGATED) and run[-1] not in negations]
