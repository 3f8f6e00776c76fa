from pathlib import Path

import pytest

from ictal import IctalError, eeg
from ictal.eeg import names
from ictal.eeg.montages import PAIRS
from ictal.settings.signals import SignalSettings
from tests.edf_files import TEN_TWENTY

FULL = tuple(map(names.canonical, TEN_TWENTY))
BANANA = PAIRS["bipolar"]


def files(count, channels=FULL, sfreq=256, reference=""):
    return [eeg.Recording(Path("a.edf"), sfreq, tuple(channels), ((0, 10),), None, reference=reference)] * count


def harmonised(recordings, defaults=None, **options):
    """The preparation, the number of files that cannot supply it, and what was said."""
    preparation, findings = eeg.harmonise(recordings, SignalSettings(**options), **defaults or {})
    unfit = sum(not eeg.can_supply(recording, preparation) for recording in recordings)
    return preparation, unfit, " ".join(finding.message for finding in findings)


def test_a_uniform_cohort_stays_as_recorded():
    preparation, unfit, said = harmonised(files(3) + files(2, FULL[::-1]))
    assert (set(preparation.channels), preparation.montage, preparation.sfreq) == (set(FULL), "recorded", 256)
    assert (preparation.highpass_hz, preparation.notches[:2], unfit, said) == (0.5, (50, 60), 0, "")
    assert preparation == harmonised(files(1, FULL[::-1]))[0]
    assert preparation == eeg.Preparation.model_validate_json(preparation.model_dump_json())


@pytest.mark.parametrize("count", [2, 5, 500])
@pytest.mark.parametrize("odd", [FULL[:2], FULL[1:], ("LA1", "LA2"), ("C3-P3", "C4-P4")])
def test_one_odd_file_does_not_shrink_the_channels(count, odd):
    preparation, unfit, _ = harmonised(files(count) + files(1, odd))
    assert (set(preparation.channels), unfit) == (set(FULL), 1)


def test_a_few_files_with_few_channels_are_given_up():
    preparation, unfit, _ = harmonised(files(17) + files(3, FULL[:4]))
    assert (set(preparation.channels), unfit) == (set(FULL), 3)


def test_a_channel_that_many_files_lack_is_dropped_and_named():
    preparation, unfit, said = harmonised(files(12, (*FULL, "A1")) + files(8))
    assert (set(preparation.channels), unfit) == (set(FULL), 0)
    assert "Not used: A1." in said


@pytest.mark.parametrize(("referential", "bipolar"), [(1, 1), (8, 1), (1, 8), (50, 50)])
def test_mixed_montages_meet_in_bipolar_pairs(referential, bipolar):
    preparation, unfit, said = harmonised(files(referential) + files(bipolar, BANANA))
    assert (set(preparation.channels), unfit) == (set(BANANA), 0)
    assert "differ in montage" in said


def test_three_montages_meet_in_the_pairs_that_all_can_supply():
    preparation, unfit, _ = harmonised(files(4) + files(4, BANANA) + files(4, PAIRS["tcp"]))
    assert (set(preparation.channels) >= set(BANANA) - {"Fz-Cz", "Cz-Pz"}, unfit) == (True, 0)


@pytest.mark.parametrize(
    "others", [files(3, reference="linked ears"), files(3, [f"{name}-Cz" for name in FULL if name != "Cz"])]
)
def test_mixed_references_meet_in_the_average(others):
    preparation, unfit, said = harmonised(files(5) + others)
    assert (preparation.montage, set(preparation.channels), unfit) == ("average", set(FULL), 0)
    assert "differ in reference" in said


def test_mixed_rates_meet_at_the_lowest():
    preparation, unfit, said = harmonised(files(5, sfreq=512) + files(1, sfreq=200) + files(3))
    assert (preparation.sfreq, preparation.lowpass_hz, unfit) == (200, 80, 0)
    assert "200 Hz (1 file), 256 Hz (3 files), 512 Hz (5 files); brought to 200 Hz" in said


def test_one_very_slow_file_does_not_set_the_rate():
    preparation, unfit, _ = harmonised(files(5) + files(1, sfreq=64))
    assert (preparation.sfreq, unfit) == (256, 1)


@pytest.mark.parametrize(
    ("recorded", "options", "used"),
    [(2048, {}, 256), (500, {}, 250), (512, {"filter": False}, 512), (1000, {"lowpass_hz": 250}, 1000)],
)
def test_high_rates_come_down_unless_they_are_needed(recorded, options, used):
    assert harmonised(files(2, sfreq=recorded), **options)[0].sfreq == used


def test_settings_override_a_task_and_a_task_the_usual():
    task = {"montage": "average", "highpass_hz": 1, "lowpass_hz": 45, "notch_hz": None, "causal": True}
    preparation = harmonised(files(2), task, lowpass_hz=30, montage="bipolar")[0]
    assert preparation == eeg.Preparation(
        channels=BANANA, sfreq=256, montage="bipolar", highpass_hz=1, lowpass_hz=30, causal=True, intracranial=False
    )


@pytest.mark.parametrize("options", [{"filter": False}, {"highpass_hz": 0, "lowpass_hz": 0, "notch_hz": 0}])
def test_filters_can_be_turned_off(options):
    plain = eeg.Preparation(channels=["C3"], sfreq=256, reference="the amplifier's", intracranial=False)
    assert harmonised(files(1, ["C3"]), **options)[0] == plain


def test_a_task_gives_way_to_what_the_files_hold():
    preparation, _, said = harmonised(files(2), {"montage": "tcp"})
    assert len(preparation.channels) == 20
    assert "files lack them: A1-T7, T8-A2." in said
    preparation, unfit, said = harmonised(files(2, BANANA, 64), {"montage": "average", "lowpass_hz": 45})
    assert (set(preparation.channels), preparation.lowpass_hz, unfit) == (set(BANANA), 25.6, 0)
    assert "cannot be derived" in said


def test_a_task_gives_up_its_montage_rather_than_files_and_a_user_does_not():
    mixed = files(10) + files(4, BANANA) + files(1, FULL[:3])
    preparation, unfit, _ = harmonised(mixed, {"montage": "average"})
    assert (set(preparation.channels), unfit) == (set(BANANA), 1)
    assert harmonised(mixed, montage="average")[0].montage == "average"


def test_named_channels_are_taken_in_any_spelling():
    assert harmonised(files(2), channels="t4,EEG FP1-Ref,T3-T5")[0].channels == ("T8", "Fp1", "T7-P7")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channels": "C3-P3,Q9"}, "channel Q9"),
        ({"montage": "average"}, "average montage"),
        ({"lowpass_hz": 200}, "lowpass_hz is 200"),
        ({"highpass_hz": 40, "lowpass_hz": 30}, r"highpass_hz \(40\)"),
        ({"highpass_hz": 0.0001}, "highpass_hz"),
        ({"notch_hz": 1}, "notch_hz"),
        ({"sfreq": 1024, "lowpass_hz": 300}, "256 Hz"),
    ],
)
def test_settings_that_the_files_cannot_meet_are_errors(options, message):
    with pytest.raises(IctalError, match=message):
        harmonised(files(2, BANANA), **options)


def test_the_methods_sentence_says_what_was_done():
    preparation = eeg.Preparation(
        channels=["C3", "C4"], sfreq=200, montage="average", highpass_hz=1, notch_hz=(50,), butterworth_order=3
    )
    assert preparation.describe() == (
        "The EEG (2 channels: C3, C4) was analysed at 200 Hz, re-referenced to their average, and was high-pass "
        "filtered at 1 Hz and notch filtered at 50 Hz (zero-phase Butterworth filters of order 3)."
    )
