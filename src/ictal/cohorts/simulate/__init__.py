"""Simulated cohorts, written as the files that users bring."""

from pathlib import Path

MARKER = "SIMULATED.txt"


def simulated_folder(folder: str | Path) -> Path:
    """Create the folder, with the marker that makes every report on it say that the data are simulated."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_text("Ictal simulated the data in this folder. They describe no real person.\n")
    return folder
