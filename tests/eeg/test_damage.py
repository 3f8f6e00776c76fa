"""Whatever is done to a header, reading gives a sound recording or an IctalError, soon and in little memory.

For a longer run, set ICTAL_FUZZ to the number of inputs for each format.
"""

import os
import re
import time
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ictal import IctalError, eeg
from tests.edf_files import write_edf
from tests.eeg import vendor_files
from tests.eeg.vendor_files import counts

INPUTS = int(os.environ.get("ICTAL_FUZZ", 100))
NUMBERS = [b"0", b"-1", b"1", b"3", b"99999999", b"1e308", b"1e-320", b"nan", b"inf", b"0,5", b"9" * 30, b"", b"\xb2"]
BYTES = [b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\0\0\0\0", b"\1", b"\x14", b"=", b",", b"\n", b"[", b"-", b".", b"\t"]
EVENTS = [("boundary", 100.5, 9.0), ("BAD_ACQ_SKIP", 201.0, 20.0), (3.0, 301.0, 0.0)]
NOTES = [(1, 2, "sz"), (5, 0.5, "BAD_ACQ_SKIP")]


def _bids(folder):
    (folder / "sub-1_channels.tsv").write_text('name\ttype\tstatus\nC3\tSEEG\tgood\n"C4"\tEEG\tn/a\n')
    return write_edf(folder / "sub-1_eeg.edf", sfreq=16)


def _eeglab(form):
    return lambda folder: vendor_files.write_eeglab(folder / "a.set", counts(seconds=2), form, EVENTS)


FORMATS = {
    "edf": lambda folder: write_edf(folder / "a.edf", sfreq=16, notes=NOTES, times=[0, 1, 5, 6]),
    "bdf": lambda folder: write_edf(folder / "a.bdf", sfreq=16, units=["", "uV"]),
    "bids": _bids,
    "nihon kohden": lambda folder: vendor_files.write_nihon_kohden(
        folder / "a.EEG", [(0, counts(seconds=0.1)), (9, counts(seconds=0.1))], notes=[(0.1, "sz")]
    ),
    "eeg-1200": lambda folder: vendor_files.write_nihon_kohden(
        folder / "a.EEG", [(0, counts(1, 0.1))], device="EEG-1200A V01.00", extended=counts(seconds=0.1)
    ),
    "persyst": lambda folder: vendor_files.write_persyst(
        folder / "a.lay", counts(), comments=["1,2,0,0,sz"], times=["0=10", "400=90.5"]
    ),
    "nicolet": lambda folder: vendor_files.write_nicolet(folder / "a.data", counts()),
    "brainvision": lambda folder: vendor_files.write_brainvision(
        folder / "a.vhdr",
        counts(),
        markers=["New Segment,,401,1,0,20240301100100500000", "Comment,BAD_ACQ_SKIP,3,9,0"],
        DataPoints=800,
        DataOffset=0,
    ),
    "brainvision text": lambda folder: vendor_files.write_brainvision(
        folder / "a.vhdr", b"10 20 30 40\n90 -80 70 1\n" * 9, DataFormat="ASCII", SkipLines=0, SkipColumns=0
    ),
    **{f"eeglab {form}": _eeglab(form) for form in ("flat", "struct fdt", "struct compressed", "struct hdf5")},
}


def damage(content, rng):
    """One to three changes, most of them where the file is not blank."""
    content = bytearray(content)
    for _ in range(rng.integers(1, 4)):
        used = [match.start() for match in re.finditer(rb"[^\0 ]", content)] or [0]
        at, kind = max(0, rng.choice(used) + rng.integers(-2, 3)), rng.integers(10)
        if kind < 4 and (numbers := list(re.finditer(rb"[\d.]+", content))):
            first, last = numbers[rng.integers(len(numbers))].span()
            new = NUMBERS[rng.integers(len(NUMBERS))]
            new = new.ljust(last - first)[:8] if kind < 2 else new
            content[first : first + len(new) if kind < 2 else last] = new
        elif kind < 9:
            new = BYTES[rng.integers(len(BYTES))] if kind < 7 else rng.bytes(1)
            content[at : at + len(new)] = new
        else:
            del content[at : at + rng.choice([1, 20, len(content)])]
    return content


def is_read(path):
    """Whether the file gives a recording, which must then be sound, and not an IctalError."""
    began = time.process_time()
    tracemalloc.start()
    try:
        with suppress(IctalError):
            recording = eeg.read(path)
            edges = np.ravel(recording.segments)
            assert np.isfinite(edges).all() and (np.diff(edges) >= -1e-6).all()
            assert np.isfinite([note[:2] for note in recording.annotations]).all()
            assert recording.data().shape == (len(recording.ch_names), recording.offsets[-1])
            assert recording.fingerprint() and all(map(str, recording.repairs))
            return True
        return False
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2**27
        assert time.process_time() - began < 10  # a guard against a runaway; it takes milliseconds


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_file_gives_a_recording_or_a_message(tmp_path, name):
    path, rng = FORMATS[name](tmp_path), np.random.default_rng(0)
    files = [file for file in sorted(tmp_path.iterdir()) for _ in range(4 if file == path else 2)]
    assert is_read(path)
    outcomes = set()
    for _ in range(INPUTS):
        file = files[rng.integers(len(files))]
        content = file.read_bytes()
        file.write_bytes(damage(content, rng))
        outcomes.add(is_read(path))
        file.write_bytes(content)
    assert outcomes == {True, False}


@pytest.mark.parametrize("name", ["edf", "nihon kohden", "persyst", "brainvision"])
def test_any_pattern_of_pauses_puts_each_sample_and_note_at_its_time(tmp_path, name):
    @given(st.lists(st.tuples(st.integers(1, 3), st.integers(2, 40_000)), min_size=1, max_size=5), st.integers(0, 99))
    def same(stretches, seed):
        lengths, pauses = np.array(stretches).T
        stored = np.cumsum(lengths) - lengths
        starts = stored + np.cumsum(pauses) - pauses
        values, timed = counts(seconds=lengths.sum(), seed=seed), list(zip(stored, starts, lengths, strict=True))
        if name == "edf":
            times = [int(start) + second for _, start, length in timed for second in range(length)]
            notes = [(start + 0.5, 0, "x") for start in starts]
            path = write_edf(tmp_path / "a.edf", vendor_files.SIDES, values / 2, 200, times=times, notes=notes)
        elif name == "nihon kohden":
            blocks = [(int(start), values[:, 200 * at : 200 * (at + length)]) for at, start, length in timed]
            path = vendor_files.write_nihon_kohden(tmp_path / "a.EEG", blocks, notes=[(at + 0.5, "x") for at in stored])
        elif name == "persyst":
            times = [f"{200 * at}={(36000 + start) % 86400}" for at, start, _ in timed]
            comments = [f"{at + 0.5},0,0,0,x" for at in stored]
            path = vendor_files.write_persyst(tmp_path / "a.lay", values, comments=comments, times=times)
        else:
            dates = [(np.datetime64(vendor_files.START) + start * 10**6).item() for start in starts]
            markers = [
                f"New Segment,,{200 * at + 1},1,0,{d:%Y%m%d%H%M%S%f}" for at, d in zip(stored, dates, strict=True)
            ]
            markers += [f"Comment,x,{200 * at + 101},0,0" for at in stored]
            path = vendor_files.write_brainvision(tmp_path / "a.vhdr", values, markers=markers)
        recording, step = eeg.read(path), 1 / 10.24 if name == "nihon kohden" else 0.5
        assert recording.segments == tuple(zip(starts, starts + lengths, strict=True))
        assert [note.onset_s for note in recording.annotations] == list(starts + 0.5)
        np.testing.assert_allclose(recording.data(starts[-1]), values[:, 200 * stored[-1] :] * step, atol=0.01)

    same()
