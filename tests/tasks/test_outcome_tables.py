import numpy as np
import pandas as pd
import pytest

import ictal
from ictal.cohorts import read_cohort
from ictal.errors import IctalError
from ictal.settings import make_settings
from ictal.settings.reading import ReadingSettings
from ictal.studies.material import plan_study
from ictal.tasks.outcome import OUTCOME

pytestmark = pytest.mark.usefixtures("no_charts")


def prepared(table, **options):
    settings = make_settings(**options)
    return OUTCOME.cohort(read_cohort(table, settings.of(ReadingSettings)), settings)


def read(values, column="outcome", **options):
    table = pd.DataFrame({"patient": [f"p{i}" for i in range(len(values))], column: values})
    cohort = prepared(table, **{"label": column} | options)
    return " ".join(cohort.table[cohort.targets[0]])


def predictors(table, **options):
    return list(plan_study(OUTCOME, make_settings(**options), {"data": table}, {}).inputs["features"].covariates)


def clinical(n=60, seed=0):
    rng = np.random.default_rng(seed)
    free = np.arange(n) % 3 > 0
    mri = np.where(rng.random(n) < 0.15 + 0.65 * free, "lesion", "normal")
    patients = [f"p{i}" for i in range(n)]
    outcomes = np.where(free, "SF", "NSF")
    return pd.DataFrame({"patient": patients, "outcome": outcomes, "age": rng.uniform(2, 50, n).round(1), "mri": mri})


@pytest.mark.parametrize(
    ("column", "values", "options", "expected"),
    [
        ("outcome", ["SF", "nsf", " sf "], {}, "SF NSF SF"),
        ("outcome", ["S", "F"], {}, "SF NSF"),
        ("label", ["Yes", "no"], {}, "SF NSF"),
        ("outcome", ["Seizure-free", "not seizure free", "Non-seizure-free", "relapse"], {}, "SF NSF NSF NSF"),
        ("Recurrence", ["yes", "no"], {}, "NSF SF"),
        ("seizures_after_surgery", [1, 0], {}, "NSF SF"),
        ("seizureFree", [1.0, 0.0], {}, "SF NSF"),
        ("free_of_seizures", [True, False], {}, "SF NSF"),
        ("relapse_free", ["yes", "no"], {}, "SF NSF"),
        ("no_recurrence", [1, 0], {}, "SF NSF"),
        ("Engel_IA", [1, 0], {}, "SF NSF"),
        ("engel", ["ⅠA", "IA.", "Ⅱ"], {}, "SF SF NSF"),
        ("not_seizure_free", ["y", "n"], {}, "NSF SF"),
        ("outcome", ["IA", "1a", "Engel II", "I-B", "Id", "engel class 1 A", "IVb"], {}, "SF SF NSF NSF NSF SF NSF"),
        ("outcome", ["IA", "IB", "IC", "IIA"], {"outcome_cut": "IB"}, "SF SF NSF NSF"),
        ("outcome", ["IA", "I", "ID", "II"], {"outcome_cut": "Engel I"}, "SF SF SF NSF"),
        ("engel_score", [1.0, 2.0, 4.0], {}, "SF NSF NSF"),
        ("ILAE", ["1", "1a", "2", "6"], {}, "SF SF NSF NSF"),
        ("outcome", ["ILAE 1", "ILAE 2", "ilae3"], {"outcome_cut": "2"}, "SF SF NSF"),
        ("outcome", [1, 2, 3], {"outcome_cut": "ILAE 2"}, "SF SF NSF"),
        ("outcome", [1, 0], {"classes": "SF=0,NSF=1"}, "NSF SF"),
        ("outcome", ["cured", "same", "worse", "NR"], {"classes": "SF=cured,NSF=rest"}, "SF NSF NSF"),
        ("outcome", [1, 0], {"positive": "1"}, "1 0"),
        ("Engel class", ["IA", "II"], {"label": None}, "SF NSF"),
        ("engel_score", [1, 2], {"label": "engel"}, "SF NSF"),
    ],
)
def test_outcomes_are_read_as_typed(column, values, options, expected):
    assert read(values, column, **options) == expected


@pytest.mark.parametrize(
    ("column", "values", "options", "message"),
    [
        ("outcome", [0, 1], {}, "row 2.*1 is ambiguous.*--classes SF=1,NSF=0"),
        ("outcome", [1, 2, 3, 4], {}, "1 is ambiguous.*--outcome-cut"),
        ("event", ["yes", "no"], {}, "ambiguous.*--classes SF=yes"),
        ("engel", [0, 1], {}, "1 is ambiguous"),
        ("engel", ["IA", "1", "II"], {}, "row 2.*ambiguous.*--outcome-cut 'Engel I'"),
        ("engel", [1, 2], {"outcome_cut": "IA"}, "ambiguous"),
        ("engel", [1, 5], {}, "'5', which is no Engel class"),
        ("ilae", ["1", "2b"], {}, "no ILAE class"),
        ("outcome", ["Engel I", "ILAE 3"], {}, "one scale"),
        ("outcome", ["SF", "better"], {}, "row 2.*'better'"),
        ("outcome", ["S", "F"], {"outcome_cut": "Engel I"}, "holds no grades"),
        ("engel", ["IA", "II"], {"outcome_cut": "good"}, "--outcome-cut is 'good'"),
        ("engel", ["IB", "II"], {}, r"\(SF\) for no value.*--outcome-cut"),
        ("outcome", ["NR", "-1"], {}, "no patient's outcome"),
    ],
)
def test_an_outcome_that_could_be_misread_stops_the_study(column, values, options, message):
    with pytest.raises(IctalError, match=message):
        read(values, column, **options)


def test_missing_outcomes_are_counted_and_not_guessed():
    table = clinical(8).assign(outcome=["S", "NR", "-1.0", "n/a", "F", "NR", "lost to follow-up", None])
    cohort = prepared(table)
    assert cohort.table["patient"].tolist() == ["p0", "p4"]
    assert any("NR: 2" in f.message and "6 patients" in f.message for f in cohort.findings)


def test_a_patients_rows_complete_each_other_but_may_not_disagree():
    table = pd.DataFrame({"patient": list("aabb"), "outcome": ["SF", None, "NR", "F"], "age": [None, 4, 7, 8]})
    cohort = prepared(table)
    assert cohort.table[["outcome", "age"]].to_numpy().tolist() == [["SF", 4], ["NSF", 7]]
    with pytest.raises(IctalError, match=r"row 2.*gives a the other outcome"):
        prepared(table.assign(outcome=["SF", "NSF", "SF", "SF"]))


def test_two_outcome_columns_are_not_chosen_between():
    with pytest.raises(IctalError, match="several outcomes: engel, ilae"):
        prepared(clinical().drop(columns="outcome").assign(engel="IA", ilae=1))


def test_nothing_known_after_surgery_is_a_predictor_by_default():
    table, rng = clinical(), np.random.default_rng(1)
    free = table["outcome"] == "SF"
    for name in "Engel ILAE_2y FollowUp fu_months postop_eeg postoperative_mri histopathology ASM_withdrawal".split():  # noqa: SIM905
        table[name] = rng.integers(0, 5, 60)
    table["status"] = np.where(free ^ (table.index == 0), "well", "ill")
    table["months"] = np.where(free, np.nan, rng.uniform(1, 30, 60))
    before = ["posterior_focus", "failed_drugs", "interictal_discharges", "post_ictal_paresis"]
    table[before] = rng.integers(0, 2, (60, 4))
    assert predictors(table) == ["age", "mri", *before]
    assert predictors(table, covariates="MRI,engel") == ["mri", "Engel"]
    assert any(f.serious and "`Engel`" in f.message for f in prepared(table, covariates="engel").findings)


@pytest.mark.parametrize(
    ("name", "label", "counts", "expected"),
    [
        ("ds003029", "outcome", (20, 10), "age sex hand ethnicity"),
        ("ds003029", "engel", (20, 10), "age sex hand ethnicity"),
        ("ds003498", None, (13, 7), "age sex epilepsy nights lesion"),
        ("ds003498", "ilae", (13, 7), "age sex epilepsy nights lesion"),
        ("ds004100", "outcome", (36, 22), "age sex hand therapy implant target lesion_status age_onset"),
        ("ds004100", "engel", (15, 43), "age sex hand therapy implant target lesion_status age_onset"),
    ],
)
def test_the_public_tables_give_their_outcomes_and_no_give_aways(data, name, label, counts, expected):
    path = data / "outcomes" / f"{name}.tsv"
    cohort = prepared(path, patient="participant_id", label=label)
    (target,) = cohort.targets
    assert tuple(cohort.table[target].value_counts()[["SF", "NSF"]]) == counts
    assert predictors(path, patient="participant_id", label=label) == expected.split()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    table = clinical().rename(columns={"patient": "id"})
    return ictal.study("outcome", table, out=tmp_path_factory.mktemp("table") / "run", patient="id", repeats=1, jobs=1)


def test_a_table_of_covariates_alone_is_a_study(run):
    assert (run.headline.level, run.headline.model, run.results["classes"]) == ("patient", "risk", ["NSF", "SF"])
    assert run.headline.p_chance < 0.05
    assert [row["predictor"] for row in run.results["odds_ratios"]] == ["mri=lesion", "age"]


def test_a_test_set_without_a_predictor_and_a_model_that_failed_it_are_called_out(tmp_path):
    other = clinical(30, seed=1).drop(columns="mri").assign(patient=range(30))
    run = ictal.study("outcome", clinical(), test=other, out=tmp_path / "run", jobs=1)
    assert any(f.serious and "No test patient has a value for mri" in f.message for f in run.findings)
    codes = {finding.code for finding in run.predict(clinical(3)).attrs["findings"]}
    assert codes - {"confound"} == {"not_better_than_chance", "few_patients"}


def test_predict_says_what_drove_each_probability_and_what_it_does_not_know(run):
    new = pd.DataFrame(
        {"id": list("abcd"), "age": [20, 20, 900, None], "mri": ["Lesion", "normal", "normal", "lesoin"]}
    )
    answers = ictal.load(run.folder).predict(new)
    assert answers["patient"].tolist() == list("abcd")
    assert answers["driver_1"][1] == "mri: normal"
    assert answers["effect_1"][1] == pytest.approx(answers["p_SF"][1] - answers["p_SF"][0], abs=1e-3)
    assert answers["missing"].fillna("").tolist() == ["", "", "", "age"]
    assert answers["mark"].tolist() == ["", "", *["unlike the training data"] * 2]
    far, unseen = answers["reason"][2:]
    assert "age is far too high" in far and "'lesoin'" in unseen and "knows only lesion, normal" in unseen
    unlike, missing = (finding for finding in answers.attrs["findings"] if finding.code != "confound")
    assert (missing.code, unlike.code) == ("missing_values", "out_of_distribution")
    assert "1 row (4)" in missing.message and "(row 3, 4)" in unlike.message
