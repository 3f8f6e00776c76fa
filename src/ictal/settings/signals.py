"""How recordings are read and filtered."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ictal.settings.base import Group, Names

Montage = Literal["recorded", "average", "bipolar", "tcp", "neonatal"]
Electrodes = Literal["scalp", "intracranial"]


def _several(value: Any) -> Any:
    if isinstance(value, str):
        return value.split(",")
    return [value] if isinstance(value, int | float) else value


Frequencies = Annotated[tuple[Annotated[float, Field(ge=0)], ...], BeforeValidator(_several)]


class SignalSettings(Group):
    channels: Names | None = Field(
        None, description="Electrodes or pairs to use, such as `C3,C4`; by default those the cohort shares."
    )
    own_channels: bool | None = Field(
        None, description="Pool features over each recording's own channels; by default where the files share too few."
    )
    electrodes: Electrodes | None = Field(
        None, description="`scalp` or `intracranial`; by default as each file declares, or as its labels suggest."
    )
    montage: Montage | None = Field(
        None,
        description="`recorded`, `average`, `bipolar`, `tcp` or `neonatal`; by default as recorded if the files agree.",
    )
    sfreq: float | None = Field(
        None,
        ge=1,
        le=50_000,
        description="Sampling rate in Hz; by default the cohort's lowest, or about 256. Also that of bare arrays.",
    )
    highpass_hz: float | None = Field(None, ge=0, description="High-pass edge; 0.5 by default, 0 for none.")
    lowpass_hz: float | None = Field(
        None, ge=0, description="Low-pass edge; by default 40% of the sampling rate, 0 for none."
    )
    notch_hz: Frequencies | None = Field(
        None, description="Frequencies to remove; by default 50 and 60 Hz and their harmonics, 0 for none."
    )
    filter: bool = Field(True, description="`false` turns every filter off and keeps the recorded rate.")
