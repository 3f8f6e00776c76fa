"""Where EEG holds nothing to judge: from each channel's fault to a verdict on a window or a whole recording.

A verdict is a ``fault``, which is empty or says why there is no answer, and the ``dead`` channels, joined by commas.
"""

import numpy as np
import pandas as pd

from ictal import eeg
from ictal.eeg.quality import Fault, recorded_rows, window_faults

_WORDS = {
    Fault.MISSING: "samples are missing",
    Fault.FLAT: "the leads are flat",
    Fault.RAILED: "the leads are at the amplifier's limits",
    Fault.HUM: "the leads hold mains hum alone",
    Fault.IMPOSSIBLE: "larger than any EEG: check the file's unit",
}
_REASONS = np.array([_WORDS.get(fault, "") for fault in Fault], dtype=object)


def measure_faults(
    recording: eeg.Recording, preparation: eeg.Preparation, starts: np.ndarray, window_s: float
) -> pd.DataFrame:
    """Each window's ``Fault`` on each of the recorded channels that ``preparation`` reads."""
    recording = eeg.fitted(recording, preparation)
    rows = recorded_rows(recording, preparation)
    return pd.DataFrame(window_faults(recording, rows, starts, window_s), columns=[recording.ch_names[r] for r in rows])


def window_verdicts(faults: pd.DataFrame) -> pd.DataFrame:
    """There is nothing to judge once over a third of the channels hold no EEG. One lead of several is never enough."""
    codes = faults.to_numpy()
    dead = codes > Fault.LOUD
    count, channels = dead.sum(axis=1), dead.shape[1]
    fault, names = np.full((2, len(codes)), "", dtype=object)
    for window in np.flatnonzero(count):
        names[window] = ", ".join(faults.columns[dead[window]])
        if 3 * count[window] > channels and count[window] >= min(2, channels):
            fault[window] = _REASONS[np.bincount(codes[window, dead[window]]).argmax()]
    return pd.DataFrame({"fault": fault, "dead": names}, dtype="str")


def recording_verdict(faults: pd.DataFrame) -> dict[str, str]:
    """What holds for half of the windows. A channel that is loud for so long is as good as dead."""
    reasons = window_verdicts(faults)["fault"]
    void = reasons[reasons != ""]
    fault = f"{void.mode()[0]} ({len(void) / len(reasons):.0%} of the time)" if 2 * len(void) >= len(reasons) else ""
    return {"fault": fault, "dead": ", ".join(faults.columns[(faults.to_numpy() >= Fault.LOUD).mean(axis=0) >= 0.5])}
