"""A finished study in words: the report's first screen, its cautions and the methods paragraph."""

from dataclasses import dataclass

from ictal import __version__
from ictal.errors import counted, listed
from ictal.evaluation.splits import mostly_mixed
from ictal.findings import Finding
from ictal.runs.sections import Chart, Color, number, p_value, percent
from ictal.tasks.results import auc_chart, cell
from ictal.tasks.study import Study

SIGNIFICANCE = 0.05
LEAK = 0.05  # of AUC

# For each honest split: whom the score holds for, and its name in the plot.
_SCOPES = {
    "patient": ("on patients it has never seen", "New patients"),
    "holdout": ("on the held-out test set", "Held-out test set"),
    "time": ("on a patient's later recordings", "Later in time"),
    "blocks": ("on held-out blocks of this data set", "Held-out blocks"),
    "site": ("at a site it has never seen", "A new site"),
}


@dataclass(frozen=True)
class Verdict:
    better_than_chance: bool
    title: str
    sentences: list[str]
    chart: Chart


def verdict(study: Study) -> Verdict:
    headline, p = study.headline, study.p_chance
    scope = _SCOPES[headline.split][0]
    better = p is not None and p < SIGNIFICANCE
    title = f"{'Better than chance' if better else 'Not shown to be better than chance'} {scope}"
    interval = (
        "there are too few patients for an interval"
        if headline.low is None
        else f"95% interval {number(headline.low)} to {number(headline.high)}"
    )
    opening = "On a new patient" if better and headline.split == "patient" else scope[0].upper() + scope[1:]
    claim = "expect an AUC of" if better else "the AUC was"
    sentences = [f"{opening}, {claim} {number(headline.value)} ({interval}). {_meaning(study)}"]
    if p is None:
        sentences.append("There are too few patients to test this against chance.")
    elif not better:
        sentences.append(f"Luck alone could give such a result ({p_value(p)}), so do not rely on this model.")
    else:
        close = (headline.low or 0) < 0.5
        but = ", though the interval still reaches down to chance" if close else ""
        sentences.append(f"Luck alone is unlikely to explain this ({p_value(p)}){but}. {_in_practice(study)}")
    found = {
        _SCOPES[split.name][1] if split.name in _SCOPES else "Random split\n(leaky)": score
        for split in study.splits
        if (score := study.find("auc", split.name))
    }
    colors: list[Color] = ["honest" if score.split in _SCOPES else "leaky" for score in found.values()]
    return Verdict(better, title, sentences, auc_chart("", found, colors))


def cautions(study: Study) -> list[Finding]:
    """What the evaluation itself has to say about how to read its result."""
    findings = []
    honest, leaky, noun = study.headline, study.find("auc", "random"), study.task.noun
    anonymous = study.cohort.anonymous
    if anonymous:
        message = (
            "These data have no patient ids. Blocks of data were kept apart, but one person may still be on both "
            "sides, so the score says nothing about new patients."
        )
        findings.append(Finding("no_patient_ids", message, serious=True))
    if leaky and leaky.value is not None and honest.value is not None:
        gap = leaky.value - honest.value
        if gap >= LEAK or (gap >= LEAK / 5 and (leaky.low or 0) > (honest.high or 1)):
            known = "neighbouring data" if anonymous or honest.split == "time" else "the patient"
            message = (
                f"A random split gives AUC {number(leaky.value)}, against the honest {number(honest.value)}. It puts "
                f"{noun}s from one source into both training and test, so the model can score by recognising {known} "
                "instead of the condition. That is leakage: do not quote the higher number."
            )
            findings.append(Finding("leaky_split", message, serious=True))
    if study.entries[study.name].model.holds_rows:
        message = f"The saved model ({study.name}) holds rows of the training data. Share it only as you would them."
        findings.append(Finding("model_holds_data", message))
    return findings


def methods(study: Study, added: list[str]) -> str:
    """A paragraph for a paper; ``added`` are the task's own sentences."""
    entry, split, samples = study.entries[study.name], study.splits[0], study.samples
    counts = samples.info["label"].value_counts()
    classes = ", ".join(f"{counts.get(name, 0):,} {name}" for name in samples.classes)
    source = "" if study.task.noun == "patient" else f" from {counted(n_patients(study) or 0, 'patient')}"
    source = " without patient ids" if study.cohort.anonymous else source
    unit = "patient" if split.name in ("patient", "holdout") and not study.cohort.anonymous else "block"
    tuning = (
        f"Choices of settings and thresholds used {entry.learner.inner_folds} inner folds, grouped like the outer ones."
        if entry.learner.search or entry.learner.decide or entry.learner.candidates
        else ""
    )
    within = mostly_mixed(study.pooled.y, study.pooled.info["unit"].to_numpy())
    sentences = [
        f"We analysed {counted(int(counts.sum()), study.task.noun)} ({classes}){source} with Ictal {__version__}.",
        study.input.describe(),
        f"The model also saw {listed(study.input.covariates, 30)}." if study.input.covariates else "",
        f"The primary model, fixed in advance, was {entry.model.description}.",
        f"It was scored by {split.description} (seed {study.settings.seed}); all fitting used training data alone.",
        tuning,
        "Probabilities were corrected to the prevalence of the classes.",
        *added,
        f"Intervals came from the jackknife over {unit}s on the logit scale"
        + ("." if split.name == "holdout" else ", with the variance doubled because folds share training data."),
        "The one-sided test against chance used "
        + (f"each {unit}’s own AUC." if within else "the larger of that variance and the one under chance."),
        f"The AUC per {_scored_noun(study)} was {cell(study.headline)}, {p_value(study.p_chance)}.",
    ]
    return " ".join(filter(None, sentences))


def n_patients(study: Study) -> int | None:
    return None if study.cohort.anonymous else int(study.samples.info["patient"].nunique())


def _scored_noun(study: Study) -> str:
    return study.task.noun if study.task.level == "sample" else study.task.level


def _meaning(study: Study) -> str:
    classes, noun = study.samples.classes, _scored_noun(study)
    pair = (
        f"one “{classes[1]}” {noun} and one “{classes[0]}” {noun}"
        if len(classes) == 2
        else f"one {noun} of a class and one of another"
    )
    share = study.headline.value or 0
    times = "over 99" if 0.995 <= share < 1 else number(100 * share, 0)
    return f"Shown {pair}, the model tells which is which {times} times in 100; a coin would manage 50."


def _in_practice(study: Study) -> str:
    classes, noun = study.samples.classes, _scored_noun(study)

    def share(metric: str) -> str:
        score = study.find(metric)
        return percent(score.value if score else None)

    if len(classes) > 2:
        return f"It names the right one of the {len(classes)} classes for {share('accuracy')} of {noun}s."
    return (
        f"It recognises {share('sensitivity')} of “{classes[1]}” {noun}s and {share('specificity')} of "
        f"“{classes[0]}” {noun}s."
    )
