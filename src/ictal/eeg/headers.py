"""What the readers share: finding a recording's other files, and reading headers that are text."""

import filecmp
import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PureWindowsPath

from ictal.eeg.recording import Repair
from ictal.errors import IctalError, counted

MOST_SIGNALS = 10_000


def beside(path: Path, suffix: str) -> Path | None:
    """The file of the same name with this suffix, in any letter case."""
    spellings = (suffix.lower(), suffix.upper(), suffix.title())
    return next((found for spelled in spellings if (found := path.with_suffix(spelled)).is_file()), None)


def companion(header: Path, written: str, suffix: str) -> Path | None:
    """The file that a header names, in the header's folder. Files renamed together keep the old name inside."""
    name = PureWindowsPath(written.strip('" ')[-200:])
    named = beside(header.parent / name.name, name.suffix) if name.stem.strip(".") else None
    renamed = beside(header, name.suffix or suffix) or beside(header, suffix)
    if named and renamed and not (named.samefile(renamed) or filecmp.cmp(named, renamed, shallow=False)):
        raise IctalError(
            f"{header} names another file than the {renamed.name} beside it, and both are there. "
            "Move the one that does not belong to it to another folder."
        )
    return named or renamed


def samples_file(header: Path, written: str, suffix: str) -> Path:
    if found := companion(header, written, suffix):
        return found
    raise IctalError(f"{header} lacks its samples. Put {header.stem}{suffix} beside it.")


def decode(text: bytes) -> str:
    """The formats prescribe UTF-8 or nothing; older systems write Latin-1."""
    try:
        return text.decode("utf-8-sig")
    except UnicodeDecodeError:
        return text.decode("latin-1")


def read_sections(path: Path) -> dict[str, list[str]]:
    """The lines under each ``[section]``, by its name in lower case. Lines above the first are under ''."""
    sections, name = defaultdict(list), ""
    for line in map(str.strip, re.split(r"[\r\n]+", decode(path.read_bytes()))):
        if line.startswith("[") and line.endswith("]"):
            name = line[1:-1].strip().lower()
        elif line and not line.startswith(";"):
            sections[name].append(line)
    return sections


class Fields(dict[str, str]):
    """The lines ``Key=value`` of a header, by their keys in lower case."""

    def __init__(self, path: Path, lines: list[str]) -> None:
        parts = (line.partition("=") for line in lines)
        super().__init__((key.strip().lower(), value.strip()) for key, equals, value in parts if equals)
        self.path = path

    def number(self, key: str, default: float | None = None, least: float = 1e-12) -> float:
        text = self.get(key.lower(), "")
        if default is not None and not text:
            return default
        with suppress(ValueError):
            if least <= (value := float(text.replace(",", "."))) < 1e15:
                return value
        raise damaged(self.path, f"its header gives {key} as {text[:20]!r}" if text else f"its header has no {key}")

    def choice(self, key: str, *allowed: str) -> str:
        """One of the values ``allowed``, of which the first is the default."""
        value = self.get(key.lower(), "").upper() or allowed[0]
        if value not in allowed:
            raise unread(self.path, f"has {key}={value[:20]}")
        return value


def parse_date(text: str, *layouts: str) -> datetime | None:
    for layout in layouts:
        with suppress(ValueError):
            return datetime.strptime(text, layout)
    return None


def count_samples(path: Path, size: int, sample_bytes: int, claimed: int = 0) -> tuple[int, list[Repair]]:
    """How many samples of ``sample_bytes`` to read from ``size`` bytes, and what that leaves out."""
    whole = size // sample_bytes
    if whole <= 0:
        raise damaged(path, "it holds no sample")
    if claimed > whole:
        sentence = f"The file is cut short: its header lists {claimed:,} samples and it holds {whole:,}."
        return whole, [Repair("cut_short", sentence)]
    spare = size - (claimed or whole) * sample_bytes
    sentence = f"Ignored {counted(spare, 'trailing byte')} after the last sample."
    return claimed or whole, [Repair("trailing", sentence)] if spare else []


def damaged(path: Path, cause: str) -> IctalError:
    return IctalError(f"{path} is damaged: {cause}. Copy or export the recording again.")


def unread(path: Path, what: str) -> IctalError:
    return IctalError(f"{path} {what}, which Ictal does not read. Export the continuous recording as EDF.")
