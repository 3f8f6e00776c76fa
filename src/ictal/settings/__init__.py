"""Every setting, validated once. Keywords, options and the TOML file are one flat namespace; code asks for a group."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar, cast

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

GROUPS: dict[str, type[Group]] = {
    "Every study": StudySettings,
    "Reading": ReadingSettings,
    "Signals": SignalSettings,
    "Features": FeatureSettings,
    "`screen`": tasks.TriageSettings,
    "`forecast` and `detect`": tasks.TimelineSettings,
    "`forecast`": tasks.ForecastSettings,
    "`detect`": tasks.DetectSettings,
    "`outcome`": tasks.OutcomeSettings,
    "`outcome` on EEG": tasks.ExcerptSettings,
    "`localize`": tasks.TextSettings,
    "Models that can be tuned": models.TuningSettings,
    "`mlp`": models.MlpSettings,
    "Networks": models.NetworkSettings,
    "TabPFN": models.TabPfnSettings,
    "Bags of words": models.BagSettings,
    "word2vec": models.Word2VecSettings,
    "The preset of `classify`": papers.ClassifyPresetSettings,
    "The preset of `forecast`": papers.ForecastPresetSettings,
    "The preset of `localize`": papers.LocalizePresetSettings,
}
FIELDS = {name: (group, info) for group in GROUPS.values() for name, info in group.model_fields.items()}
# Settings that name files: relative to the TOML file that holds them, absolute once read.
_PATHS = ("data", "test", "init", "notes", "note_readings", "tabpfn_weights", "abbreviations", "lemmas")


@dataclass(frozen=True)
class Settings:
    """The values that were ``given``. The groups that ``of`` hands out are ``used``: the rest had no effect."""

    given: Mapping[str, Any]
    used: set[type[Group]] = field(default_factory=set, compare=False)

    def of(self, group: type[G]) -> G:
        self.used.add(group)
        given = {name: self.given[name] for name in group.model_fields if name in self.given}
        return cast(G, group.model_construct(**given))

    def but(self, **changes: Any) -> "Settings":
        """These settings with other values. What the copy hands out counts as used here too."""
        return replace(self, given={name: v for name, v in {**self.given, **changes}.items() if v is not None})

    def unused(self) -> list[str]:
        used = {name for group in self.used for name, info in group.model_fields.items() if not info.exclude}
        return [name for name in self.given if name not in used]

    def values(self) -> dict[str, Any]:
        """Those of the groups that were used, defaults included, in the manual's order."""
        dumps = [self.of(group).model_dump(mode="json", exclude_none=True) for group in list(self.used)]
        return {name: dump[name] for name in FIELDS for dump in dumps if name in dump}

    def portable(self) -> dict[str, Any]:
        """The values that mean the same on any machine: no paths, cores or cluster."""
        return {name: v for name, v in self.values().items() if name not in (*_PATHS, "jobs", "cluster", "device")}

    def files(self) -> list[Path]:
        """The files and folders that the settings name."""
        return [Path(self.given[name]) for name in _PATHS if name in self.given]

    def to_toml(self, remarks: Mapping[str, Any]) -> str:
        """A settings file that repeats the study. ``remarks`` follow as comments."""
        comments = "".join(f"# {name} = {value!r}\n" for name, value in remarks.items())
        return tomli_w.dumps(self.values()) + (f"\n# Chosen from the data:\n{comments}" if comments else "")


def make_settings(config: str | Path | None = None, **options: Any) -> Settings:
    """Validate ``options`` laid over the TOML file ``config``. An option that is None counts as not given."""
    asked = _anchored({name: value for name, value in options.items() if value is not None}, Path())
    values = (_anchored(_read_toml(Path(config)), Path(config).parent) if config else {}) | asked
    given = {}
    for name, value in values.items():
        group, info = choose("setting", name, FIELDS)
        try:
            valid = getattr(group(**{name: value}), name)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].removeprefix("Value error, ").rstrip(".")
            raise IctalError(f"The setting {name} cannot be {value!r}. {reason}.") from None
        if name in asked or valid != info.get_default(call_default_factory=True):  # a file may list every default
            given[name] = valid
    return Settings(given)


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise IctalError(f"{path} cannot be read as a settings file (TOML, in UTF-8): {error}") from None


def _anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    paths = {name: value for name, value in values.items() if name in _PATHS and isinstance(value, str | Path)}
    return values | {name: str((folder / Path(value).expanduser()).resolve()) for name, value in paths.items()}
