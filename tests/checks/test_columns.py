"""Columns that number or date the rows, and columns that give the label."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ictal
from ictal.checks import Roles, without_leaks
from ictal.cohorts import read_cohort
from ictal.settings.reading import ReadingSettings

pytestmark = pytest.mark.usefixtures("no_charts")
N = 80
ILL = np.arange(N) >= N / 2


def noise(rows=1):
    table = pd.DataFrame(np.random.default_rng(1).normal(size=(N * rows, 5)).round(4)).add_prefix("f")
    return table.assign(patient=np.repeat(range(N), rows), label=np.where(ILL, "epilepsy", "control").repeat(rows))


def checked(table):
    cohort = replace(read_cohort(table, ReadingSettings()), targets=("label",))
    return without_leaks(cohort, Roles(("label",)))


def days(rng):
    return pd.Timestamp("2017-01-01") + pd.to_timedelta(rng.uniform(0, 900, N) + 600 * ILL, "D")


NUMBERS = {
    "row number with gaps": lambda rng: np.sort(rng.choice(100, N, replace=False)),
    "row number with many gaps": lambda rng: np.sort(rng.choice(250, N, replace=False)),
    "blocks": lambda rng: np.arange(N) + 101 + 60 * ILL,
    "alternating blocks": lambda rng: np.arange(N) % 20 + np.repeat([100, 300, 200, 400], 20),
    "tens": lambda rng: 10 * np.arange(N),
    "year and number": lambda rng: 2_018_000 + 1000 * ILL + rng.integers(0, 999, N),
    "hospital number": lambda rng: np.sort(rng.integers(700_000, 790_000, N)),
    "spreadsheet": lambda rng: (days(rng) - pd.Timestamp("1899-12-30")).days,
    "spreadsheet with time": lambda rng: (days(rng) - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
    "spreadsheet with zeros": lambda rng: (days(rng) - pd.Timestamp("1899-12-30")).days * (np.arange(N) % 20 > 0),
    "days since 1970": lambda rng: (days(rng) - pd.Timestamp("1970-01-01")).days,
    "ordinal": lambda rng: [day.toordinal() for day in days(rng)],
    "unix": lambda rng: days(rng).as_unit("s").astype("int64"),
    "unix ms": lambda rng: days(rng).as_unit("ms").astype("int64"),
    **{
        form: lambda rng, f=form: days(rng).strftime(f).astype(int) for form in ("%Y", "%Y%m%d", "%Y%m%d%H%M", "%y%m%d")
    },
}
MEASURED = {
    "age": lambda rng, n, ill: rng.integers(18, 70, n) + 10 * ill,
    "months": lambda rng, n, ill: rng.integers(12, 700, n) + 150 * ill,
    "spikes": lambda rng, n, ill: rng.negative_binomial(1, 0.05 / (1 + 3 * ill)),
    "volume": lambda rng, n, ill: rng.normal(3800 - 600 * ill, 400).round(),
    "skull": lambda rng, n, ill: rng.normal(1.5e6 - 1e5 * ill, 1.4e5).round(),
    "dose": lambda rng, n, ill: 250 * rng.integers(4, 13, n),
    "sodium": lambda rng, n, ill: rng.normal(140 - 3 * ill, 3).round(),
    "iq": lambda rng, n, ill: rng.normal(100 - 10 * ill, 15).round(),
}


@pytest.mark.parametrize("kind", NUMBERS)
@pytest.mark.parametrize(("rows", "shuffled"), [(1, False), (1, True), (3, False)])
def test_a_number_or_date_that_predicts_is_left_out_and_named(kind, rows, shuffled):
    table = noise(rows).assign(v=np.repeat(np.asarray(NUMBERS[kind](np.random.default_rng(0))), rows))
    result = checked(table.sample(frac=1, random_state=0) if shuffled else table)
    (finding,) = result.findings
    assert "v" not in result.table
    assert finding.serious and "number or date the rows: `v` (AUC" in finding.message


def test_a_date_that_predicts_nothing_is_only_a_note():
    dates = days(np.random.default_rng(0)).strftime("%d%m%Y").astype(int)
    result = checked(noise().assign(v=np.random.default_rng(0).permutation(dates)))
    assert "v" not in result.table and [finding.serious for finding in result.findings] == [False]


def test_a_count_within_each_patient_is_left_out_but_not_an_age_at_yearly_visits():
    visit = np.tile(range(6), N)
    table = noise(6).assign(seconds=2.5 * visit, age=visit + np.random.default_rng(0).integers(5, 60, N).repeat(6))
    assert set(table) - set(checked(table).table) == {"seconds"}


@pytest.mark.parametrize("n", [20, 80, 600])
def test_whole_number_measurements_stay(n):
    ill, rng = np.arange(n) >= n / 2, np.random.default_rng(0)
    columns = {f"{name}{k}": make(rng, n, ill) for name, make in MEASURED.items() for k in range(3)}
    table = pd.DataFrame(columns).assign(patient=range(n), label=ill)
    assert list(checked(table).table) == list(table)


def test_channels_with_an_offset_are_no_dates():
    channels = pd.DataFrame(np.random.default_rng(0).normal(32768, 50, (N, 14)).round()).add_prefix("channel")
    assert checked(noise().join(channels)).findings == ()


@pytest.mark.parametrize("kind", ["row number with gaps", "blocks", "spreadsheet"])
def test_noise_with_a_number_gets_no_verdict_and_its_model_no_blame(kind, tmp_path):
    table = noise().assign(v=NUMBERS[kind](np.random.default_rng(0)))
    run = ictal.study("classify", table, out=tmp_path, models="naive_bayes", repeats=1, jobs=1)
    assert run.results["headline"]["verdict"] != "better"
    assert any(f.serious and "`v`" in f.message for f in run.findings)
    assert "leaking_column" not in {finding.code for finding in run.predict(table[:2]).attrs["findings"]}


def test_a_column_called_text_changes_nothing(tmp_path):
    table = noise().assign(label_code=ILL * 1, record_id=range(N))
    table.iloc[9, :5] = table.iloc[3, :5]
    tables = {"plain": table, "text": table.assign(text="seen in clinic")}
    plain, text = (
        ictal.study("classify", one, out=tmp_path / name, models="naive_bayes", repeats=1, jobs=1)
        for name, one in tables.items()
    )
    assert plain.headline.value == text.headline.value < 0.7
    assert plain.findings == text.findings
    assert ictal.audit(table).findings == ictal.audit(tables["text"]).findings != []


def test_many_strong_features_are_named_once_and_briefly():
    strong = pd.DataFrame(np.random.default_rng(0).normal(size=(N, 200)) + 4 * ILL[:, None]).add_prefix("x")
    result = checked(noise().join(strong))
    (finding,) = result.findings
    assert finding.serious and "and 197 more" in finding.message and "x0" in result.table


def test_a_column_that_gives_one_of_four_classes_does_not_give_the_label():
    table, rng = noise().assign(label=np.arange(N) % 4), np.random.default_rng(0)
    table = table.assign(one=rng.normal(9 * (table["label"] == 0)), every=rng.normal(6 * table["label"]))
    (finding,) = checked(table).findings
    assert "`every`" in finding.message and "`one`" not in finding.message


AFTER_SURGERY = {
    "count": lambda rng: np.where(ILL, 0, rng.integers(1, 40, N)),
    "count with slips": lambda rng: np.where(ILL ^ (np.arange(N) % 40 == 7), 0, rng.integers(1, 40, N)),
    "half lost": lambda rng: np.where(np.arange(N) % 2, np.nan, np.where(ILL, 0, rng.integers(1, 40, N))),
    "score": lambda rng: rng.normal(3 * ILL),
    "both ends": lambda rng: rng.normal(np.where(ILL, 0, rng.choice([-9, 9], N))),
    "words": lambda rng: np.where(ILL, "nessuna", rng.choice(["rare", "mensili", "Rare"], N)),
    "filled in": lambda rng: np.where(ILL, np.nan, rng.normal(size=N)),
}


@pytest.mark.parametrize("kind", AFTER_SURGERY)
def test_a_column_that_gives_the_outcome_is_left_out_unless_asked_for(kind, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"patient": range(N), "engel": np.where(ILL, "IA", "IIB"), "eta": rng.integers(3, 60, N)})
    table["crisi_dopo_intervento"] = AFTER_SURGERY[kind](rng)
    options = {"models": "naive_bayes", "repeats": 1, "jobs": 1}
    runs = [ictal.study("outcome", table, out=tmp_path / "run", **options)]
    assert runs[0].results["headline"]["verdict"] != "better"
    if kind == "count":
        runs.append(ictal.study("outcome", table, out=tmp_path / "b", covariates="crisi_dopo_intervento", **options))
        assert runs[1].headline.value > 0.95
    for run in runs:
        assert any(f.serious and f.code == "leaking_column" and "`crisi_dopo" in f.message for f in run.findings)
