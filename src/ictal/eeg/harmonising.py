"""Choose the one preparation that a cohort's recordings can share, and say what that changed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

from pydantic import ValidationError

from ictal.eeg import montages, names
from ictal.eeg.preparation import Preparation, lowest_rate, require_waveforms
from ictal.eeg.recording import Recording
from ictal.eeg.selection import reselect
from ictal.errors import IctalError, counted, listed
from ictal.findings import Finding
from ictal.settings.signals import SignalSettings

HIGHPASS_HZ = 0.5
LOWPASS_SHARE = 0.4  # of the rate; the stop band then begins at the Nyquist frequency
_HIGH_HZ = 300
_RARE = 0.02  # a channel that this share of the files lacks, or one file, is still used
_FEW = 0.2  # at most this share of the files is given up for the sake of channels or rate

ChannelSets = Counter[tuple[str, ...]]


@dataclass(frozen=True)
class _Choice:
    montage: str
    channels: tuple[str, ...]
    files: int  # that can supply them


def harmonise(
    recordings: Iterable[Recording], settings: SignalSettings, pooled: bool = False, **defaults: Any
) -> tuple[Preparation, list[Finding]]:
    """One preparation for all, from the user's ``settings``, else a task's ``defaults``, else the files.

    Defaults give way to what the files hold; settings never do. A few odd files may be unable to supply
    the result: ``check`` finds them. If features can be ``pooled``, recordings that differ keep their own channels.
    """
    recordings = [as_set(recording, settings.electrodes, settings.channels or ()) for recording in recordings]
    if not recordings:
        raise IctalError("There is no recording to prepare. Give at least one.")
    for recording in recordings:
        require_waveforms(recording)
    intracranial = 2 * sum(recording.intracranial for recording in recordings) > len(recordings)
    if intracranial:  # a task's channels and pairs are the scalp's, whatever the contacts are called
        scalp = ("channels", "montage") if defaults.get("montage") in montages.PAIRS else ("channels",)
        defaults = {name: value for name, value in defaults.items() if name not in scalp}
    references = _references(recordings)
    sets: ChannelSets = Counter()
    for held, files in Counter(recording.ch_names for recording in recordings).items():
        sets[tuple(names.in_order(held))] += files
    own = pooled and not settings.channels
    if own and settings.own_channels is not None:
        own = settings.own_channels
    elif own:
        own = _differ(sets, intracranial)
    if own:
        montage = settings.montage or ("bipolar" if intracranial else defaults.get("montage", "recorded"))
        choice = replace(_own(max(sets, key=len), montage, intracranial), montage=montage)
        sizes = " to ".join(map(str, dict.fromkeys((min(map(len, sets)), max(map(len, sets))))))
        notes = [f"Each recording keeps its own {sizes} channels, and features are pooled over them."]
    elif intracranial and settings.montage == "bipolar" and (pairs := _contact_pairs(sets, settings)).files:
        choice, notes = pairs, _unused(sets, pairs)
    else:
        choice, notes = _channels(sets, references, settings, defaults)
    fields, more = _rate_and_filters([recording.sfreq for recording in recordings], settings, defaults)
    fields |= {"channels": choice.channels, "montage": choice.montage}
    fields |= {"intracranial": intracranial, "electrodes": settings.electrodes, "own_channels": bool(own)}
    if choice.montage == "recorded" and not _is_bipolar(choice.channels) and len(references) == 1 and not own:
        fields["reference"] = next(iter(references))
    try:
        preparation = Preparation(**defaults | fields)
    except ValidationError as error:
        first = error.errors()[0]
        where = f"{first['loc'][0]}: " if first["loc"] else ""
        reason = error.errors()[-1]["msg"].removeprefix("Value error, ")
        raise IctalError(f"The signal settings do not fit: {where}{reason}. Change that setting.") from None
    if (fastest := max(recording.sfreq for recording in recordings)) < lowest_rate(preparation):
        raise IctalError(
            f"The recordings are sampled at no more than {fastest:g} Hz, and the settings need "
            f"{lowest_rate(preparation):.0f} Hz. Lower `sfreq` or `lowpass_hz`."
        )
    return preparation, [Finding("harmonised", note) for note in notes + more]


def on_own_channels(preparation: Preparation, recording: Recording) -> Preparation:
    """The same rate and filters, on all of this recording's channels, in the montage as far as they allow it."""
    recording = as_set(recording, preparation.electrodes)
    own = _own(tuple(names.in_order(recording.ch_names)), preparation.montage, recording.intracranial)
    return preparation.model_copy(update={"channels": own.channels, "montage": own.montage, "own_channels": False})


def _own(held: tuple[str, ...], montage: str, intracranial: bool) -> _Choice:
    if montage in montages.PAIRS:
        on_scalp = (name for name in montages.PAIRS[montage] if montages.terms(held, name))
        pairs = tuple(montages.along_shafts(held) if intracranial else on_scalp)
        if pairs and (2 * len(pairs) >= len(held) or not intracranial):
            return _Choice(montage, pairs, 1)
    averaged = montage == "average" and len(held) > 1 and not any("-" in name for name in held)
    return _Choice("average" if averaged else "recorded", held, 1)


def _differ(sets: ChannelSets, intracranial: bool) -> bool:
    """Whether shared channels would leave out a quarter of the usual implant, or half of the scalp recordings."""
    if intracranial:
        shared = set.intersection(*({name.casefold() for name in held} for held in sets))
        return len(shared) < 0.75 * median(map(len, sets))
    try:
        return len(sets) > 1 and 2 * _automatic(sets, False).files <= sets.total()
    except IctalError:
        return True


def _contact_pairs(sets: ChannelSets, settings: SignalSettings) -> _Choice:
    return _shared(sets, "bipolar", montages.along_shafts(_pool(sets, "recorded", settings.channels)))


def as_set(recording: Recording, electrodes: str | None, channels: tuple[str, ...] = ()) -> Recording:
    """The recording with the channels that these settings make of it, or as it is if they do not fit it."""
    with suppress(IctalError):
        return reselect(recording, electrodes, channels)
    return recording


def reference_findings(recordings: Sequence[Recording], preparation: Preparation) -> list[Finding]:
    """A caution for files whose labels name another reference than the one that ``preparation`` was made for."""
    if not preparation.reference:
        return []
    recordings = [as_set(recording, preparation.electrodes) for recording in recordings]
    others = [
        f"{name} in {counted(n, 'file')}"
        for name, n in _references(recordings).items()
        if name != preparation.reference
    ]
    if not others:
        return []
    message = (
        f"The model learned from EEG whose reference is {preparation.reference}, and the channel labels here say "
        f"{listed(others)}. Do not rely on those answers. Export the EEG with the same reference, or run the study "
        'again with `montage = "average"` in the settings, which takes any.'
    )
    return [Finding("other_reference", message, serious=True)]


def _references(recordings: Sequence[Recording]) -> Counter[str]:
    return Counter(
        recording.reference or "the amplifier's" for recording in recordings if not _is_bipolar(recording.ch_names)
    )


def _channels(
    sets: ChannelSets, references: Counter[str], settings: SignalSettings, defaults: dict[str, Any]
) -> tuple[_Choice, list[str]]:
    mixed, montage = len(references) > 1, settings.montage or defaults.get("montage")
    notes = []
    if settings.channels:
        choice = _named(sets, settings, montage, mixed)
    elif montage or defaults.get("channels"):
        pool = _pool(sets, montage, defaults.get("channels"))
        choice = _shared(sets, montage or ("average" if mixed else "recorded"), pool)
        if not choice.files and settings.montage:
            raise _unavailable(sets, settings)
        own = _automatic(sets, mixed) if not settings.montage and choice.files < sets.total() else choice
        if _is_better(own, choice, sets.total()):
            where = counted(sets.total() - choice.files, "file")
            notes.append(f"The task's usual montage cannot be derived in {where}, so one that they allow is used.")
            choice, montage = own, None
        elif (montage in montages.PAIRS or "channels" in defaults) and len(choice.channels) < len(pool):
            notes.append(
                f"Not used, since files lack them: {listed((n for n in pool if n not in choice.channels), 24)}."
            )
    else:
        choice = _automatic(sets, mixed)
    notes += _montage_notes(sets, choice, references, asked=bool(montage))
    return choice, notes if settings.channels else notes + _unused(sets, choice)


def _named(sets: ChannelSets, settings: SignalSettings, montage: str | None, mixed_references: bool) -> _Choice:
    """Exactly the channels that the user named."""
    asked = settings.channels or ()
    if any(map(names.pair, asked)):
        montage = settings.montage or "recorded"
    montage = montage or ("average" if mixed_references and len(asked) > 1 else "recorded")
    channels = tuple(_pool(sets, montage, asked))
    if not channels or not (files := _supplying(sets, montage, channels)):
        raise _unavailable(sets, settings)
    return _Choice(montage, channels, files)


def _automatic(sets: ChannelSets, mixed_references: bool) -> _Choice:
    """The usual channels as recorded, unless pairs or the average bring in files that those would lose."""
    montage = "average" if mixed_references else "recorded"
    best = _shared(sets, montage, _pool(sets, montage, None))
    pairs = names.in_order({name for held in sets if _is_bipolar(held) for name in held if names.pair(name)})
    for choice in (_shared(sets, "average", _pool(sets, "average", None)), _shared(sets, "recorded", pairs)):
        best = choice if _is_better(choice, best, sets.total()) else best
    if not best.channels:
        examples = "; ".join(listed(held, 4) for held, _ in sets.most_common(3))
        raise IctalError(
            f"The recordings share no channel (they have {examples}). Use a model of features, which pools "
            "over each recording's own, or name the channels to use with `channels` in the settings."
        )
    return best


def _is_better(choice: _Choice, best: _Choice, total: int) -> bool:
    """Whether it brings in more files at little cost in channels, or many more at any."""
    gain, cheap = choice.files - best.files, len(choice.channels) >= 0.75 * len(best.channels)
    return not best.files or gain > (_RARE * total if cheap else max(1, _FEW * total))


def _is_bipolar(held: Sequence[str]) -> bool:
    return 2 * sum(names.pair(name) is not None for name in held) > len(held)


def _pool(sets: ChannelSets, montage: str | None, asked: Iterable[str] | None) -> list[str]:
    """The channels worth trying for a montage, in their final order."""
    spelled: dict[str, str] = {}
    held: Counter[str] = Counter()
    for channels, files in sorted(sets.items()):
        held.update({spelled.setdefault(name.casefold(), name): files for name in channels})
    if asked is not None:
        own = names.are_own(sets.most_common(1)[0][0])
        asked = (names.strip(name)[0] if own and name.casefold() not in spelled else name for name in asked)
        wanted = [spelled.get(name.casefold()) or (name if own else names.canonical(name)) for name in asked]
        wanted = list(dict.fromkeys(wanted))
        if montage in montages.PAIRS and not any(map(names.pair, wanted)):
            return [name for name in montages.PAIRS[montage] if set(name.split("-")) <= set(wanted)]
        return wanted
    if montage in montages.PAIRS:
        return list(montages.PAIRS[montage])
    if montage == "average":
        return names.in_order({end for name in held for end in names.pair(name) or (name,)})
    # Any file of electrodes can supply a pair, so a pair counts only where most files hold it themselves.
    return names.in_order(name for name in held if not names.pair(name) or 2 * held[name] > sets.total())


def _supplying(sets: ChannelSets, montage: str, channels: Sequence[str]) -> int:
    average = montage == "average"
    return sum(
        files
        for held, files in sets.items()
        if all(montages.terms(held, name, average) is not None for name in channels)
    )


def _shared(sets: ChannelSets, montage: str, pool: Sequence[str]) -> _Choice:
    """The channels of ``pool`` that all files can supply, a few odd files apart."""
    average, total = montage == "average", sets.total()
    have = {held: {name for name in pool if montages.terms(held, name, average) is not None} for held in sets}

    def lacking(name: str, among: Iterable[tuple[str, ...]]) -> int:
        return sum(sets[held] for held in among if name not in have[held])

    usual = {name for name in pool if 2 * lacking(name, sets) < total}
    few = max(1, _FEW * total) if total > 2 else 0
    regular = [held for held in sets if 2 * len(have[held] & usual) > len(usual)]
    if total - sum(sets[held] for held in regular) > few:
        regular = [held for held in sets if have[held] & usual]
    channels = [name for name in pool if name in usual and lacking(name, regular) <= max(1, _RARE * total)]
    if sum(sets[held] for held in regular if not have[held].issuperset(channels)) > few:
        channels = [name for name in channels if not lacking(name, regular)]
    if len(channels) < (2 if average else 1):
        return _Choice(montage, (), 0)
    return _Choice(montage, tuple(channels), _supplying(sets, montage, channels))


def _unavailable(sets: ChannelSets, settings: SignalSettings) -> IctalError:
    held = sets.most_common(1)[0][0]
    missing = [name for name in settings.channels or () if montages.terms(held, name) is None]
    what = f"channel {listed(missing)}" if missing else f"the {settings.montage or 'task’s'} montage"
    return IctalError(
        f"No recording can supply {what}. Most have {listed(held, 24)}. "
        "Change `channels` or `montage` in the settings, or leave them out."
    )


def _montage_notes(sets: ChannelSets, choice: _Choice, references: Counter[str], asked: bool) -> list[str]:
    notes = []
    derived = sum(files for held, files in sets.items() if _is_bipolar(held) != _is_bipolar(choice.channels))
    kinds = listed(f"{reference} in {counted(files, 'file')}" for reference, files in references.items())
    if choice.montage == "average" and not asked:
        notes.append("The recordings differ in reference, so all were re-referenced to the average.")
    elif len(references) > 1 and choice.montage == "recorded" and not _is_bipolar(choice.channels):
        notes.append(f"The recordings keep their different references ({kinds}), which a model can learn.")
    elif derived and _is_bipolar(choice.channels) and not asked:
        notes.append(
            f"The recordings differ in montage, so the bipolar channels of the others were derived by "
            f"subtraction in {counted(derived, 'file')}."
        )
    return notes


def _unused(sets: ChannelSets, choice: _Choice) -> list[str]:
    used = {part.casefold() for name in choice.channels for part in (name, *name.split("-"))}
    unused = names.in_order({name for held in sets for name in held if name.casefold() not in used})
    if choice.montage == "average":  # pairs were the means to the electrodes
        unused = [name for name in unused if not set(name.casefold().split("-")) <= used]
    files = "all" if choice.files == sets.total() else f"{choice.files:,} of {sets.total():,}"
    shared = f"Used: the {counted(len(choice.channels), 'channel')} that {files} files can supply."
    return [f"{shared} Not used: {listed(unused, 24)}."] if unused else []


def _rate_and_filters(
    rates: list[float], settings: SignalSettings, defaults: dict[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    slow = [rate for rate in rates if rate < min(median(rates), 256) / 2]
    odd = len(rates) > 2 and len(slow) <= max(1, _FEW * len(rates))
    counts = Counter(rate for rate in rates if not (odd and rate in slow))
    lowest = min(counts)
    sfreq = settings.sfreq or defaults.get("sfreq") or lowest
    if settings.filter and not (settings.sfreq or defaults.get("sfreq")) and lowest > _HIGH_HZ:
        reduced = 250.0 if lowest % 250 == 0 else 256.0
        sfreq = reduced if (settings.lowpass_hz or 0) <= 0.45 * reduced else lowest
    band_hz = round(LOWPASS_SHARE * min(sfreq, lowest), 3)
    lowpass = defaults.get("lowpass_hz", band_hz)
    if (lowpass and lowpass > 0.45 * min(sfreq, lowest)) or (not lowpass and (len(counts) > 1 or sfreq > lowest)):
        lowpass = band_hz
    filters = {
        "highpass_hz": defaults.get("highpass_hz", HIGHPASS_HZ),
        "lowpass_hz": lowpass,
        "notch_hz": defaults.get("notch_hz", "auto"),
    }
    for name in filters:
        if not settings.filter:
            filters[name] = None
        elif (given := getattr(settings, name)) is not None:
            filters[name] = (tuple(filter(None, given)) if name == "notch_hz" else given) or None
    notes = []
    if set(counts) != {sfreq}:
        found = listed(f"{rate:g} Hz ({counted(files, 'file')})" for rate, files in sorted(counts.items()))
        edge = filters["lowpass_hz"]
        same = f" and low-pass filtered at {edge:g} Hz, so that the rate leaves no trace" if edge else ""
        notes.append(f"Recorded at {found}; brought to {sfreq:g} Hz{same if len(counts) > 1 else ''}.")
    return filters | {"sfreq": sfreq}, notes
