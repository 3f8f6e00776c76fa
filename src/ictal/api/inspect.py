"""``ictal.inspect``: what Ictal reads at a path, and what it repaired."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ictal import eeg
from ictal.cohorts import Cohort, read_cohort
from ictal.cohorts.notes import Reading
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.settings import make_settings
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings
from ictal.terminal import aligned, printable

_MOST_ROWS = 50


@dataclass(frozen=True, repr=False)
class Inspection:
    """Prints as a readable summary. ``preparation`` is what a study would bring the recordings to."""

    cohort: Cohort
    preparation: eeg.Preparation | None
    findings: tuple[Finding, ...]

    @property
    def recordings(self) -> list[dict[str, Any]]:
        """One entry for each recording. Its ``seizures`` are None if it is not annotated."""
        cohort = self.cohort
        rows = cohort.table.reindex(columns=["path", "patient", "label", "split", "start"]).astype(object)
        return [
            row
            | {
                "start": row["start"] and row["start"].isoformat(),
                "sfreq": recording.sfreq,
                "channels": list(recording.ch_names),
                "segments": [list(segment) for segment in recording.segments],
                "seizures": None if seizures is None else [list(seizure) for seizure in seizures],
                "doubtful": [list(span) for span in doubtful],
                "repairs": list(map(str, recording.repairs)),
            }
            for row, recording, seizures, doubtful in zip(
                rows.where(rows.notna(), None).to_dict("records") if cohort.recordings else (),
                cohort.recordings or (),
                cohort.seizures or (),
                cohort.doubtful or (),
                strict=True,
            )
        ]

    def to_json(self) -> str:
        findings = [{"code": finding.code, "message": finding.message} for finding in self.findings]
        table = {"layout": self.cohort.layout, "rows": len(self.cohort.table), "columns": list(self.cohort.table)}
        return json.dumps({"recordings": self.recordings, "findings": findings, **table}, indent=1)

    def __repr__(self) -> str:
        cohort, table = self.cohort, self.cohort.table
        lines = [f"{cohort.source} ({cohort.layout})"]
        patients = counted(table["patient"].nunique(), "patient") if "patient" in table else "no patient ids"
        if entries := self.recordings:
            files = counted(len(entries), "recording") + " as series of features" * cohort.of_series
            lines.append(f"{files}, {patients}, {_length(entries)}, {_seizures(entries)}")
            lines += ["", *_overview(entries, cohort.of_series)]
        else:
            numeric = table.select_dtypes("number").columns
            lines += [f"{counted(len(table), 'row')}, {patients}", "", f"Numbers: {listed(numeric) or 'none'}"]
            lines.append(f"Text: {listed(table.columns.drop(numeric), 20) or 'none'}")
        for name in ("label", "split", "site", "state"):
            if name in table:
                counts = table[name].fillna("(empty)").value_counts().sort_index()
                lines.append(f"{name.title()}: {listed((f'{key} ({n:,})' for key, n in counts.items()), 12)}")
        if self.preparation and not cohort.presegmented:
            lines += ["", f"Unless a task or a setting asks otherwise: {self.preparation.describe(past=False)}"]
        if cohort.notes:
            lines += ["", *_notes(cohort)]
        if self.findings:
            lines += ["", *(f"- {finding.message}" for finding in self.findings)]
        return printable(lines)


def inspect(path: Any, *, config: str | Path | None = None, **options: Any) -> Inspection:
    """Read the headers of a recording, folder or cohort. Takes the settings of a study, such as ``patient``."""
    settings = make_settings(config, **options)
    cohort = read_cohort(path, settings.of(ReadingSettings), settings.of(SignalSettings), series=True)
    if not cohort.recordings:
        return Inspection(cohort, None, cohort.findings)
    try:
        if cohort.of_series:
            from ictal.inputs.series import SeriesRows

            input, findings = SeriesRows.planned(cohort, settings)
            return Inspection(cohort, None, (*input.usable(cohort).findings, *findings))
        preparation, findings = eeg.harmonise(cohort.recordings, settings.of(SignalSettings), pooled=True)
    except IctalError as error:
        return Inspection(cohort, None, (*cohort.findings, Finding("harmonised", str(error))))
    unfit = [
        path
        for path, recording in zip(cohort.table["path"], cohort.recordings, strict=True)
        if not eeg.can_supply(
            recording, eeg.on_own_channels(preparation, recording) if preparation.own_channels else preparation
        )
    ]
    if unfit:
        message = f"A study would leave out {counted(len(unfit), 'file')} with other channels or too low a rate"
        findings.append(Finding("excluded", f"{message}: {listed(unfit, 20)}."))
    return Inspection(cohort, preparation, (*cohort.findings, *findings))


def _overview(entries: list[dict[str, Any]], series: bool) -> list[str]:
    """A row for each recording if they are few, else for each patient."""
    by = "patient" if len(entries) > 20 and any(entry["patient"] for entry in entries) else "path"
    rate, channels = ("Step (s)", "Columns") if series else ("Rate (Hz)", "Channels")
    groups: dict[str, list[dict[str, Any]]] = {}
    for entry in entries:
        groups.setdefault(entry[by] or "(none)", []).append(entry)
    rows = [
        {
            "Patient" if by == "patient" else "Recording": name,
            "Recordings" if by == "patient" else "Patient": len(group) if by == "patient" else group[0]["patient"],
            "Length": _length(group),
            "Gaps": sum(len(entry["segments"]) - 1 for entry in group) or None,
            rate: _range(1 / entry["sfreq"] if series else entry["sfreq"] for entry in group),
            channels: _range(len(entry["channels"]) for entry in group),
            "Seizures": _seizures(group).split(" seizure")[0].replace("seizures ", ""),
        }
        for name, group in list(groups.items())[:_MOST_ROWS]
    ]
    table = pd.DataFrame(rows, dtype=object).dropna(axis=1, how="all").fillna("")
    lines = aligned([list(table.columns), *table.map(str).to_numpy().tolist()])
    if len(groups) > _MOST_ROWS:
        lines.append(f"... and {len(groups) - _MOST_ROWS:,} more; --json lists every recording.")
    held = Counter(name for entry in entries for name in entry["channels"])
    names = (name if files == len(entries) else f"{name} (in {files:,})" for name, files in held.most_common())
    lines += ["", f"{channels}: {listed(names, 8 if series else 70)}"]
    if len(entries) == 1:
        for title in ("segments", "seizures", "doubtful"):
            if len(spans := entries[0][title] or ()) > (title == "segments"):
                lines.append(f"{title.title()} (s): {listed((f'{a:.10g} to {b:.10g}' for a, b in spans), 20)}")
    return lines


def _notes(cohort: Cohort) -> list[str]:
    """Every distinct text, seizures first. Notes can hold names, so the JSON and the findings have none."""
    order = list(map(str, Reading))
    notes = sorted(cohort.notes, key=lambda note: (order.index(note[1]), -note[2], note[0]))
    rows = aligned([["Read as", "Count"], *([reading, f"{count:,}"] for _, reading, count in notes)])
    lines = [f"{row}  {text}" for row, text in zip(rows, ["Note", *(note[0] for note in notes)], strict=True)]
    return [*lines, "To change a reading, give --note-readings a table with the columns text and reading."]


def _length(entries: Sequence[dict[str, Any]]) -> str:
    seconds = sum(end - start for entry in entries for start, end in entry["segments"])
    return (
        f"{seconds:.0f} s"
        if seconds < 120
        else f"{seconds / 60:.0f} min"
        if seconds < 3600
        else f"{seconds / 3600:,.1f} h"
    )


def _seizures(entries: Sequence[dict[str, Any]]) -> str:
    known = [len(entry["seizures"]) for entry in entries if entry["seizures"] is not None]
    rest = f" ({counted(len(entries) - len(known), 'recording')} not annotated)" if len(known) < len(entries) else ""
    return counted(sum(known), "seizure") + rest if known else "seizures not annotated"


def _range(values: Iterable[float]) -> str:
    ordered = sorted(set(values))
    return f"{ordered[0]:g}" if len(ordered) == 1 else f"{ordered[0]:g}-{ordered[-1]:g}"
