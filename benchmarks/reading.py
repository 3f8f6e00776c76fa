"""Reading and filtering against MNE, and the memory that a day-long recording takes. The files are simulated.

Each side runs in its own process, on one thread. Peak memory is that of the whole process.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import print_table

CHANNELS = "Fp1 Fp2 F3 F4 C3 C4 P3 P4 O1 O2 F7 F8 T7 T8 P7 P8 Fz Cz Pz A1 A2 FT9 FT10"


def write_noise(path, hours, sfreq):
    """Repeat ten minutes of noise, so that making a long file takes little memory."""
    import edfio

    rng = np.random.default_rng(0)
    signal = edfio.BdfSignal if path.suffix == ".bdf" else edfio.EdfSignal
    signals = [
        signal(rng.normal(0, 30, 600 * sfreq), sfreq, label=name, physical_dimension="uV", physical_range=(-800, 800))
        for name in CHANNELS.split()
    ]
    whole = (edfio.Bdf if path.suffix == ".bdf" else edfio.Edf)(signals).to_bytes()
    header = bytearray(whole[: 256 * (len(signals) + 1)])
    header[236:244] = str(3600 * hours).encode().ljust(8)
    with path.open("wb") as file:
        file.write(header)
        for _ in range(6 * hours):
            file.write(whole[len(header) :])


def with_ictal(path):
    from ictal import eeg

    recording = eeg.read(path)
    preparation = eeg.Preparation(
        channels=recording.ch_names, sfreq=256, highpass_hz=0.5, lowpass_hz=70, notch_hz=(50,)
    )
    return eeg.prepared(recording, preparation, 0, recording.duration_s)


def with_mne(path):
    import mne

    mne.set_log_level("error")
    raw = mne.io.read_raw(path, preload=True).notch_filter(50).filter(0.5, 70)
    return raw if raw.info["sfreq"] == 256 else raw.resample(256, method="polyphase")


def features(path):
    import ictal

    ictal.export_features(path, path.with_suffix(".parquet"), jobs=2, overwrite=True)


def measure(name, path):
    """Processor seconds, and peak MiB."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    command = [sys.executable, __file__, "--child", name, str(path)]
    return json.loads(subprocess.run(command, env=os.environ | threads, stdout=subprocess.PIPE, check=True).stdout)


def child(name, path):
    def call():
        start = time.process_time()
        globals()[name](path)
        return time.process_time() - start

    first_s = call()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps([first_s if name == "features" else min(call(), call()), peak]))


def main(folder):
    def noise(name, hours, sfreq):  # in a child, since a new process starts with its parent's peak memory
        subprocess.run([sys.executable, __file__, "--write", str(folder / name), str(hours), str(sfreq)], check=True)
        return folder / name

    rows = []
    for name, sfreq in (("a.edf", 256), ("a.bdf", 256), ("b.edf", 500)):
        path = noise(name, 1, sfreq)
        (ours, our_peak), (theirs, their_peak) = measure("with_ictal", path), measure("with_mne", path)
        times = f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}x"
        rows.append([f"{path.suffix[1:].upper()}, {sfreq} Hz", *times, f"{our_peak:.0f}", f"{their_peak:.0f}"])
    print_table(["One hour, 23 channels", "Ictal", "MNE", "Ratio", "Ictal MiB", "MNE MiB"], rows)
    if "--day" in sys.argv:
        rows = [[f"{hours} h", f"{measure('features', noise('long.edf', hours, 256))[1]:.0f}"] for hours in (1, 24)]
        print_table(["`ictal features`, 23 channels, 2 cores", "Peak MiB"], rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        child(sys.argv[2], Path(sys.argv[3]))
    elif sys.argv[1:2] == ["--write"]:
        write_noise(Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
