"""Time the features against mne-features, antropy, nolds and SciPy, on real EEG and one thread each.

    python benchmarks/features.py [DATA_FOLDER] [each sizes sets threads export compile] [FEATURE ...]

Name parts or features to run only those. Ictal's times are of `extract`, table included; a peer's are of its
bare function. They are processor time, which other programs disturb less, except where threads are compared.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import cache, partial
from inspect import signature
from pathlib import Path

import edfio
import numpy as np
from threadpoolctl import threadpool_limits
from timing import best_of, data_folder, print_table

import ictal
from ictal.features import SETS, extract

warnings.simplefilter("ignore")

SFREQ = 256.0
USUAL = (22, 1280)
SIZES = [(2, 512), (8, 2560), (64, 256)]
BUDGET_S = 0.15
UNIVARIATE = [name for name in SETS["forecast"][:24] if name != "spect_slope"]  # which crashes in mne-features


def cpu_seconds(function, repeats=1):
    """The least processor time of several calls."""

    def once():
        start = time.process_time()
        function()
        return time.process_time() - start

    return min(once() for _ in range(repeats))


@cache
def clips():
    """(clips, 22 channels, 10 s) from CHB-MIT."""
    files = sorted((data_folder() / "chbmit-23ch").glob("*.edf"))
    return np.array([[signal.data[:2560] for signal in edfio.read_edf(file).signals[:22]] for file in files])


@cache
def windows(size):
    """Up to 2,000 windows from random places in the clips. More than 22 channels span several clips."""
    n_channels, n_times = size
    rows = np.tile(clips().reshape(-1, 2560), (2, 1))
    starts = np.random.default_rng(0).integers(
        2561 - n_times, size=2000 if size == USUAL else min(2000, 10**7 // n_channels // n_times)
    )
    return np.array([rows[22 * (i % 8) :][:n_channels, start : start + n_times] for i, start in enumerate(starts)])


@cache
def peers():
    """By feature, the libraries' functions of one (channels, times) window."""
    import antropy
    import nolds
    from mne_features import bivariate, univariate
    from scipy import signal, stats
    from statsmodels.regression import yule_walker

    def by_channel(function, **options):
        return lambda x: [function(row, **options) for row in x]

    def coherence(x):
        first, second = np.triu_indices(len(x), 1)
        return signal.coherence(x[first], x[second], SFREQ, nperseg=min(256, x.shape[1] // 2))

    found = {name: {} for name in SETS["all"]}
    for name in found.keys() - {"spect_slope"}:
        function = getattr(univariate, f"compute_{name}", None) or getattr(bivariate, f"compute_{name}", None)
        if function:
            wants_rate = "sfreq" in signature(function).parameters
            found[name]["mne-features"] = partial(function, SFREQ) if wants_rate else function
    others = [
        ("antropy", antropy.hjorth_params, "hjorth_mobility hjorth_complexity"),
        ("antropy", antropy.num_zerocross, "zero_crossings"),
        ("antropy", antropy.katz_fd, "katz_fd"),
        ("antropy", antropy.petrosian_fd, "petrosian_fd"),
        ("antropy", antropy.perm_entropy, "perm_entropy"),
        ("antropy", partial(antropy.spectral_entropy, sf=SFREQ, method="welch"), "spect_entropy"),
        ("antropy", by_channel(antropy.higuchi_fd), "higuchi_fd"),
        ("antropy", by_channel(antropy.detrended_fluctuation), "dfa"),
        ("antropy", by_channel(antropy.app_entropy), "app_entropy"),
        ("antropy", by_channel(antropy.sample_entropy), "samp_entropy"),
        ("antropy", by_channel(antropy.svd_entropy, order=10, delay=2), "svd_entropy"),
        ("nolds", by_channel(nolds.hurst_rs, fit="poly"), "hurst_exp"),
        ("nolds", by_channel(nolds.lyap_r, fit="poly"), "lyapunov_exp"),
        ("statsmodels", by_channel(yule_walker, order=12, method="mle"), "ar_coefs"),
        ("NumPy", partial(np.var, axis=1), "hjorth_activity"),
        ("NumPy", np.corrcoef, "time_corr"),
        ("SciPy", coherence, "coherence"),
        ("SciPy", lambda x: [stats.skew(x[:, 2**k :] - x[:, : -(2**k)], axis=1) for k in range(6)], "time_asymmetry"),
        ("SciPy", signal.periodogram, "abs_pow_freq_bands log_pow_freq_bands total_power"),
        ("SciPy", signal.periodogram, "narrow_pow_bands narrow_pow_contrast"),
    ]
    for library, function, names in others:
        for name in names.split():
            found[name][library] = function
    return found


@cache
def peer_seconds(name, library, size):
    """Per window, over as many as fit the budget: a slow peer gets only one."""
    function, x = peers()[name][library], windows(size)
    function(x[0, :2])
    total = count = 0
    while total < BUDGET_S and count < len(x):
        total, count = total + cpu_seconds(partial(function, x[count])), count + 1
    return total / count


def fastest_peer(name, size):
    return min(((peer_seconds(name, library, size), library) for library in peers()[name]), default=(None, "none"))


def own_seconds(features, size):
    """For a single window, and per window of many."""
    run = partial(extract, sfreq=SFREQ, features=features, jobs=1)
    x = windows(size)
    single = cpu_seconds(lambda: run(x[:1]), 5)
    many = x[: int(np.clip(BUDGET_S / (cpu_seconds(lambda: run(x[:16])) / 16), 16, len(x)))]
    return single, cpu_seconds(lambda: run(many), 2) / len(many)


def ms(seconds):
    return "" if seconds is None else f"{seconds * 1e3:,.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def ratio(peer, own):
    return "" if peer is None else f"{peer / own:,.{1 if peer < 10 * own else 0}f}x"


def each(names):
    rows = []
    for name in names:
        (peer, library), (single, many) = fastest_peer(name, USUAL), own_seconds(name, USUAL)
        rows.append([f"`{name}`", library, ms(peer), ms(many), ratio(peer, many), ratio(peer, single)])
    print_table(["Feature", "Fastest peer", "Peer, ms", "Ictal, ms", "Many windows", "One window"], rows)


def sizes(names):
    def cell(name, size):
        return " / ".join(ratio(fastest_peer(name, size)[0], own) for own in own_seconds(name, size)[::-1])

    rows = [[f"`{name}`", *(cell(name, size) for size in SIZES)] for name in names if peers()[name]]
    print_table(["Feature (many windows / one)", *(f"{channels} x {times:,}" for channels, times in SIZES)], rows)


def sets(_):
    def mne_features(names, size):
        return sum(peer_seconds(name, "mne-features", size) for name in names if name != "spect_slope")

    def fastest(names, size):  # one call gives all of the powers, and one both Hjorth ratios
        return sum(fastest_peer(name, size)[0] for name in names if name not in ("total_power", "hjorth_complexity"))

    rows = []
    for label, names, size, peer_of in [
        ("The 24 univariate of `forecast`", SETS["forecast"][:24], USUAL, mne_features),
        ("`forecast`", SETS["forecast"], USUAL, mne_features),
        ("`outcome`", SETS["outcome"], (19, 1280), fastest),
        ("`outcome`", SETS["outcome"], (19, 2560), fastest),
        ("`standard`", SETS["standard"], USUAL, lambda *_: None),
        ("`all`", SETS["all"], USUAL, lambda *_: None),
    ]:
        peer, (single, many) = peer_of(names, size), own_seconds(names, size)
        rows.append([label, f"{size[0]} x {size[1]:,}", ms(peer), ms(many), ratio(peer, many), ratio(peer, single)])
    print_table(["Set", "Window", "Peers, ms", "Ictal, ms", "Many windows", "One window"], rows)


def threads(_):
    rows = []
    for name, count in [("standard", 2000), ("forecast", 200), ("outcome", 200)]:
        run = partial(extract, windows(USUAL)[:count], SFREQ, features=name)
        one, two = (best_of(partial(run, jobs=jobs), 2) for jobs in (1, 2))
        rows.append([f"`{name}`", f"{count:,}", f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x"])
    print_table(["Set", "Windows", "One thread, s", "Two threads, s", "Gain"], rows)


def export(_):
    """From an EDF file of the clips, repeated, through filtering to Parquet."""
    import mne
    from mne_features.feature_extraction import extract_features

    def with_mne(source, target):
        raw = mne.io.read_raw_edf(source, preload=True, verbose="error").filter(0.5, 100, verbose="error")
        x = mne.make_fixed_length_epochs(raw, 5, verbose="error").get_data(units="uV", verbose="error")
        table = extract_features(x, SFREQ, UNIVARIATE, return_as_df=True)
        table.set_axis(["_".join(column) for column in table], axis=1).to_parquet(target)

    labels = [signal.label for signal in edfio.read_edf(next((data_folder() / "chbmit-23ch").glob("*.edf"))).signals]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for label, names, minutes in [
            ("23 univariate", UNIVARIATE, 20),
            ("`standard`", "standard", 20),
            ("`standard`", "standard", 200),
            ("`forecast`", "forecast", 20),
        ]:
            source, target = Path(folder, f"{minutes}.edf"), Path(folder, "features.parquet")
            if not source.exists():
                x = np.tile(np.hstack(clips()), minutes * 60 // 80)
                signals = zip(x, labels, strict=False)
                edfio.Edf(
                    [edfio.EdfSignal(row, SFREQ, label=name, physical_dimension="uV") for row, name in signals]
                ).write(source)
            own = cpu_seconds(
                partial(ictal.export_features, source, target, features=names, window=5, jobs=1, overwrite=True), 2
            )
            peer = cpu_seconds(partial(with_mne, source, target)) if names == UNIVARIATE else None
            rows.append([label, minutes, f"{own:.2f}", ratio(60 * minutes, own), ratio(peer, own)])
    print_table(["EDF to Parquet", "Minutes of EEG", "Ictal, s", "Against real time", "Against MNE"], rows)


def first_use(_):
    """A new process that imports Ictal and extracts one window, before and after the kernels are cached."""
    rows = []
    for name in ("standard", "all"):
        code = f"import ictal.features as f; f.extract([[[1, 2, 4, 3] * 320] * 2], 256, features={name!r})"
        with tempfile.TemporaryDirectory() as folder:
            environment = os.environ | {"NUMBA_CACHE_DIR": folder}
            run = partial(subprocess.run, [sys.executable, "-c", code], env=environment, check=True)
            spent = [sum(os.times()[2:4])]
            for _ in range(2):
                run()
                spent.append(sum(os.times()[2:4]))
            rows.append([f"`{name}`", *(f"{seconds:.1f}" for seconds in np.diff(spent))])
    print_table(["Set", "First use, s", "Later, s"], rows)


PARTS = {"sets": sets, "each": each, "sizes": sizes, "threads": threads, "export": export, "compile": first_use}

if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if word in PARTS or not Path(word).is_dir()]
    features = [word for word in words if word not in PARTS]
    chosen = [word for word in words if word in PARTS] or (["each", "sizes"] if features else PARTS)
    peers()  # load their libraries first, so that the limit reaches them
    with threadpool_limits(1):
        for part in chosen:
            PARTS[part](ictal.features.resolve(features or "all"))
