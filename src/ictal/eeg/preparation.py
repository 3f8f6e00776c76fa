"""What is done to every recording before a model sees it, and whether a recording allows it."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ictal.eeg import montages, names
from ictal.eeg.recording import Recording
from ictal.eeg.selection import reselect
from ictal.errors import IctalError, counted, listed
from ictal.settings.signals import Electrodes, Montage

MAINS_HZ = (50, 60)
CAUSAL_ORDER = 2
_MONTAGES = {
    "recorded": "as recorded",
    "average": "re-referenced to their average",
    "bipolar": "in the longitudinal bipolar montage",
    "tcp": "in the temporal central parasagittal (TCP) montage",
    "neonatal": "in the neonatal bipolar montage",
}


class Preparation(BaseModel):
    """Channels, rate and filters. A filter that is None is not applied.

    ``channels`` are the names that come out: electrodes, or pairs such as ``Fp1-F7``, which are derived if
    the file lacks them. ``notch_hz="auto"`` removes both 50 and 60 Hz with their harmonics, so that files
    from any country are treated alike. Filters are zero-phase windowed sincs whose pass band ends at the
    given edges, or Butterworth filters, run in both directions, if ``butterworth_order`` is set. ``causal``
    filters run forwards only. ``reference`` is the one that the files shared, where the channels depend on it.

    ``intracranial`` says what the files were, so that contact C3 is never taken for the scalp's. ``electrodes``
    overrules what a file's labels suggest. Its value "counted" is for models that were saved without it: a file is
    intracranial if contacts outnumber the labels that could be the scalp's, and nothing declared counts.

    With ``own_channels``, ``channels`` are only an example: ``on_own_channels`` gives each recording's preparation.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    channels: tuple[str, ...] = Field(min_length=1)
    sfreq: float = Field(gt=0)
    montage: Montage = "recorded"
    highpass_hz: float | None = Field(None, ge=0.01)
    lowpass_hz: float | None = Field(None, ge=0.1)
    notch_hz: Literal["auto"] | tuple[Annotated[float, Field(ge=2)], ...] | None = None
    butterworth_order: int | None = Field(None, ge=1, le=16)
    causal: bool = False
    reference: str | None = None
    intracranial: bool | None = None
    electrodes: Electrodes | Literal["counted"] | None = None
    own_channels: bool = False

    @model_validator(mode="before")
    @classmethod
    def _saved_without_electrodes(cls, fields: Any) -> Any:
        saved = {"channels", "sfreq", "montage", "highpass_hz", "lowpass_hz", "notch_hz", "butterworth_order", "causal"}
        if isinstance(fields, dict) and fields.keys() - {"reference"} == saved:
            return fields | {"electrodes": "counted"}
        return fields

    @model_validator(mode="after")
    def _has_a_pass_band(self) -> Self:
        for name, edge in (("highpass_hz", self.highpass_hz), ("lowpass_hz", self.lowpass_hz)):
            if edge and edge > 0.49 * self.sfreq:
                raise ValueError(f"{name} is {edge:g}, and must be under half the rate of {self.sfreq:g} Hz")
        if self.highpass_hz and self.lowpass_hz and self.highpass_hz >= self.lowpass_hz:
            raise ValueError(f"highpass_hz ({self.highpass_hz:g}) must be under lowpass_hz ({self.lowpass_hz:g})")
        if self.montage == "average" and (len(self.channels) < 2 or any(map(names.pair, self.channels))):
            raise ValueError(f"the average reference needs two or more electrodes, not {listed(self.channels)}")
        return self

    @property
    def notches(self) -> tuple[float, ...]:
        """The frequencies removed: those that the rate can hold and the low-pass does not already stop."""
        top = min(self.sfreq / 2, 1.25 * (self.lowpass_hz or self.sfreq))
        if self.notch_hz == "auto":
            mains = {float(hz * multiple) for hz in MAINS_HZ for multiple in range(1, 9)}
            return tuple(sorted(hz for hz in mains if hz < top))
        return tuple(sorted(hz for hz in set(self.notch_hz or ()) if hz < self.sfreq / 2))

    def describe(self, past: bool = True) -> str:
        """A sentence for a methods paragraph."""
        was = "was" if past else "is"
        derived = self.montage == "recorded" and all(map(names.pair, self.channels))
        steps = [f"high-pass filtered at {self.highpass_hz:g} Hz"] if self.highpass_hz else []
        steps += [f"low-pass filtered at {self.lowpass_hz:g} Hz"] if self.lowpass_hz else []
        steps += [f"notch filtered at {_and([f'{hz:g}' for hz in self.notches])} Hz"] if self.notches else []
        order = self.butterworth_order
        kind = f"Butterworth filters of order {order}" if order else "filters" if self.causal else "FIR filters"
        design = f"{'causal' if self.causal else 'zero-phase'} {kind}"
        montage = "in bipolar pairs" if derived else _MONTAGES[self.montage]
        if self.intracranial and self.montage == "bipolar":
            montage = "in bipolar pairs along each shaft or strip"
        channels = f"{counted(len(self.channels), 'channel')}: {listed(self.channels, 32)}"
        channels = "each recording's own channels" if self.own_channels else channels
        return f"The EEG ({channels}) {was} analysed at {self.sfreq:g} Hz, {montage}, " + (
            f"and {was} {_and(steps)} ({design})." if steps else "without filtering."
        )


def _and(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def lowest_rate(preparation: Preparation) -> float:
    """The lowest sampling rate that holds the preparation's pass band."""
    return min(0.95 * preparation.sfreq, (preparation.lowpass_hz or preparation.sfreq) / 0.45)


def require_waveforms(recording: Recording) -> None:
    if not recording.waveforms:
        raise IctalError(
            f"{recording.path} is a series of features, and this needs the EEG itself. Give recordings here. A study "
            "of series takes a cohort of series alone, and any model but the networks."
        )


def check(recording: Recording, preparation: Preparation) -> None:
    """Raise IctalError unless the recording has the channels and the rate that the preparation needs."""
    fitted(recording, preparation)


def fitted(recording: Recording, preparation: Preparation) -> Recording:
    """The recording with its channels named as the preparation names them. Raises as ``check`` does."""
    require_waveforms(recording)
    average = preparation.montage == "average"

    def lacking() -> list[str]:
        return [name for name in preparation.channels if montages.terms(recording.ch_names, name, average) is None]

    if preparation.electrodes or lacking():
        recording = reselect(recording, preparation.electrodes, preparation.channels)
    if preparation.intracranial == (not recording.intracranial) and all(map(names.standard, preparation.channels)):
        kinds = ("intracranial", "scalp") if recording.intracranial else ("scalp", "intracranial")
        raise IctalError(
            f"{recording.path} is {kinds[0]} EEG, and this model is for {kinds[1]} EEG with channels of the same "
            f'names. If the file is misjudged, train with `electrodes = "{kinds[1]}"` in the settings.'
        )
    if missing := lacking():
        missing = missing if recording.intracranial else list(map(names.with_old_name, missing))
        raise IctalError(
            f"{recording.path} has no channel {listed(missing)}, which this model "
            f"needs. It has {listed(recording.ch_names, 24)}. Export the full montage, or train on fewer "
            "channels with `channels` in the settings."
        )
    if recording.sfreq < lowest_rate(preparation):
        raise IctalError(
            f"{recording.path} is sampled at {recording.sfreq:g} Hz, and this model needs at least "
            f"{lowest_rate(preparation):.0f} Hz. Export it at a higher rate, or train with "
            f"`sfreq = {recording.sfreq:g}` in the settings."
        )
    return recording


def can_supply(recording: Recording, preparation: Preparation) -> bool:
    try:
        check(recording, preparation)
    except IctalError:
        return False
    return True
