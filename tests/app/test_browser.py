"""The viewer in Chromium: what is drawn, in pixels, and a review from the first key to the export."""

import base64
import shutil

import edfio
import numpy as np
import pandas as pd
import pytest

import ictal
from ictal.api.candidates import Candidates
from tests.edf_files import TEN_TWENTY, noise, write_edf

GUTTER, PX_PER_MM = 84, 96 / 25.4
# The pixels of the left side's blue, or of the right side's red.
INK = """([more, less]) => {
  const canvas = document.getElementById("traces");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  let ink = "";
  for (let i = 0; i < data.length; i += 4) ink += data[i + 3] > 60 && data[i + more] - data[i + less] > 40 ? 1 : 0;
  return [canvas.width, btoa(ink)];
}"""


def ink(page, side="left"):
    """The x and the y, down from the baseline, of a side's one trace."""
    width, pixels = page.evaluate(INK, [2, 0] if side == "left" else [0, 2])
    y, x = np.nonzero(np.frombuffer(base64.b64decode(pixels), np.uint8).reshape(-1, width) == ord("1"))
    baseline = page.locator(f"#labels .{side}").evaluate("label => parseFloat(label.style.top)")
    return (x + 0.5 - GUTTER) / (width - GUTTER), y + 0.5 - baseline


def settled(page, **shown):
    page.wait_for_selector("#traces" + "".join(f'[data-{name}="{value}"]' for name, value in shown.items()))


def listed(page, *states):
    """Wait until the list's events are in these states."""
    from playwright.sync_api import expect

    expect(page.locator("#events i")).to_have_text(list(states), timeout=30_000)


def unfiltered(page, length_s):
    for name, value in (("highpass", 0), ("lowpass", 0), ("sensitivity", 5), ("length", length_s)):
        page.select_option(f"#{name}", str(value))
    settled(page, length=length_s)


def test_a_sine_has_its_height_sign_and_period_and_a_spike_survives_every_zoom(tmp_path, serve, tab):
    signals = np.zeros((2, 300 * 256))
    signals[0], signals[1, 150] = 50 * np.sin(2 * np.pi * 2 * np.arange(300 * 256) / 256), -100
    page = tab(serve(write_edf(tmp_path / "a.edf", signals=signals, sfreq=256)))
    unfiltered(page, 2)
    x, y = ink(page)
    assert len(x) > 1000 and (y.min(), y.max()) == pytest.approx((-10 * PX_PER_MM, 10 * PX_PER_MM), abs=1)
    assert np.abs(y - 10 * PX_PER_MM * np.sin(2 * np.pi * 4 * x)).max() < 2  # positive is down
    for length_s in page.locator("#length option").evaluate_all("all => all.map((one) => +one.value)"):
        page.select_option("#length", str(length_s))
        settled(page, length=length_s)
        x, y = ink(page, "right")
        assert y.min() == pytest.approx(-20 * PX_PER_MM, abs=3), length_s
        assert x[y.argmin()] == pytest.approx(150 / 256 / length_s, abs=0.002)


def test_keys_and_the_overview_move_about_and_notes_stay_text(tmp_path, serve, tab):
    note = "<img src=x onerror=document.body.remove()><b>bold</b>"
    header = {"date": "02.03.21", "time": "23.59.30", "patient": "X F X Haagse_Harry"}
    times = [*range(20), *range(100, 160)]
    path = write_edf(
        tmp_path / "<i>a.edf", [*TEN_TWENTY, "ECG"], noise(20, 80), notes=[(132, 0, note)], times=times, **header
    )
    page = tab(serve(path))
    labels = page.locator("#labels li")
    assert labels.first.inner_text() == "Fp1-F7" and labels.last.inner_text().startswith("ECG")
    for key, start in (("ArrowRight", 10), ("ArrowRight", 100), ("ArrowLeft", 10), ("t", 130), ("End", 150)):
        page.keyboard.press(key)
        settled(page, start=start)
    page.keyboard.type("g00:01:25\n")  # past midnight
    settled(page, start=115)
    page.keyboard.press("v")
    settled(page, montage="Transverse")
    page.wait_for_selector("#overview[data-done]")
    width = page.locator("#overview").bounding_box()["width"] - GUTTER - 44
    page.click("#overview", position={"x": GUTTER + width * 140 / 160, "y": 40})
    settled(page, start=135)
    assert page.inner_text("#notes span") == note and page.inner_text("#notes b") == "00:01:42"
    assert page.inner_text("#name") == "<i>a.edf" and not page.locator("img, #name i").count()
    assert "Haagse" not in page.content()


def test_a_review_in_two_tabs_outlives_a_kill_and_its_exports_read_back(detector, tmp_path, view_command, tab):
    run, folder = detector
    path = shutil.copy(folder / "eeg" / "sim01_001.edf", tmp_path)
    first, second = [one for one in Candidates(run.folder, path).described()["candidates"] if one["flagged"]]
    process, address = view_command(path, "--run", run.folder)
    one, other = tab(address), tab(address)
    for page in (one, other):
        listed(page, f"{first['p']:.2f}", f"{second['p']:.2f}")
        page.keyboard.press("n")
        settled(page, start=int(first["start_s"] - 2))
    assert "simulated" in one.inner_text("#cautions")
    one.wait_for_selector("#labels .driver")
    assert "% of the background windows" in one.inner_text("#why")

    box = one.locator("#traces").bounding_box()
    one.mouse.move(GUTTER + 0.2 * (box["width"] - GUTTER), 300)
    one.mouse.down()
    one.mouse.move(GUTTER + 0.5 * (box["width"] - GUTTER), 300)
    one.mouse.up()
    one.wait_for_selector("#status:has-text('moved')")
    other.keyboard.type("an")
    settled(other, start=int(second["start_s"] - 2))
    other.keyboard.type("rdz")
    other.wait_for_selector("#status:has-text('Undone')")
    one.keyboard.press("Home")
    settled(one, start=0)
    one.keyboard.type("me")
    one.click("[data-do=readAll]")
    one.wait_for_selector("#read:has-text('100%')")
    listed(other, "accepted", "rejected", "accepted")

    process.kill()
    process.wait()
    one.keyboard.press("r")
    one.wait_for_selector("#error:has-text('Ictal does not answer')")
    page = tab(view_command(path)[1])
    files = {}
    for form in ("seizures", "events", "annotations"):
        with page.expect_download() as download:
            page.click(f"[data-export={form}]")
        download.value.save_as(files.setdefault(form, tmp_path / "out" / download.value.suggested_filename))
    expected = np.array([(2, 6.5), (first["start_s"] + 3, first["end_s"] - first["start_s"] - 3)])
    annotations = edfio.read_edf(files["annotations"]).annotations
    assert np.array([note[:2] for note in annotations]) == pytest.approx(expected, abs=0.02)
    assert pd.read_csv(files["seizures"])[["onset", "duration"]].to_numpy() == pytest.approx(expected, abs=0.02)
    scores = ictal.score(files["events"], files["seizures"])
    assert (scores["event"]["true_positives"], scores["event"]["f1"], scores["sample"]["f1"]) == (2, 1, 1)


def test_the_slider_shows_more_and_fewer_candidates_most_likely_first(detector, serve, tab):
    page = tab(serve(detector[1] / "eeg" / "sim02_001.edf", detector[0].folder))
    page.wait_for_selector("#events .flagged")
    flagged = page.locator("#events li").count()
    page.keyboard.type("..")
    risks = list(map(float, page.locator("#events i").all_inner_texts()))
    assert len(risks) == flagged + 2 and risks == sorted(risks, reverse=True)
    page.locator("#shown").fill("1")
    assert page.locator("#events li").count() == 1
