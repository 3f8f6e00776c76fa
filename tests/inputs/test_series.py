"""Simulated series of features, whose regions differ by patient."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ictal
from ictal import IctalError
from ictal.cohorts import read_cohort, series
from ictal.inputs.series import SeriesRows
from ictal.inputs.usual import POOR, UNLIKE
from ictal.settings import make_settings
from ictal.settings.reading import ReadingSettings

pytestmark = pytest.mark.usefixtures("no_charts")
QUICK = {"jobs": 1, "folds": 3, "repeats": 1, "models": "naive_bayes"}
STEP_S, ROWS = 60, 900


def patient(number):
    """A rise before each seizure in every region, a jump during it in the first, and a level by class."""
    rng = np.random.default_rng(number)
    start, onsets = STEP_S * np.arange(ROWS), STEP_S * (np.array([200, 500, 800]) + rng.integers(-70, 70, 3))
    table = pd.DataFrame(rng.normal(size=(ROWS, 4 + number % 3))).add_prefix(f"r{number}_").add_suffix("__power")
    for onset in onsets:
        table[(start >= onset - 2100) & (start < onset)] += 2
        table.iloc[(start >= onset) & (start < onset + 180), 0] += 15
    table["pulse"] = 70 + 10 * (number % 2) + rng.normal(size=ROWS)
    return table.assign(start=start).drop(index=range(40, 50)), onsets


def write_cohort(folder, count, change=lambda table, onsets: table):
    rows, seizures = [], []
    for number in range(count):
        table, onsets = patient(number)
        change(table, onsets).to_parquet(folder / f"p{number}.parquet")
        rows.append((f"p{number}.parquet", f"p{number}", ("NSF", "SF")[number % 2]))
        seizures += [(rows[-1][0], onset, 180) for onset in onsets]
    pd.DataFrame(rows, columns=["path", "patient", "label"]).to_csv(folder / "cohort.csv", index=False)
    pd.DataFrame(seizures, columns=["path", "onset", "duration"]).to_csv(folder / "seizures.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("series"), 6)


@pytest.fixture(scope="module")
def runs(cohort, tmp_path_factory):
    made = {}

    def get(task):
        if task not in made:
            options = {"forecast": {"own_past": False}, "detect": {"models": None}}.get(task, {})
            made[task] = ictal.study(task, cohort, out=tmp_path_factory.mktemp(task), **QUICK | options)
        return made[task]

    return get


@pytest.mark.parametrize("task", ["classify", "screen", "forecast", "detect", "outcome"])
def test_every_task_learns_from_series_and_says_nothing_of_a_stuck_one(task, runs, tmp_path):
    run, new = ictal.load(runs(task).folder), patient(7)[0]
    assert run.headline.split == "patient" and run.headline.value > 0.9
    new.to_csv(tmp_path / "new.csv", index=False)
    answers = run.predict(tmp_path / "new.csv")
    assert len(answers) == (1 if task in ("screen", "outcome") else ROWS - 10) and answers["predicted"].notna().all()
    pd.testing.assert_frame_equal(run.predict(new).filter(like="p_"), answers.filter(like="p_"))
    stuck = run.predict((new * 0).assign(start=new["start"]))
    assert stuck["mark"].eq(POOR).all() and stuck["predicted"].isna().all()


def test_a_forecast_never_rests_on_later_rows(runs):
    new = patient(7)[0]
    whole, early = (runs("forecast").predict(part)[["start", "p_preictal", "alarm"]] for part in (new, new[:500]))
    assert early["alarm"].any()
    pd.testing.assert_frame_equal(whole[:500], early)


def test_detect_names_the_region_and_counts_only_recorded_time(runs, tmp_path):
    new, onsets = patient(7)
    runs("detect").predict(new, tmp_path / "events.tsv")
    events = pd.read_csv(tmp_path / "events.tsv", sep="\t")
    assert events["onset"].to_numpy() == pytest.approx(onsets, abs=STEP_S)
    assert events["channels"].tolist() == ["r7_0"] * 3
    (found,) = (one for one in runs("detect").results["analyses"] if one["name"] == "events")
    assert found["summed"]["recorded_s"] == 6 * (ROWS - 10) * STEP_S
    assert "coarse_windows" in {finding.code for finding in runs("detect").findings}


def test_another_step_column_or_scale_is_refused_or_marked(runs, eeg_cohort):
    run, new = runs("classify"), patient(7)[0]
    with pytest.raises(IctalError, match=r"every 30 s.*every 60 s"):
        run.predict(new.assign(start=new["start"] / 2))
    with pytest.raises(IctalError, match="no column pulse"):
        run.predict(new.drop(columns="pulse"))
    with pytest.raises(IctalError, match="holds EEG"):
        run.predict(eeg_cohort)
    assert run.predict(new.assign(pulse=100 * new["pulse"]))["mark"].eq(UNLIKE).all()


def test_an_annotation_or_a_clock_among_the_columns_reaches_no_model(tmp_path):
    def annotated(table, onsets):
        ictal_rows = sum(table["start"].between(onset, onset + 179) for onset in onsets)
        return table.assign(event=ictal_rows, end=table["start"] + STEP_S, label=1)

    run = ictal.study("detect", write_cohort(tmp_path, 3, annotated), out=tmp_path / "run", **QUICK)
    assert {name.rpartition("__")[2].removesuffix("_rise") for name in run.model.input.names} == {"power", "pulse"}
    assert "leaking_column" in {finding.code for finding in run.findings}
    assert run.predict(tmp_path / "p0.parquet")["predicted"].notna().all()


def test_pooling_is_numpy_over_each_series_own_channels_in_blocks_of_any_size(cohort, monkeypatch):
    monkeypatch.setattr(series, "BLOCK_VALUES", 500)
    read = read_cohort(cohort, ReadingSettings())
    samples = SeriesRows.planned(read, make_settings())[0].samples(read)
    own, x = patient(2)[0].filter(like="__").to_numpy(), samples.x[samples.info["patient"] == "p2"]
    for name in ("mean", "std", "min", "max", "median"):
        assert x[f"{name}__power"].to_numpy() == pytest.approx(getattr(np, name)(own, axis=1), abs=1e-5)


def test_inspect_and_audit_read_series_and_find_a_copy(tmp_path):
    write_cohort(tmp_path, 3)
    assert ictal.inspect(tmp_path / "p0.parquet").recordings[0]["segments"] == [[0, 2400], [3000, ROWS * STEP_S]]
    assert "Step (s)" in repr(ictal.inspect(tmp_path))
    patient(0)[0].to_parquet(tmp_path / "p2.parquet")
    assert any(finding.code == "duplicate" and finding.serious for finding in ictal.audit(tmp_path).findings)


@given(st.sets(st.integers(0, 60), min_size=1, max_size=40))
def test_recorded_time_is_the_rows_and_nothing_else(others):
    rows = np.array(sorted({*others, *range(70, 80)}))
    table = pd.DataFrame({"start": 30.0 * rows, "x": np.sin(rows)})
    read = series.series_of(table[::-1], series.Path("a"))
    assert [at for start, end in read.segments for at in np.arange(start, end, 30)] == table["start"].tolist()
    assert read.duration_s == pytest.approx(30 * len(rows)) and read.data()[0] == pytest.approx(table["x"], abs=1e-6)


def test_text_as_people_save_it_is_read_alike_in_blocks(tmp_path, monkeypatch):
    table = patient(0)[0].round(3)
    (path := tmp_path / "a.csv").write_text("My export\n\n" + table.to_csv(sep=";", decimal=",", index=False))
    monkeypatch.setattr(series, "_BLOCK_BYTES", 4000)
    assert series.read_series(path).data() == pytest.approx(table.drop(columns="start").to_numpy().T, abs=1e-4)
    table = table.astype({"pulse": object}).reset_index(drop=True)
    table.loc[700, "pulse"] = "7o"
    table.to_csv(tmp_path / "b.csv", index=False)
    with pytest.raises(IctalError, match="row 702: `pulse` is '7o'"):
        series.read_series(tmp_path / "b.csv")


@pytest.mark.parametrize(
    ("start", "message"), [([0, 30, 30, 60], "rows 1 and 2"), ([0, None, 60, 90], "row 1: the start is empty")]
)
def test_a_row_without_a_time_of_its_own_is_named(start, message):
    with pytest.raises(IctalError, match=message):
        series.series_of(pd.DataFrame({"start": start, "x": 1.5}), series.Path("a"))


def test_dates_count_from_the_first():
    table = pd.DataFrame({"start": ["2024-03-01 23:59:00", "2024-03-02 00:00:00"], "x": [1, 2]})
    read = series.series_of(table, series.Path("a"))
    assert (read.segments, read.start) == (((0, 120),), pd.Timestamp("2024-03-01 23:59"))


def test_a_table_of_recordings_gets_triage_subgroups_and_a_worklist(make_table, tmp_path):
    table = make_table(patients=90, rows=1, effect=4, classes=("normal", "abnormal")).assign(sex=list("ffm") * 30)
    run = ictal.study("screen", table, out=tmp_path / "run", **QUICK)
    assert run.results["triage"]["threshold"] and {one["group"] for one in run.results["subgroups"]} == {
        "female",
        "male",
    }
    worklist = run.predict(table)
    assert worklist["p_abnormal"].is_monotonic_decreasing and set(worklist["triage"]) == {"review", "skip"}


def test_the_letter_case_of_columns_does_not_matter(runs, tmp_path):
    def shouted(table, _):
        return table.rename(columns=str.upper) if "r1_0__power" in table else table

    run = ictal.study("classify", write_cohort(tmp_path, 6, shouted), out=tmp_path / "run", **QUICK)
    assert run.headline == runs("classify").headline
    patient(1)[0].to_parquet(tmp_path / "plain.parquet")
    plain, upper = (run.predict(tmp_path / name)["p_SF"] for name in ("plain.parquet", "p1.parquet"))
    assert plain.equals(upper)
