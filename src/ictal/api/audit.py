"""``ictal.audit``: look for leaks and confounds, without a study."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ictal.api.display import shown
from ictal.checks import Roles, audit_cohort, cohort_confounds, without_leaks
from ictal.checks.ids import alike_ids
from ictal.cohorts import Cohort
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.parallel import resources
from ictal.settings.reading import ReadingSettings
from ictal.settings.study import StudySettings
from ictal.studies.labels import with_clean_labels
from ictal.studies.sources import read_cohorts, settings_and_sources
from ictal.terminal import finding_line, printable


@dataclass(frozen=True, repr=False)
class AuditResult:
    """Prints as a readable summary. Each finding has a ``code`` and a ``message``; serious ones come first."""

    examined: str
    findings: list[Finding]

    def to_json(self) -> str:
        return json.dumps({"findings": [vars(finding) for finding in self.findings]}, indent=1)

    def __repr__(self) -> str:
        notes = list(map(finding_line, self.findings)) or ["Nothing was found. That does not prove that nothing leaks."]
        return "\n\n".join([printable([self.examined]), *notes])


def audit(data: Any = None, *, config: str | Path | None = None, **options: Any) -> AuditResult:
    """Check a cohort for what makes a score too good. Takes a study's settings, such as ``label`` and ``test``."""
    settings, sources = settings_and_sources(data, config, **options)
    if sources["data"] is None:
        raise IctalError("An audit needs data: a cohort's folder or table, or a --config file that names one.")
    general, reading = settings.of(StudySettings), settings.of(ReadingSettings)
    with shown(), resources(general.jobs):
        cohort = _with_patients_checked(read_cohorts(settings, **sources), reading.patient)
        if reading.label or general.classes or ("label" in cohort.table and cohort.table["label"].nunique() > 1):
            cohort = with_clean_labels(cohort, settings)
        elif not any(cohort.seizures or ()):
            message = "No `label` column has two classes, so confounds were not looked for. Name one with --label COL."
            cohort = cohort.noting(Finding("no_labels", message))
        roles = Roles.of(cohort, settings)
        cohort = without_leaks(cohort, roles)
        found = audit_cohort(cohort, roles)
        findings = [*found.findings(), *cohort_confounds(cohort, roles, found.twins, general.seed), *cohort.findings]
    size = counted(len(cohort.table), "row" if cohort.recordings is None else "recording")
    whose = "" if cohort.anonymous else f" of {counted(cohort.table['patient'].nunique(), 'patient')}"
    return AuditResult(f"{cohort.source}: {size}{whose}.", sorted(findings, key=lambda finding: not finding.serious))


def _with_patients_checked(cohort: Cohort, asked: str | None) -> Cohort:
    """A study stops for want of ids, or when it splits. An audit says so, and goes on."""
    table = cohort.table
    if "patient" not in table:
        if asked and not cohort.anonymous:
            raise IctalError(f"{cohort.source} has no column `{asked}`, which --patient names. It has {listed(table)}.")
        message = (
            "These data have no patient ids, so no score on them says anything about new patients. If a column holds "
            "them, name it with --patient COL."
        )
        return replace(cohort, anonymous=True).noting(Finding("no_patient_ids", message, serious=True))
    if (empty := table["patient"].isna()).any():
        rows = listed(line for line, missing in zip(cohort.lines, empty, strict=True) if missing)
        cohort = cohort.noting(Finding("no_patient_ids", f"A study will refuse rows without a patient: {rows}.", True))
    tested, trained = (set(table["patient"][side].dropna()) for side in (cohort.tested, ~cohort.tested))
    trained |= {name for pair in alike_ids(cohort) if trained.intersection(pair) for name in pair}
    if shared := sorted(tested & trained):
        message = f"In both the training and the test data, so that a study will not test on them: {listed(shared)}."
        cohort = cohort.noting(Finding("shared_patients", message, serious=True))
    return cohort
