"""What must be said beside a model's answers: its card, and the samples that it could not stand behind."""

import pandas as pd

from ictal.errors import counted, listed
from ictal.findings import Finding
from ictal.inputs.usual import POOR, UNLIKE
from ictal.report.numbers import with_interval
from ictal.studies.model import Card, SavedModel

# The study's serious findings that bear on every later answer: in a few words, and in full.
_CAUTIONS = {
    "simulated": ("learned from simulated data", "learned from simulated data, and says nothing about real patients"),
    "confound": ("confounded", "may have learned something that merely goes with the label"),
    "no_patient_ids": ("not tested on new patients", "was tested without patient ids, and so not on new patients"),
    "few_patients": ("tested on too few patients", "was tested on too few patients to say how it does on others"),
    "leaking_column": ("uses a column that leaks the label", "was given a column that gives the label away"),
    "give_away_words": ("learned from texts that name the answer", "learned from texts that name their own answer"),
    "little_background": ("false alarm rate unknown", "was tested on too little EEG to know its false alarms"),
    "triage_missed": ("triage missed its aim", "kept too few abnormal recordings for review when it was tested"),
}
_VERDICTS = {"not_shown": "not shown to be better than chance", "shortcut": "not shown to be better than a shortcut"}


def caution(card: Card) -> str:
    """For a cell of the table, which is often passed on alone."""
    doubts = [_VERDICTS[card.verdict]] if card.verdict in _VERDICTS else []
    return "; ".join([*doubts, *(brief for code, (brief, _) in _CAUTIONS.items() if code in card.cautions)])


def card_findings(model: SavedModel) -> list[Finding]:
    findings = []
    for target in model.targets:
        card, subject = target.card, "This model" if len(model.targets) == 1 else f"The model of `{target.name}`"
        if doubt := _VERDICTS.get(card.verdict):
            message = f"{subject} was {doubt}: its AUC was {with_interval(dict(card), 'auc')}. Do not rely on it."
            findings.append(Finding("not_better_than_chance", message, serious=True))
        for code in (code for code in card.cautions if code in _CAUTIONS):
            who, detail = (subject, card.confounds) if code == "confound" else ("This model", ())
            findings.append(Finding(code, " ".join([f"{who} {_CAUTIONS[code][1]}.", *detail]), serious=True))
    return list(dict.fromkeys(findings))


def mark_findings(answers: pd.DataFrame) -> list[Finding]:
    findings = []
    for code, mark, said in (
        ("poor_quality", POOR, "No answer, as there is nothing to judge"),
        ("out_of_distribution", UNLIKE, "Unlike the training data, so check before relying on the answer"),
    ):
        if len(marked := answers[answers["mark"] == mark]):
            which = listed(marked["path"].unique()) if "path" in marked else f"row {listed(marked['row'])}"
            count = f"{len(marked):,} of {counted(len(answers), 'window' if 'start' in marked else 'answer')}"
            reasons = "; ".join(marked["reason"].value_counts().index[:3])
            findings.append(
                Finding(code, f"{said}: {count} ({which}). Why: {reasons}.", 4 * len(marked) > len(answers))
            )
    return findings
