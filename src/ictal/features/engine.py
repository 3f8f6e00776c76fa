"""Windows in, a table out: split the work into batches, run the features on each and name the columns."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ictal.errors import IctalError, listed
from ictal.features.batch import Array, Batch, channel_pairs
from ictal.features.registry import Selection
from ictal.features.steps import Step, plan
from ictal.parallel import current_jobs, parallel_map, resources

# Enough samples to make Python's share of the time small, few enough to stay in the processor's cache.
BATCH_SAMPLES = 500_000

# Each feature's scope, and the names of its values.
Layout = tuple[tuple[str, tuple[str, ...]], ...]


def extract(
    windows: Any,
    sfreq: float | None = None,
    *,
    features: Selection = None,
    ch_names: Sequence[str] | None = None,
    params: Mapping[str, Mapping[str, Any]] | None = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """One row of features per window. What is undefined is NaN, never infinite.

    Parameters
    ----------
    windows
        A (windows, channels, times) array in microvolts, or MNE ``Epochs``, whose good EEG channels are used.
    sfreq, ch_names
        The sampling rate in Hz, and the channels' names (default ``ch0``, ``ch1``, ...). Epochs bring both.
    features
        Names of features or of sets (default ``standard``), and functions. A function gets one
        (channels, times) window, and ``sfreq`` if it has such a parameter; it returns a number, or a row of
        numbers, per channel.
    params
        Parameters by feature, such as ``{"higuchi_fd": {"kmax": 8}}``.
    jobs
        Threads to use (default: all cores). The numbers do not depend on it.
    """
    steps = plan(features, params or {})
    data, rate, names = as_windows(windows, sfreq, ch_names)
    n_windows = len(data)
    if not data.size:  # the columns are those of any other window
        data = np.full((max(n_windows, 1), len(names), 1), np.nan)

    # Freeing one large block, whose pages are never touched, makes glibc keep freed memory of up to that size.
    # Otherwise it hands each batch's arrays back to the system, and faulting them in again is slow.
    np.empty(30 << 20, dtype=np.uint8)
    size = max(1, BATCH_SAMPLES // data[0].size)
    batches = [data[start : start + size] for start in range(0, len(data), size)]
    with resources(jobs):
        if len(batches) == 1 or current_jobs() == 1:
            parts = [_compute(batch, rate, steps) for batch in batches]
        else:
            parts = parallel_map(lambda batch: _compute(batch, rate, steps), batches)
    layouts, blocks = zip(*parts, strict=True)
    if len(set(layouts)) > 1:
        raise IctalError("A feature function gave more values for some windows than for others.")
    return pd.DataFrame(np.concatenate(blocks)[:n_windows], columns=_columns(layouts[0], names).view(), copy=False)


def as_windows(
    windows: Any, sfreq: float | None, ch_names: Sequence[str] | None
) -> tuple[Array, float, tuple[str, ...]]:
    """Check the input of ``extract``; return the array in microvolts, its rate and its channels' names."""
    if hasattr(windows, "get_channel_types"):
        windows, sfreq, ch_names = _from_epochs(windows, sfreq, ch_names)
    wanted = "Give an array of real numbers with the shape (windows, channels, times)"
    try:
        data = np.ma.filled(windows.astype(float), np.nan) if np.ma.isMA(windows) else np.asarray(windows)
    except ValueError:
        raise IctalError(f"The windows differ in length. {wanted}.") from None
    if data.ndim != 3 or data.dtype.kind not in "fiu" or not data.shape[1]:
        hint = ": for one window, windows[None]" if data.ndim == 2 else ""
        raise IctalError(f"The windows have the shape {data.shape} and the type {data.dtype}. {wanted}{hint}.")
    if not (isinstance(sfreq, Real) and 0 < sfreq <= 1e6):
        raise IctalError(f"sfreq is {sfreq!r}. Give the sampling rate in Hz, above 0 and up to a million.")
    if ch_names is None:
        ch_names = [f"ch{index}" for index in range(data.shape[1])]
    names = (ch_names,) if isinstance(ch_names, str) else tuple(map(str, ch_names))
    if not len(set(names)) == len(names) == data.shape[1]:
        raise IctalError(
            f"The windows have {data.shape[1]} channels, but ch_names is {listed(names, 30)}. "
            "Give each channel one name of its own."
        )
    return data, float(sfreq), names


def _from_epochs(epochs: Any, sfreq: float | None, ch_names: Sequence[str] | None) -> tuple[Array, float, Any]:
    rate = epochs.info["sfreq"]
    if sfreq is not None and sfreq != rate:
        raise IctalError(f"sfreq is {sfreq}, but the Epochs were sampled at {rate} Hz. Leave sfreq out.")
    if ch_names is None:
        kinds = zip(epochs.ch_names, epochs.get_channel_types(), strict=True)
        brain = [name for name, kind in kinds if kind in ("eeg", "seeg", "ecog", "dbs")]
        ch_names = [name for name in brain if name not in epochs.info["bads"]]
    if not len(ch_names) or not set(ch_names) <= set(epochs.ch_names):
        raise IctalError(
            f"The Epochs have no {listed(sorted(set(ch_names) - set(epochs.ch_names))) or 'good EEG channel'}. "
            f"Choose with ch_names from: {listed(epochs.ch_names, 30)}."
        )
    return epochs.get_data(picks=list(ch_names), verbose="error") * 1e6, rate, ch_names


def _compute(windows: Array, sfreq: float, steps: list[Step]) -> tuple[Layout, Array]:
    layout, blocks = [], []
    with np.errstate(all="ignore"):
        batch = Batch(windows, sfreq)
        broken = batch.by_window(batch.broken) if batch.broken.any() else None
        for step in steps:
            result = step.compute(batch)
            named = result if isinstance(result, dict) else {"": result}
            block = np.array(list(named.values()), dtype=float).reshape(len(named), len(windows), -1)
            if broken is not None:
                block[:, broken[:, _members(step.scope, batch.n_channels)].any(axis=-1)] = np.nan
            layout.append((step.scope, tuple(f"{step.name}_{end}" if end else step.name for end in named)))
            blocks.append(block.transpose(1, 2, 0).reshape(len(windows), -1))
    values = np.concatenate(blocks, axis=1)
    values[np.isinf(values)] = np.nan
    return tuple(layout), values


def _members(scope: str, n_channels: int) -> Array:
    """The channels behind each of a feature's results in one window."""
    if scope == "channels":
        return np.arange(n_channels)[:, None]
    return channel_pairs(n_channels, scope == "pairs_and_self").T


@lru_cache(maxsize=16)
def _columns(layout: Layout, ch_names: tuple[str, ...]) -> pd.Index:
    columns: list[str] = []
    for scope, values in layout:
        places = ["~".join(ch_names[index] for index in group) for group in _members(scope, len(ch_names))]
        columns += [f"{place}__{value}" for place in places for value in values]
    return pd.Index(columns)
