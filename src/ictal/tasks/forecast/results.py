"""What a clinic asks of a forecast: how many seizures are caught, at how many false alarms, and is that luck?"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ictal.cohorts.timeline import Timeline, timelines
from ictal.errors import counted
from ictal.evaluation import alarms, uncertainty
from ictal.evaluation.predictions import Predictions
from ictal.evaluation.uncertainty import Score
from ictal.findings import Finding
from ictal.runs.sections import Chart, Section, Table, line, number, p_value, percent, points
from ictal.tasks.base import Extras
from ictal.tasks.forecast.alarms import Ward, alarm_rules
from ictal.tasks.results import cell
from ictal.tasks.study import Study
from ictal.tasks.timeline.protocols import (
    PAST_SEIZURES,
    cross_validate_by,
    evenly_chosen,
    first_repeat,
    in_order,
    time_split,
)
from ictal.tasks.timeline.results import Moments, ratio_score, timeline_section, training_sentence, untuned_findings
from ictal.tasks.verdict import SIGNIFICANCE

OWN_WINDOWS = 2000  # of each class, for one patient's model


@dataclass(frozen=True)
class Alarms:
    """One model's held-out alarms under one split."""

    held_out: Predictions
    ward: Ward
    lines: list[Timeline]

    @classmethod
    def of(cls, predictions: Predictions, study: Study, lines: list[Timeline]) -> "Alarms":
        held_out = first_repeat(predictions)
        return cls(held_out, Ward.of(held_out.info, alarm_rules(study.settings)), lines)

    @cached_property
    def rows(self) -> list[np.ndarray]:
        return self.ward.alarms(self.held_out.predicted == 1)

    @cached_property
    def tallies(self) -> list[alarms.Tally]:
        return self.ward.tallies(self.held_out.predicted == 1)

    @cached_property
    def numbers(self) -> list[int]:
        """Of the timelines, in the order of the tallies."""
        return self.held_out.info["timeline"].to_numpy()[[rows[0] for rows in self.ward.rows]].tolist()

    @cached_property
    def scores(self) -> dict[str, Score]:
        parts = alarms.totals(self.tallies)
        found = {metric: ratio_score(self.held_out, "label", "alarm", metric, parts[metric]) for metric in parts}
        p = alarms.p_chance(self.tallies, self.ward.rules)
        return found | {"p_chance": replace(found["sensitivity"], metric="p_chance", value=p, low=None, high=None)}

    def sentence(self) -> str:
        value = {metric: score.value for metric, score in self.scores.items()}
        caught, seizures = alarms.totals(self.tallies)["sensitivity"].sum(axis=0).astype(int)
        said = (
            f"caught {caught} of {counted(seizures, 'seizure')}, with {number(value['false_alarms_per_hour'])} false "
            f"alarms an hour and {percent(value['time_in_warning'])} of the time under warning."
        )
        if others := sum(int((~t.true & ~t.false).sum()) for t in self.tallies):
            said += f" Another {others} came near a seizure, too early or too late."
        if (p := value["p_chance"]) is None:
            return f"{said} Without interictal time, that cannot be tested against chance."
        if untested := sum(len(t.caught) for t in self.tallies if not t.interictal_s):
            said += f" {counted(untested, 'seizure')} of patients without interictal time cannot be set against chance."
        verdict = "better than chance" if p < SIGNIFICANCE else "not shown to be better than chance"
        return f"{said} Luck would catch {percent(value['chance_sensitivity'])} of seizures: {verdict} ({p_value(p)})."

    def section(self, title: str, paragraphs: list[str]) -> Section:
        columns = ["Patient", "Recorded, h", "Interictal, h", "Seizures caught", "False alarms", "Per hour"]
        columns += ["Other alarms", "Time in warning", "Chance"]
        rows = [
            [
                self.lines[n].name,
                *(number(seconds / 3600, 1) for seconds in (t.recorded_s, t.interictal_s)),
                f"{t.caught.sum()} of {len(t.caught)}",
                int(t.false.sum()),
                number(3600 * t.false.sum() / t.interictal_s if t.interictal_s else None),
                int((~t.true & ~t.false).sum()),
                percent(t.warned_s / t.recorded_s),
                percent(t.chance),
            ]
            for n, t in zip(self.numbers, self.tallies, strict=True)
        ]
        caption = (
            f"Sensitivity {cell(self.scores['sensitivity'])}; false alarms an hour "
            f"{cell(self.scores['false_alarms_per_hour'])}, with 95% intervals. False alarms are counted in interictal "
            "time. Other alarms came nearer to a seizure, but too early or too late to predict it. Chance is the share "
            "of interictal time under warning."
        )
        return Section(title, paragraphs, [self._curve()], [Table(columns, rows, caption)])

    def timelines(self, title: str) -> Section:
        times = self.held_out.info["time"].to_numpy()
        patients = sorted(
            zip(self.numbers, self.rows, self.tallies, strict=True),
            key=lambda own: -(own[2].false.sum() + (~own[2].caught).sum()),
        )
        moments = {
            n: [
                Moments("true alarm", "good", times[rows[t.true]]),
                Moments("false alarm", "leaky", times[rows[t.false]]),
                Moments("other alarm", "muted", times[rows[~t.true & ~t.false]]),
            ]
            for n, rows, t in patients
        }
        return timeline_section(
            title, "No model had learned from the EEG that it judged here.", self.held_out, self.lines, moments
        )

    def records(self) -> list[dict[str, Any]]:
        """Every alarm, by the window that raised it."""
        info = self.held_out.info.iloc[np.concatenate(self.rows)]
        kinds = np.concatenate([np.select([t.true, t.false], ["true", "false"], "other") for t in self.tallies])
        table = info[["patient", "recording", "start"]].assign(model=self.held_out.model, split=self.held_out.split)
        return list(table.assign(kind=kinds).to_dict("records"))

    def _curve(self) -> Chart:
        curve = self.ward.sweep(self.held_out.p[:, 1]).round(4).sort_values(["false_alarms_per_hour", "sensitivity"])
        rate, chosen = curve["false_alarms_per_hour"].to_numpy(), self.scores
        marks = [
            line(rate, curve["sensitivity"].to_numpy(), "model"),
            line(rate, curve["chance_sensitivity"].to_numpy(), "chance", "muted", dashed=True),
            points(
                [chosen["false_alarms_per_hour"].value],
                [chosen["sensitivity"].value],
                "threshold from training",
                "alert",
            ),
        ]
        caption = "The curve tries every threshold in hindsight. Only the dot is a fair estimate."
        title = "Sensitivity against false alarms"
        return Chart(
            title,
            marks,
            "False alarms per interictal hour",
            "Seizures caught",
            y_range=(-0.02, 1.02),
            size="full",
            caption=caption,
        )


def alarm_results(study: Study, smoothing_s: float) -> Extras:
    settings, lines = study.settings, timelines(study.cohort)
    honest = study.splits[0].name
    found = [Alarms.of(held, study, lines) for (_, split), held in study.predictions.items() if split != "random"]
    main = next(one for one in found if (one.held_out.model, one.held_out.split) == (study.name, honest))
    rule = (
        f"An alarm sounded when the log-odds, averaged over the past {smoothing_s / 60:g} min, passed the threshold, "
        f"and none followed for {alarm_rules(settings).refractory_s / 60:g} min. It was true if a seizure began "
        f"{settings.horizon_min:g} to {settings.horizon_min + settings.occurrence_min:g} min later. The threshold was "
        "chosen inside the training data, to catch the most seizures beyond chance at up to "
        f"{settings.false_alarms_per_hour:g} false alarms an hour."
    )
    extras = Extras(
        summary=[f"Its alarms {main.sentence()}"],
        sections=[main.section("Seizures caught and false alarms", [rule]), main.timelines("Each patient's timeline")],
        findings=untuned_findings(main.held_out),
        methods=[
            f"Preictal windows lay {settings.horizon_min + settings.occurrence_min:g} to {settings.horizon_min:g} min "
            f"before a seizure that no other preceded within {settings.seizure_cluster_min:g} min, and not within "
            f"{settings.postictal_min:g} min after one; interictal windows lay {settings.interictal_gap_min:g} min or "
            "more from every seizure.",
            training_sentence(study.samples),
            rule,
            "Alarms were tested against each patient's share of interictal time under warning (Poisson-binomial tail).",
            f"They {main.sentence()}",
        ],
    )
    if settings.own_past and honest == "patient":
        if held_out := _on_own_past(study):
            found.append(Alarms.of(held_out, study, lines))
            extras.extend(_own_past_results(held_out, found[-1]))
        else:
            message = (
                f"No model was trained on a patient's own past: that needs {PAST_SEIZURES + 1} seizures to forecast "
                "in one patient, and interictal time before the last."
            )
            extras.findings.append(Finding("no_own_past", message))
    extras.scores = [score for one in found for score in one.scores.values()]
    extras.details["alarms"] = [record for one in found for record in one.records()]
    return extras


def _on_own_past(study: Study) -> Predictions | None:
    info, train = study.samples.info, np.zeros(len(study.samples), dtype=bool)
    for rows in in_order(info):  # alone, a patient need not share the training windows with the others
        train[rows] = evenly_chosen(info.iloc[rows], study.settings.training_windows or OWN_WINDOWS)
    samples = replace(study.samples, info=info.assign(train=train))
    split = time_split(samples)
    return cross_validate_by(study.entries[study.name].learner, samples, split, info["cycle"]) if split else None


def _own_past_results(held_out: Predictions, own: Alarms) -> Extras:
    labelled = held_out.labelled()
    auc = next(score for score in uncertainty.scores(labelled, "label", "sample") if score.metric == "auc")
    p = uncertainty.p_chance(labelled)
    said = (
        f"With one model per patient, trained only on their own past ({counted(len(own.tallies), 'patient')}), the AUC "
        f"is {cell(auc)}{'' if p is None else f', {p_value(p)}'}, and the alarms {own.sentence()}"
    )
    how = (
        f"From a patient's seizure number {PAST_SEIZURES} on, a model was trained after each seizure on everything "
        "before it, threshold included, and judged until the next. The saved model is not one of these: to get one, "
        "run a study of that patient alone."
    )
    sections = [own.section("One model per patient", [said, how]), own.timelines("Each patient's own model over time")]
    return Extras([held_out], summary=[said], sections=sections, methods=[said])
