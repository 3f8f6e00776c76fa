"""A recording in a few numbers, by which it is compared with the training recordings.

They come from windows spread over it, whatever the model's features. Their names follow "more" and "less".
"""

import numpy as np
from scipy import fft

from ictal import eeg
from ictal.eeg import montages
from ictal.eeg.quality import FLAT_UV

_BANDS_HZ: tuple[tuple[float, float], ...] = ((1, 4), (4, 8), (8, 13), (13, 30), (30, 40))
_WINDOWS, _WINDOW_S = 24, 4.0


def typical_traits(preparation: eeg.Preparation, recording: eeg.Recording) -> dict[str, float]:
    """The median window's power by band and by shared channel, for a model of whole recordings."""
    own = eeg.on_own_channels(preparation, recording) if preparation.own_channels else preparation
    bands, power, likeness = _measured(own, recording)
    logs = np.log(np.median(power, axis=2) + FLAT_UV**2)
    channels = [f"power on {name}" for name in own.channels if not preparation.own_channels]
    values = [*logs.mean(axis=1), *(logs.mean(axis=0) - logs.mean())[: len(channels)], likeness]
    return dict(zip([*bands, *channels, "likeness between channels"], map(float, values), strict=True))


def quiet_traits(preparation: eeg.Preparation, recording: eeg.Recording) -> dict[str, float]:
    """The quietest window's power by band, for a model of windows.

    A seizure makes some windows loud. Another gain or device moves the quiet ones too.
    """
    bands, power, likeness = _measured(preparation, recording)
    power = np.median(power, axis=1)
    alive = power.sum(axis=0) > FLAT_UV**2
    logs = np.log((power[:, alive] if alive.any() else power).min(axis=1) + FLAT_UV**2)
    return dict(zip([*bands, "likeness between channels"], map(float, [*logs, likeness]), strict=True))


def _measured(preparation: eeg.Preparation, recording: eeg.Recording) -> tuple[list[str], np.ndarray, float]:
    """The bands' names, the power shaped (bands, channels, windows), and how alike the channels are."""
    recording = eeg.fitted(recording, preparation)
    hz, spectra = _spectra(recording)
    top = min(preparation.lowpass_hz or np.inf, 0.4 * preparation.sfreq)
    bands = [(low, high) for low, high in _BANDS_HZ if high <= top] or [(0, top)]
    within = (hz >= bands[0][0]) & (hz < bands[-1][1])
    hz, spectra = hz[within], spectra[:, :, within]
    average = preparation.montage == "average"
    sums = [montages.terms(recording.ch_names, name, average) or {} for name in preparation.channels]
    spectra = montages.derive(spectra.reshape(len(spectra), -1), sums, average).reshape(len(sums), -1, len(hz))
    power = np.stack([(np.abs(spectra[:, :, (hz >= low) & (hz < high)]) ** 2).sum(axis=2) for low, high in bands])
    units = (spectra / (np.linalg.norm(spectra, axis=2, keepdims=True) + 1e-6)).transpose(1, 0, 2)
    likeness = np.median((units @ units.conj().transpose(0, 2, 1)).real, axis=0)
    return [f"power at {low:g} to {high:g} Hz" for low, high in bands], power, 3 * float(np.abs(likeness).mean())


def _spectra(recording: eeg.Recording) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies, and spectra (channels, windows, frequencies) whose norm is the RMS. A hole counts as flat."""
    window_s = min(_WINDOW_S, max(end - start for start, end in recording.segments))
    starts, n = eeg.window_starts(recording, window_s), max(1, round(window_s * recording.sfreq) - 1)
    chosen = starts[np.unique(((np.arange(_WINDOWS) + 0.5) * len(starts) / _WINDOWS).astype(int))]
    windows = np.stack([recording.data(start, start + window_s)[:, :n] for start in chosen], axis=1)
    windows[~(np.abs(windows) < 1e9).all(axis=2)] = 0
    taper = np.hanning(n + 2)[1:-1]
    windows = (windows - windows.mean(axis=2, keepdims=True)) * (taper * np.sqrt(2 / n) / np.linalg.norm(taper))
    return fft.rfftfreq(n, 1 / recording.sfreq), fft.rfft(windows.astype(np.float32))
