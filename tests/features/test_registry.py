import re
from importlib import import_module
from pathlib import Path

import pytest

from ictal.features import SETS, describe, parse_column, resolve
from ictal.features.registry import FEATURES
from ictal.settings import make_settings
from ictal.settings.features import FeatureSettings


def test_sets_and_names_mix_in_order_without_repeats():
    assert resolve(None) == SETS["standard"]
    assert resolve(["dfa", "outcome", "hurst_exp"]) == ("dfa", *SETS["outcome"])
    assert resolve(" RMS, line_length,") == ("rms", "line_length")


@pytest.mark.parametrize(
    ("column", "parts"),
    [
        ("C3__rms", (("C3",), "rms", "")),
        ("Fp1-F7__hjorth_mobility_spect", (("Fp1-F7",), "hjorth_mobility_spect", "")),
        ("a__b__pow_freq_bands_alpha", (("a__b",), "pow_freq_bands", "alpha")),
        ("C3~C4__band_cov_alpha", (("C3", "C4"), "band_cov", "alpha")),
        ("median__wavelet_stats_d1_log_rms", ((), "wavelet_stats", "d1_log_rms")),
        ("mean", None),
        ("C3__age", None),
    ],
)
def test_columns_are_taken_apart(column, parts):
    assert parse_column(column) == parts


def test_features_are_described_in_words():
    assert describe("dfa") == "detrended fluctuation exponent"
    assert describe("my_own") == "my own"


def test_settings_with_parameters_survive_their_toml_file(tmp_path):
    params = {"pow_freq_bands": {"freq_bands": {"slow": [0.5, 8]}}}
    settings = make_settings(features="rms,outcome", feature_params=params)
    settings.of(FeatureSettings)  # only what was used is written
    (tmp_path / "study.toml").write_text(settings.to_toml({}))
    again = make_settings(tmp_path / "study.toml").of(FeatureSettings)
    assert (again.features, again.feature_params) == (("rms", "outcome"), params)


def test_the_manual_gives_every_feature_with_its_sets_and_parameters():
    page = (Path(__file__).parents[2] / "docs" / "features.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \|([ SFO]+)\|(.*)", page, re.MULTILINE)
    marks = {name: letters.split() for name, letters, _ in rows if name in FEATURES}
    sets = ("standard", "forecast", "outcome")
    assert marks == {name: [s[0].upper() for s in sets if name in SETS[s]] for name in FEATURES}
    for name, _, text in rows:
        if name in FEATURES and FEATURES[name].module != "wavelets":  # theirs stand above the table
            function = getattr(import_module(f"ictal.features.{FEATURES[name].module}"), name)
            assert all(f"`{parameter}" in text for parameter in function.__kwdefaults__ or ()), name
