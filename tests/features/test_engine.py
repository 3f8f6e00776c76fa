"""What holds for every feature, and how `extract` treats its input."""

import os
import shutil
import subprocess
import sys
import tracemalloc
from functools import partial
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numba.extending import is_jitted
from numpy.testing import assert_allclose, assert_array_equal

import ictal
from ictal.errors import IctalError
from ictal.features import SETS, engine, extract, parse_column

NAMES = ["C3", "C4", "O1"]
everything = partial(extract, features="all", ch_names=NAMES, jobs=1)


@pytest.fixture(scope="module")
def windows(simulate):
    return np.array([simulate(3, 640, seed=seed) for seed in range(7)])


@pytest.fixture(scope="module")
def table(windows):
    return everything(windows, 256)


def test_ordinary_eeg_has_every_value(table):
    assert np.isfinite(table.to_numpy()).all()
    assert table.columns.is_unique
    assert {"C3__rms", "C3__pow_freq_bands_alpha", "C3~C4__phase_lock_val", "C3~C3__band_cov_alpha"} <= set(table)
    assert {parse_column(column)[1] for column in table} == set(SETS["all"])


@pytest.mark.parametrize(
    ("name", "per_channel", "per_pair"), [("standard", 102, 0), ("forecast", 53, 3), ("outcome", 13, 0)]
)
def test_sets_have_their_sizes(windows, name, per_channel, per_pair):
    assert extract(windows[:1, :2], 256, features=name).shape == (1, 2 * per_channel + per_pair)


def test_a_feature_alone_has_the_values_it_has_among_others(windows, table):
    for name in SETS["all"]:
        alone = everything(windows, 256, features=name)
        assert_array_equal(alone, table[alone.columns], err_msg=name)


@pytest.mark.parametrize(("batch", "jobs"), [(1, 1), (2, 2), (3, 2)])
def test_values_depend_on_neither_batch_nor_jobs(windows, table, monkeypatch, batch, jobs):
    monkeypatch.setattr(engine, "BATCH_SAMPLES", batch * windows[0].size)
    assert_array_equal(everything(windows, 256, jobs=jobs), table)


def test_type_and_memory_layout_do_not_matter_and_the_input_is_untouched(windows):
    whole = np.round(windows[:2] * 10)
    expected, before = everything(whole, 256), whole.copy()
    for variant in (whole.astype("f4"), whole.astype(">i2"), np.asfortranarray(whole), whole.tolist()):
        assert_array_equal(everything(variant, 256), expected)
    assert whole.flags.writeable
    assert_array_equal(whole, before)


def test_each_kernel_is_compiled_for_one_signature(table):
    modules = [module for name, module in sys.modules.items() if name.startswith("ictal.features.")]
    kernels = {item for module in modules for item in vars(module).values() if is_jitted(item)}
    assert len(kernels) > 20
    assert [kernel for kernel in kernels if len(kernel.signatures) > 1] == []


def test_a_large_offset_changes_only_what_measures_it(eeg):
    x, sfreq = eeg
    plain, shifted = (everything(x[None] + offset, sfreq).iloc[0] for offset in (0, 1e6))
    changed = {parse_column(column)[1] for column in plain.index[~np.isclose(plain, shifted, 1e-5, 1e-7)]}
    assert changed == {"mean", "rms", "quantile", "zero_crossings", "teager_kaiser_energy"}


def test_channel_order_does_not_matter(eeg):
    x, sfreq = eeg
    forward = everything(x[None], sfreq)
    backward = everything(x[None, ::-1], sfreq, ch_names=NAMES[::-1])
    backward.columns = backward.columns.str.replace(r"^(\w+)~(\w+?)__", r"\2~\1__", regex=True)
    assert_allclose(backward[forward.columns], forward, rtol=1e-5)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e300])
def test_a_bad_sample_spoils_only_its_channel_and_window(windows, table, bad):
    spoilt = windows.copy()
    spoilt[2, 1, 100] = bad
    expected = table.copy()
    expected.loc[2, expected.columns.str.contains("C4")] = np.nan
    assert_array_equal(everything(spoilt, 256), expected)


def test_masked_samples_count_as_missing(windows):
    masked = np.ma.masked_array(windows[:1], windows[:1] == windows[0, 1, 5])
    assert extract(masked, 256, features="rms").isna().to_numpy().tolist() == [[False, True, False]]


@pytest.mark.parametrize("level", [0, 0.1, -4321.7])
def test_a_flat_channel_has_sizes_of_zero_and_no_shape(windows, table, level):
    flat = windows[:1].copy()
    flat[0, 1] = level
    row = everything(flat, 256).iloc[0]
    affected = row.index.str.contains("C4")
    assert_array_equal(row[~affected], table.iloc[0][~affected])
    defined = row[affected].dropna()
    assert {parse_column(column)[1] for column in defined.index} == {
        *("mean", "rms", "quantile", "variance", "std", "ptp_amp", "line_length", "zero_crossings"),
        *("hjorth_activity", "hjorth_mobility_spect", "hjorth_complexity_spect", "abs_pow_freq_bands"),
        *("total_power", "energy_freq_bands", "wavelet_coef_energy", "teager_kaiser_energy", "band_cov"),
    }
    assert not defined.drop(["C4__mean", "C4__rms", "C4__quantile", "C4__zero_crossings"]).any()


def test_short_windows_keep_the_columns_and_have_no_infinity(windows, table):
    for n_times in range(70):
        short = everything(windows[:2, :, :n_times], 256)
        assert short.columns.equals(table.columns)
        assert len(short) == 2
        assert not np.isinf(short.to_numpy()).any()
        assert short["C3__rms"].notna().all() == (n_times > 0)


def test_no_windows_give_no_rows(windows, table):
    pd.testing.assert_frame_equal(everything(windows[:0], 256), table[:0])


@given(arrays(float, array_shapes(min_dims=3, max_dims=3, max_side=3)), st.integers(1, 200), st.floats(0.1, 5000))
def test_no_input_gives_infinity_or_a_warning(samples, n_times, sfreq):
    picks = np.random.default_rng(n_times).integers(samples.shape[2], size=n_times)
    assert not np.isinf(extract(samples[..., picks], sfreq, features="all").to_numpy()).any()


def test_memory_is_linear_in_window_length(simulate):
    def peak(n_times):
        x = simulate(3, n_times)[None]
        tracemalloc.start()
        try:
            everything(x, 256)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(100)  # compile first
    assert peak(16_000) < 10 * peak(2_000)


def test_epochs_give_their_good_eeg_channels_in_microvolts(windows, table):
    info = mne.create_info([*NAMES, "T3", "ECG"], 256, ["eeg"] * 4 + ["ecg"])
    info["bads"] = ["T3"]
    epochs = mne.EpochsArray(np.concatenate([windows, windows[:, :2]], axis=1) / 1e6, info, verbose="error")
    columns = ["C3__rms", "C4__rms", "O1__rms"]
    pd.testing.assert_frame_equal(extract(epochs, features="rms"), table[columns])
    assert_allclose(extract(epochs, features="rms", ch_names=["T3", "C4"]), table[columns[:2]])
    with pytest.raises(IctalError, match="sampled at 256"):
        extract(epochs, 128)
    with pytest.raises(IctalError, match="no Cz"):
        extract(epochs, ch_names=["Cz"])


def test_users_functions_get_a_window_the_rate_and_their_parameters(windows):
    def duration(data, sfreq, factor=1):
        data[:] = 0  # must not reach the other features
        return np.full(len(data), factor * data.shape[1] / sfreq)

    def ends(data):
        return data[:, [0, -1]]

    frame = extract(windows[:, :1], 256, features=[duration, ends, "mean"], params={"duration": {"factor": 2}})
    assert list(frame) == ["ch0__duration", "ch0__ends_0", "ch0__ends_1", "ch0__mean"]
    x = windows[:, 0]
    assert_allclose(frame, np.transpose([np.full(7, 5), x[:, 0], x[:, -1], x.mean(axis=1)]))


def test_a_numpy_function_serves_with_its_axis(windows):
    frame = extract(windows, 256, features=partial(np.median, axis=1))
    assert list(frame) == ["ch0__median", "ch1__median", "ch2__median"]
    assert_array_equal(frame, np.median(windows, axis=2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"windows": np.zeros((3, 100))}, r"shape \(3, 100\).*windows\[None\]"),
        ({"windows": np.zeros((1, 1, 9), complex)}, "real numbers"),
        ({"windows": [np.zeros((1, 9)), np.zeros((1, 8))]}, "differ in length"),
        ({"sfreq": None}, "sampling rate"),
        ({"sfreq": np.nan}, "sampling rate"),
        ({"ch_names": ["C3", "C4"]}, "3 channels"),
        ({"ch_names": ["C3", "C3", "O1"]}, "name of its own"),
        ({"features": ["line_lenght"]}, "Did you mean 'line_length'"),
        ({"features": []}, "No feature"),
        ({"features": [lambda data: data[:, 0]]}, "no name"),
        ({"features": [np.median]}, r"returned the shape \(\)"),
        ({"features": [np.mean, "mean"]}, "Two of the chosen features"),
        ({"params": {"higuchi": {}}}, "Did you mean 'higuchi_fd'"),
        ({"params": {"higuchi_fd": 8}}, "as a dictionary"),
        ({"params": {"higuchi_fd": {"k_max": 8}}}, "Did you mean 'kmax'"),
        ({"params": {"higuchi_fd": {"kmax": 0}}}, "kmax of higuchi_fd cannot be 0"),
        ({"params": {"svd_entropy": {"tau": 1.5}}}, "cannot be 1.5"),
        ({"params": {"rms": {"axis": 1}}}, "no parameters"),
        ({"params": {"pow_freq_bands": {"freq_bands": [8, 4]}}}, "lower edge first"),
        ({"params": {"wavelet_stats": {"wavelet_name": "morlet"}}}, "no wavelet called"),
        ({"jobs": 0}, "jobs is 0"),
    ],
)
def test_bad_input_is_explained(windows, options, message):
    with pytest.raises(IctalError, match=message):
        extract(**({"windows": windows, "sfreq": 256} | options))


def run_python(code, **environment):
    command = [sys.executable, "-W", "error", "-c", code]
    return subprocess.run(command, env=os.environ | environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_heavy_libraries_are_imported_only_when_needed(table):
    loaded = run_python(
        "import sys, ictal.features as f; f.resolve('all'); print('numba' in sys.modules);"
        "f.extract([[[1, 2, 4] * 200] * 2], 256, features='all');"
        "print({'sklearn', 'mne', 'scipy.signal', 'scipy.stats'} & set(sys.modules))"
    )
    assert loaded.split() == ["False", "set()"]


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    shutil.copytree(Path(ictal.__file__).parent, tmp_path / "ictal", ignore=shutil.ignore_patterns("__pycache__"))
    blocked = tmp_path / "ictal" / "features" / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    output = run_python(
        "import ictal.features as f; print(f.extract([[[3, -3]]], 1, features='rms').iat[0, 0], f.__file__)",
        PYTHONPATH=str(tmp_path),
        **dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked)),
    )
    assert output.startswith(f"3.0 {tmp_path}")
