import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from typer.testing import CliRunner

import ictal
from ictal.checks import Roles, audit_cohort, without_leaks
from ictal.checks.pairs import equal_pairs
from ictal.cohorts import read_cohort
from ictal.evaluation.intervals import Estimate
from ictal.settings import make_settings
from ictal.settings.reading import ReadingSettings


def cohort(patients=60, rows=1, features=6, seed=0):
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(patients), rows)
    table = pd.DataFrame(rng.normal(size=(len(patient), features))).add_prefix("x")
    return table.assign(patient=[f"p{p}" for p in patient], label=np.where(patient < patients / 2, "ill", "well"))


def found(table, code, **options):
    return [finding for finding in ictal.audit(table, jobs=1, **options).findings if finding.code == code]


def audited(table):
    return audit_cohort(read_cohort(table, ReadingSettings()), Roles(("label",)))


@given(st.lists(st.integers(0, 8)), st.integers(1, 3))
def test_equal_keys_are_paired_with_the_next_few(keys, reach):
    later = [[j for j in range(i + 1, len(keys)) if keys[j] == key][:reach] for i, key in enumerate(keys)]
    assert sorted(equal_pairs(np.array(keys, int), reach).tolist()) == [
        [i, j] for i, js in enumerate(later) for j in js
    ]


@pytest.mark.parametrize("rows", [1, 10])
def test_a_clean_table_gives_no_finding(rows):
    assert ictal.audit(cohort(rows=rows)).findings == []


def test_a_row_under_another_patient_and_row_number_is_a_twin():
    table = cohort()
    table.iloc[40, :6] = table.iloc[3, :6]
    (finding,) = found(table.assign(n=range(60)), "duplicate")
    assert finding.serious
    assert "(p3) = row " in finding.message
    twins = audited(table).twins
    assert twins[3] == twins[40]
    assert len(set(twins)) == 59


def test_a_test_set_that_repeats_the_training_set_is_found():
    table = cohort()
    (finding,) = found(table, "duplicate", test=table.assign(patient="new " + table["patient"]))
    assert "both the training and the test data" in finding.message
    assert "55 more" in finding.message


def test_patients_in_both_cohorts_are_named():
    (finding,) = found(cohort(), "shared_patients", test=cohort(2, seed=1))
    assert finding.message.endswith("p0, p1.")


@pytest.mark.parametrize("patients", [30, 300, 5000])
def test_patients_with_equal_clinical_facts_are_no_copies(patients):
    rng = np.random.default_rng(0)
    age, onset = rng.integers(20, 50, patients), rng.integers(5, 15, patients)
    boxes = {f"sign{k}": (rng.random(patients) < 0.1) * 1 for k in range(20)}
    table = cohort(patients, features=0).assign(age=age, months=12 * age, onset=onset, years=age - onset, **boxes)
    table.iloc[1, 2:] = table.iloc[0, 2:]
    assert found(table, "duplicate") == []


@pytest.mark.parametrize("filler", ["zero", "constant", "empty", "median", "mean"])
def test_flat_or_filled_in_rows_are_no_copies(filler):
    table = cohort(features=40)
    rest = table.iloc[4:, :40]
    values = {"zero": 0, "constant": -23.5, "empty": np.nan, "median": rest.median(), "mean": rest.mean()}[filler]
    table.iloc[:4, :40] = np.broadcast_to(values, (4, 40))
    assert found(table, "duplicate") == []


def windows(step):
    signal = np.round(lfilter([20], [1, -0.9], np.random.default_rng(0).normal(size=60 * 128)))
    return cohort(features=0).join(pd.DataFrame([signal[k * step :][:128] for k in range(60)]).add_prefix("t"))


def test_overlapping_windows_of_different_patients_are_twins():
    table = windows(128)
    table.iloc[50, 2:66] = table.iloc[7, 66:].to_numpy()
    twins = audited(table).twins
    assert twins[7] == twins[50]
    assert len(set(twins)) == 59


def test_sliding_windows_are_reported_but_not_chained_into_one_block():
    table = windows(64).drop(columns="patient")
    assert "60 rows overlap" in found(table, "duplicate", patient="none")[0].message
    assert len(set(audit_cohort(read_cohort(table, ReadingSettings(patient="none")), Roles(("label",))).twins)) == 60


def test_only_long_and_rare_texts_are_copies():
    long, template = (" ".join(f"{word}{k}" for k in range(25)) for word in ("sign", "form"))
    texts = ["fear"] * 40 + [template] * 10 + [f"aura {k}" for k in range(8)] + [long, f" {long.upper()}"]
    (finding,) = found(cohort(features=0).assign(text=texts), "duplicate")
    assert "(p58) = " in finding.message
    assert finding.message.count("=") == 1
    assert "sign" not in finding.message


def kept(table, **options):
    settings = make_settings(**options)
    read = replace(read_cohort(table, settings.of(ReadingSettings)), targets=("label",))
    return without_leaks(read, Roles.of(read, settings))


LEAKS = {
    "counter": lambda t, rng: np.arange(len(t)) + 1000,
    "shuffled": lambda t, rng: rng.permutation(len(t)),
    "clock": lambda t, rng: 0.25 * np.arange(len(t)),
    "person": lambda t, rng: pd.factorize(t["patient"])[0],
    "recordID": lambda t, rng: rng.integers(10**5, 10**6, len(t)),
    "recoded": lambda t, rng: (t["label"] == "ill") * 2.5 - 1,
    "blurred": lambda t, rng: (t["label"] == "ill") + rng.normal(0, 0.01, len(t)),
    "finer": lambda t, rng: np.where(t["label"] == "ill", rng.integers(2, 5, len(t)), 1),
    "gappy": lambda t, rng: np.where(rng.random(len(t)) < 0.3, np.nan, t["label"] == "ill"),
}
HONEST = {
    "strong": lambda t, rng: 8 * (t["label"] == "ill") + rng.normal(size=len(t)),
    "spikes": lambda t, rng: rng.poisson(np.where(t["label"] == "ill", 40, 3)),
    "age": lambda t, rng: rng.permutation(np.arange(10, 90))[pd.factorize(t["patient"])[0]],
    "lesion": lambda t, rng: ((t["label"] == "ill") ^ (pd.factorize(t["patient"])[0] % 6 == 0)) * 1,
    "mid_band": lambda t, rng: rng.integers(0, 9, len(t)),
    "constant": lambda t, rng: 1,
    "empty": lambda t, rng: np.nan,
}


@pytest.mark.parametrize("name", LEAKS)
def test_an_id_or_a_copy_of_the_label_reaches_no_model(name):
    table = cohort(rows=3)
    result = kept(table.assign(**{name: LEAKS[name](table, np.random.default_rng(0))}))
    assert list(result.table) == list(table)
    assert [(f.code, f"`{name}`" in f.message) for f in result.findings] == [("leaking_column", True)]


@pytest.mark.parametrize("rows", [1, 3])
def test_honest_features_stay_however_strong_and_the_strongest_are_named(rows):
    table = cohort(rows=rows)
    table = table.assign(**{name: make(table, np.random.default_rng(0)) for name, make in HONEST.items()})
    result = kept(table)
    assert list(result.table) == list(table)
    (finding,) = result.findings
    assert finding.serious and [name for name in HONEST if f"`{name}`" in finding.message] == ["strong", "spikes"]


def test_agreement_with_the_label_in_six_patients_may_be_luck():
    table = cohort(6, rows=50)
    assert "lesion" in kept(table.assign(lesion=(table["label"] == "ill") * 1)).table


def test_a_leak_named_as_a_covariate_stays_with_a_caution():
    result = kept(cohort().assign(n=range(60)), covariates="n")
    assert "n" in result.table
    assert result.findings[0].serious


def test_a_flag_that_is_nearly_the_label_is_named():
    table = cohort(100)
    (finding,) = found(table.assign(treated=((table["label"] == "ill") ^ (table.index == 5)) * 1), "leaking_column")
    assert finding.serious and "`treated` (AUC 0.99 for `label`)" in finding.message


def with_site(table, agreement):
    patient = pd.factorize(table["patient"])[0]
    return table.assign(site=np.where((table["label"] == "ill") == (patient % 10 < 10 * agreement), "north", "south"))


@pytest.mark.parametrize("rows", [1, 20])
def test_a_confound_is_given_its_own_auc(rows):
    (finding,) = found(with_site(cohort(rows=rows), 0.8), "confound")
    assert finding.message.startswith("`site` alone predicts `label` with AUC 0.8") and finding.serious


def test_the_lobe_is_no_confound_of_a_descriptions_region_but_its_author_is():
    table = cohort(features=0).assign(text="fear")
    (finding,) = found(table.assign(lobe=table["label"], author=table["label"]), "confound")
    assert finding.message.startswith("`author`")


def test_dates_that_never_repeat_can_still_be_a_confound():
    dates = pd.date_range("2020-01-01", periods=60, freq="3D").strftime("%d/%m/%Y")
    assert "`seen` alone predicts `label` with AUC 1.00" in found(cohort().assign(seen=dates), "confound")[0].message


def test_empty_cells_that_go_with_the_label_are_a_confound():
    table = cohort()
    table.loc[:24, "x0"] = np.nan
    assert "empty cells" in found(table, "confound")[0].message


def test_a_state_that_goes_with_the_label_within_patients_is_a_confound():
    table = cohort(4, rows=40).assign(label=["ill", "well"] * 80, state=["sleep", "wake"] * 80)
    assert "`state`" in found(table, "confound")[0].message


def test_covariates_of_patients_with_many_rows_raise_few_false_alarms():
    def alarms(seed):
        rng, patient = np.random.default_rng(seed), np.repeat(np.arange(20), 10)
        extra = {f"c{k}": rng.choice(list("abcdef")[:k], 20)[patient] for k in range(2, 7)}
        return len(found(cohort(20, 10, 1, seed).assign(name=patient.astype(str), **extra), "confound"))

    assert sum(map(alarms, range(40))) <= 1


def test_guinea_bissau_is_confounded_by_the_date(data):
    first = found(data / "guinea-bissau", "confound")[0]
    assert first.serious
    assert first.message.startswith("`device_date` alone predicts `label` with AUC 0.9")


def drifting():
    table = cohort(400)
    table.iloc[:, :6] = lfilter([1], [1, -0.9], table.iloc[:, :6], axis=0)
    return table


def test_consecutive_samples_are_serial_until_shuffled():
    table = drifting().drop(columns="patient")
    assert found(table, "serial_rows", patient="none")
    assert not found(table.sample(frac=1, random_state=0), "serial_rows", patient="none")


def test_a_row_number_given_as_the_patient_is_found_out():
    assert found(drifting(), "serial_rows")[0].serious


def test_a_table_sorted_by_a_feature_is_not_serial():
    table = cohort(400)
    table.iloc[:, 1:6] = 0.2 * table.iloc[:, 1:6].to_numpy() + table[["x0"]].to_numpy()
    assert not found(table.sort_values(["label", "x0"]), "serial_rows")


def test_beed_is_serial_and_uci_is_not(data):
    assert found(data / "beed", "serial_rows")
    assert [finding.code for finding in ictal.audit(data / "uci").findings] == ["no_patient_ids"]


def test_few_patients_are_told_how_many_it_would_take():
    (finding,) = found(cohort(12, rows=100), "few_patients")
    assert "12 patients (6 ill, 6 well)" in finding.message
    assert "about 60 patients" in finding.message


def test_an_interval_from_useless_to_useful_asks_for_more_patients():
    audit = audited(cohort())
    (finding,) = audit.findings(Estimate(0.62, 0.42, 0.82))
    assert finding.serious
    assert "about 240 patients" in finding.message  # half the width takes four times as many
    assert audit.findings(Estimate(0.5, 0.35, 0.65)) == []


def test_a_table_without_ids_or_labels_is_audited_as_far_as_it_goes():
    codes = {finding.code for finding in ictal.audit(cohort().drop(columns=["patient", "label"])).findings}
    assert codes == {"no_patient_ids", "no_labels"}


@pytest.mark.parametrize("option", ["label", "patient"])
def test_a_column_that_was_named_must_exist(option):
    with pytest.raises(ictal.IctalError, match="`nope`"):
        ictal.audit(cohort(), **{option: "nope"})


def test_the_command_prints_findings_as_json(tmp_path):
    from ictal.cli import app

    with_site(cohort(), 1).rename(columns={"label": "dx", "patient": "who"}).to_csv(tmp_path / "t.csv", index=False)
    result = CliRunner().invoke(app, ["audit", str(tmp_path / "t.csv"), "--json", "--label", "dx", "--patient", "who"])
    assert [finding["code"] for finding in json.loads(result.stdout)["findings"]] == ["confound"]


def test_a_study_keeps_copies_on_one_side_and_learns_nothing_from_leaks(tmp_path):
    table = with_site(cohort(rows=2), 1)
    table.iloc[20, :6] = table.iloc[0, :6]
    table = table.assign(answer=(table["label"] == "ill") * 1, number=range(120))
    run = ictal.study("classify", table.rename(columns={"site": "ward"}), out=tmp_path, models="naive_bayes", jobs=1)
    assert run.headline.value < 0.7
    assert {"duplicate", "confound"} <= {finding.code for finding in run.findings if finding.serious}
    twins = run.predictions.query("split == 'patient' and patient in ('p0', 'p10')")
    assert (twins.groupby("repeat")["fold"].nunique() == 1).all()
