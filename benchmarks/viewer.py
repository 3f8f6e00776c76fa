"""The viewer on a simulated day of EEG beside MNE's browsers, and how often a planted focus is named.

    python benchmarks/viewer.py [speed] [why]

It needs Chromium and 1 GB of scratch space. MNE's Qt browser is timed too, given mne-qt-browser and a display
(`xvfb-run` gives one).
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np
from timing import print_table, timed

import ictal
from ictal.cohorts.simulate.recordings import simulate_recordings
from ictal.cohorts.simulate.signals import CHANNELS, Person, field, rhythm, write_edf
from ictal.cohorts.simulate.timelines import simulate_timelines

DAY_S, PART_S, TURNS = 86_400, 600, 30
# From the key to the frame after the page is drawn. No page at a random time was fetched ahead.
TURN = """async (seconds) => {
  const [input, canvas] = ["time", "traces"].map((id) => document.getElementById(id));
  const began = performance.now();
  input.value = seconds;
  input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  await new Promise((done) =>
    new MutationObserver(() => canvas.dataset.start == seconds && done()).observe(canvas, { attributes: true }));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - began;
}"""


def day_of_eeg(path):
    """23 channels at 256 Hz: ten simulated minutes, over and over."""
    rng, channels = np.random.default_rng(0), (*CHANNELS, "T1", "T2", "A1", "A2")
    write_edf(path, Person.draw(rng, channels).eeg(rng, PART_S, 256), 256, channels)
    content, header = path.read_bytes(), 256 * (len(channels) + 1)
    with path.open("wb") as file:
        file.write(content[:236] + f"{DAY_S:<8}".encode() + content[244:header])
        for _ in range(DAY_S // PART_S):
            file.write(content[header:])
    return path


def ictal_times(browser, path, places, *options):
    page, began = browser.new_page(viewport={"width": 1366, "height": 768}), time.perf_counter()
    command = [sys.executable, "-m", "ictal", "view", path, "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.set_default_timeout(600_000)
            page.goto(server.stdout.readline())
            page.wait_for_selector("#traces[data-start]")
            first_s = time.perf_counter() - began
            page.select_option("#montage", "As recorded")
            busy = [page.evaluate(TURN, place) for place in places]
            page.wait_for_selector("#overview[data-done]")
            overview_s = time.perf_counter() - began
            if options:
                page.wait_for_selector("#tally:not(:empty)")
            idle = [page.evaluate(TURN, place) for place in places]
            peak_kib = Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        finally:
            page.close()
            server.terminate()
    return [f"{first_s:.1f}", f"{median(idle):.0f}", f"{median(busy):.0f}", f"{overview_s:.0f}", int(peak_kib) // 1024]


def mne_turn_ms(path, places, backend):
    """The same page with the same filters, drawn off the screen."""
    os.environ |= {"MPLBACKEND": "agg", "QT_QPA_PLATFORM": "offscreen"}
    import mne

    mne.set_log_level("error")
    mne.viz.set_browser_backend(backend)
    raw = mne.io.read_raw_edf(path)
    figure = raw.plot(duration=10, n_channels=23, highpass=0.5, lowpass=70, show=False, precompute=False)
    if backend == "qt":
        figure.resize(1366, 768)
        figure.show()
    else:
        figure.set_size_inches(1366 / figure.dpi, 768 / figure.dpi)

    def turn(place):
        if backend == "qt":
            figure.mne.plt.setXRange(place, place + 10, padding=0)
            figure.grab()
        else:
            figure.mne.t_start = place
            figure._update_hscroll()
            figure._redraw(annotations=True)  # which draws

    return f"{1000 * median(timed(lambda place=place: turn(place))[0] for place in places):.0f}"


def speed(folder):
    from playwright.sync_api import sync_playwright

    path = day_of_eeg(folder / "day.edf")
    simulate_timelines(folder / "data", patients=4, hours=0.25, seizures=2)
    run = ictal.study("detect", folder / "data", out=folder / "detector", folds=2, repeats=1)
    places = np.random.default_rng(0).integers(100, DAY_S - 100, TURNS).tolist()
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        rows = [
            ["`ictal view`", *ictal_times(browser, path, places)],
            ["with a detector", *ictal_times(browser, path, places, "--run", run.folder)],
        ]
    for backend in ["matplotlib", *["qt"] * bool(find_spec("mne_qt_browser") and os.getenv("DISPLAY"))]:
        rows.append([f"MNE, {backend}", "", mne_turn_ms(path, places, backend), "", "", ""])
    print_table(["", "First page, s", "Page turn, ms", "While computing, ms", "Overview, s", "Peak MiB"], rows)
    print(f"Load over the last minute: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores\n")


def why(folder):
    """The default screening model, on new people with a delta rhythm under T7. Only the first reason counts."""
    cohort = simulate_recordings(folder / "cohort", patients=60, effect=1.5)
    run, rows = ictal.study("screen", cohort, out=folder / "screen", folds=2, repeats=1), []
    for uv in (15, 25, 40):
        for person in range(30):
            rng = np.random.default_rng([uv, person])
            focus = np.outer(uv * field(CHANNELS, "T7", 0.6), rhythm(rng, 60 * 128, 128, rng.uniform(1.5, 3), 0.8))
            write_edf(folder / str(uv) / f"{person}.edf", Person.draw(rng).eeg(rng, 60, 128) + focus, 128, CHANNELS)
        answers = run.predict(folder / str(uv))
        abnormal = answers["predicted"] == "abnormal"
        named = answers["why"].str.match(r"(high )?delta power [^;]*\(left\)(?!,? below)") & abnormal
        rows.append([uv, len(answers), abnormal.sum(), named.sum()])
    print_table(["Focus, µV RMS", "Recordings", "Called abnormal", "And named as left delta"], rows)


if __name__ == "__main__":
    for part in (speed, why):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
