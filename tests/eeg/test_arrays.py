import h5py
import mne
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import ictal
from ictal import IctalError
from ictal.settings.reading import ReadingSettings

pytestmark = pytest.mark.usefixtures("no_charts")
SIGNAL = np.random.default_rng(0).normal(0, 30, (3, 2000))
NAMES = ("C3", "C4", "Cz")
QUICK = {"jobs": 1, "folds": 3, "repeats": 1, "models": "naive_bayes", "features": "rms,line_length"}


def read(path, **stated):
    return ictal.read(path, ReadingSettings(**stated))


@pytest.mark.parametrize("stored", [SIGNAL, SIGNAL.T])
def test_either_orientation_is_read_at_the_stated_rate(stored, tmp_path):
    np.save(tmp_path / "a.npy", stored / 1e6)
    with pytest.raises(IctalError, match="`sfreq`"):
        read(tmp_path / "a.npy")
    with pytest.raises(IctalError, match="`unit`"):
        read(tmp_path / "a.npy", sfreq=200)
    recording = read(tmp_path / "a.npy", sfreq=200, unit="V", ch_names=NAMES)
    assert recording.duration_s == 10 and recording.data(1, 2, "C4")[0] == pytest.approx(SIGNAL[1, 200:400])


def test_an_ambiguous_axis_or_variable_lists_the_choices(tmp_path):
    np.save(tmp_path / "a.npy", SIGNAL.reshape(20, 300))
    with pytest.raises(IctalError, match='"channels,times" or "times,channels"'):
        read(tmp_path / "a.npy", sfreq=10)
    cut = read(tmp_path / "a.npy", sfreq=100, axes="segments,times")
    assert len(cut.segments) == 20 and cut.data(2, 7)[0] == pytest.approx(SIGNAL.ravel()[200:700])
    savemat(tmp_path / "a.mat", {"raw": SIGNAL, "clean": SIGNAL[::-1], "Fs": 200})
    with pytest.raises(IctalError, match=r"raw \(3, 2000\), clean \(3, 2000\).*`variable`"):
        read(tmp_path / "a.mat")
    assert read(tmp_path / "a.mat", variable="clean").data() == pytest.approx(SIGNAL[::-1])


def test_a_matlab_struct_brings_its_rate_and_names_in_both_versions(tmp_path):
    fields = {"data": SIGNAL, "sampling_frequency": 250, "channels": np.array(NAMES, dtype=object)}
    savemat(tmp_path / "5.mat", {"segment_1": fields}, do_compression=True)
    with h5py.File(tmp_path / "7.mat", "w", userblock_size=512) as file:
        file["s/data"], file["s/fs"] = SIGNAL.T, [[250.0]]
        for name in NAMES:
            file[f"#refs#/{name}"] = np.frombuffer(name.encode("utf-16-le"), "<u2")[:, None]
            file[f"#refs#/{name}"].attrs["MATLAB_class"] = np.bytes_("char")
        file["s/channels"] = np.array([[file[f"#refs#/{name}"].ref] for name in NAMES], h5py.ref_dtype)
    for name in ("5.mat", "7.mat"):
        recording = read(tmp_path / name, sfreq=100)
        assert (recording.sfreq, recording.ch_names) == (250, NAMES) and recording.data() == pytest.approx(SIGNAL)


def test_epochs_an_array_and_files_give_the_same_study(tmp_path):
    labels, patients = np.array(["calm", "loud"] * 12), np.arange(24) // 4
    x = np.random.default_rng(0).normal(0, 20, (24, 3, 256)) * np.where(labels == "loud", 1.1, 1)[:, None, None]
    events = np.column_stack([np.arange(24), np.zeros(24, int), 1 + (labels == "loud")])
    epochs = mne.EpochsArray(
        x / 1e6, mne.create_info(list(NAMES), 128, "eeg"), events, event_id={"calm": 1, "loud": 2}, verbose="error"
    )
    for number, segment in enumerate(x):
        np.save(tmp_path / f"{number}.npy", segment)
    table = pd.DataFrame({"path": [f"{number}.npy" for number in range(24)], "patient": patients, "label": labels})
    table.to_csv(tmp_path / "cohort.csv", index=False)
    stated = QUICK | {"sfreq": 128, "ch_names": NAMES}
    runs = {
        "epochs": ictal.study("classify", epochs, patients=patients, out=tmp_path / "a", **QUICK),
        "array": ictal.study("classify", x, labels=labels, patients=patients, out=tmp_path / "b", **stated),
        "files": ictal.study("classify", tmp_path, window=2, out=tmp_path / "c", **stated),
    }
    expected = runs["epochs"].predict(epochs)["p_loud"].to_numpy()
    for run in runs.values():
        assert run.predictions["p_loud"].to_numpy() == pytest.approx(runs["epochs"].predictions["p_loud"], abs=1e-3)
    assert ictal.load(tmp_path / "b").predict(x)["p_loud"].to_numpy() == pytest.approx(expected, abs=1e-3)
    assert runs["files"].predict(tmp_path / "3.npy")["p_loud"].item() == pytest.approx(expected[3], abs=1e-3)
    with pytest.raises(IctalError, match="24 segments, and `labels` has"):
        ictal.study("classify", x, labels=labels[1:], patients=patients, out=tmp_path / "d", **stated)


def test_a_rate_that_recordings_were_brought_to_is_not_assumed_of_an_array(eeg_cohort, tmp_path):
    np.save(tmp_path / "a.npy", SIGNAL)
    run = ictal.study("classify", eeg_cohort, out=tmp_path / "run", sfreq=100, **QUICK)
    with pytest.raises(IctalError, match="does not state one sampling rate"):
        run.predict(tmp_path / "a.npy")
