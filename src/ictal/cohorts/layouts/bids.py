"""BIDS, and the form of it that SzCORE uses. Events files are found beside each recording, as in any cohort."""

import re
from pathlib import Path
from typing import Any

from ictal import eeg
from ictal.cohorts import cells
from ictal.cohorts.cohort import Cohort
from ictal.cohorts.layouts.common import from_rows
from ictal.cohorts.tables import read_table
from ictal.settings.reading import ReadingSettings

TABLES = re.compile(r"(participants|.*_(scans|sessions|channels|electrodes))\.tsv")  # those that hold no events
_NAME = re.compile(r"((?:.*/)?(sub-[^_/]+)_[^/]*?i?eeg)\.\w+")
_NOT_RAW = ("derivatives/", "sourcedata/", "code/")
_SAME_PERSON = {"sub-chb21": "sub-chb01"}  # in conversions of CHB-MIT


def read(folder: Path, files: list[str], settings: ReadingSettings) -> Cohort | None:
    matches = [match for path in files if not path.startswith(_NOT_RAW) and (match := _NAME.fullmatch(path))]
    # A sidecar without its recording marks a file that was not downloaded.
    found = {match[1]: (f"{match[1]}.edf", match[2]) for match in matches if match[0].endswith(".json")}
    found |= {match[1]: (match[0], match[2]) for match in matches if eeg.is_recording(folder / match[0])}
    if not found:
        return None
    people = _by(folder / "participants.tsv", "participant_id") if "participants.tsv" in files else {}
    scans = {
        (folder / path).parent / name: scan
        for path in files
        if path.endswith("_scans.tsv") and not path.startswith(_NOT_RAW)
        for name, scan in _by(folder / path, "filename").items()
    }
    rows = []
    for path, subject in sorted(found.values()):
        scan = scans.get(folder / path, {})
        known = people.get(subject) or people.get(subject.removeprefix("sub-"), {})
        own = {"path": path, "patient": _SAME_PERSON.get(subject, subject), "start": scan.get("acq_time")}
        rows.append(own | {name: value for name, value in known.items() if cells.key(name) not in own})
    return from_rows("BIDS", folder, rows, settings)


def _by(path: Path, column: str) -> dict[str, dict[str, Any]]:
    table = read_table(path, [column])
    found = cells.find_column(table, column)
    return {row.pop(found): row for row in table.dropna(subset=found).to_dict("records")} if found else {}
