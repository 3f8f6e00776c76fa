import numpy as np

from ictal.inputs.timelines import quiet_baseline


def test_the_baseline_is_the_median_of_the_quietest_windows_wherever_they_lie():
    rng, starts = np.random.default_rng(0), 5.0 * np.arange(40)
    values, loudness, order = rng.normal(size=(40, 3)), rng.normal(size=40), rng.permutation(40)
    expected = np.median(values[loudness.argsort()[:12]], axis=0)
    assert np.allclose(quiet_baseline(values, loudness, starts, 600), expected)
    assert np.allclose(quiet_baseline(values[order], loudness[order], starts, 600), expected)


def test_the_baseline_follows_the_recording_and_ignores_flat_signal():
    level = np.repeat([1.0, np.nan, 5.0], 720)
    baseline = quiet_baseline(level[:, None], level, 5.0 * np.arange(2160), 600)[:, 0]
    assert np.array_equal(baseline[np.isfinite(level)], level[np.isfinite(level)])
    assert np.isnan(baseline[1080])
