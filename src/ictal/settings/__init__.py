"""Every setting, as one validated model. Keywords, options and the TOML file all end up here."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import tomli_w
from pydantic import ValidationError

from ictal.errors import IctalError, choose
from ictal.settings import models, papers, tasks
from ictal.settings.base import Group
from ictal.settings.features import FeatureSettings
from ictal.settings.reading import ReadingSettings
from ictal.settings.signals import SignalSettings
from ictal.settings.study import StudySettings

G = TypeVar("G", bound=Group)

# Settings that name files: relative to the TOML file that holds them, absolute once read.
_PATHS = ("data", "test", "init", "notes", "note_readings", "tabpfn_weights", "abbreviations", "lemmas")


class Settings(
    papers.LocalizePresetSettings,
    papers.ForecastPresetSettings,
    papers.ClassifyPresetSettings,
    tasks.TextSettings,
    tasks.ExcerptSettings,
    tasks.OutcomeSettings,
    tasks.DetectSettings,
    tasks.ForecastSettings,
    tasks.TriageSettings,
    models.Word2VecSettings,
    models.BagSettings,
    models.TabPfnSettings,
    models.NetworkSettings,
    models.MlpSettings,
    models.TuningSettings,
    FeatureSettings,
    SignalSettings,
    ReadingSettings,
    StudySettings,
):
    """One flat namespace; the groups exist to keep each topic in its own file."""

    def of(self, group: type[G]) -> G:
        """The one group that a piece of code needs."""
        return group.model_construct(**{name: getattr(self, name) for name in group.model_fields})

    def to_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(mode="json", exclude_none=True))

    def portable(self) -> dict[str, Any]:
        """The settings that mean the same on any machine: no paths, cores or cluster."""
        return self.model_dump(mode="json", exclude_none=True, exclude={*_PATHS, "jobs", "cluster", "device"})

    def files(self) -> list[Path]:
        """The files and folders that the settings name, beyond the cohorts."""
        return [Path(value) for name in _PATHS[2:] if (value := getattr(self, name, None))]


def make_settings(config: str | Path | None = None, **options: Any) -> Settings:
    """Validate ``options`` laid over the TOML file ``config``. An option that is None counts as not given."""
    values = _anchored(_read_toml(Path(config)), Path(config).parent) if config else {}
    values |= _anchored({name: value for name, value in options.items() if value is not None}, Path())
    for name in values:
        choose("setting", name, Settings.model_fields)
    try:
        return Settings(**values)
    except ValidationError as error:
        first = error.errors()[0]
        reason = first["msg"].removeprefix("Value error, ")
        where = f"The setting {first['loc'][0]} cannot be {first['input']!r}. " if first["loc"] else ""
        raise IctalError(f"{where}{reason.rstrip('.')}.") from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise IctalError(f"{path} cannot be read as a settings file (TOML, in UTF-8): {error}") from None


def _anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    return {
        name: str((folder / Path(value).expanduser()).resolve())
        if name in _PATHS and isinstance(value, str | Path)
        else value
        for name, value in values.items()
    }
