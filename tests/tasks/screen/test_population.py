import numpy as np
import pandas as pd
import pytest

from ictal.cohorts import read_cohort
from ictal.cohorts.simulate.signals import write_edf
from ictal.settings import Settings
from ictal.tasks.screen.population import describe, statistics


def test_nmts_labels_give_the_papers_statistics(data, tmp_path):
    (tmp_path / "Labels.csv").write_bytes((data / "layouts/nmt/Labels.csv").read_bytes())
    write_edf(stub := tmp_path / "stub", np.ones((1, 200)), 200, ("Cz",))
    for name, label, *_, place in pd.read_csv(tmp_path / "Labels.csv").itertuples(index=False):
        (tmp_path / label / place).mkdir(parents=True, exist_ok=True)
        (tmp_path / label / place / name).hardlink_to(stub)
    table = read_cohort(tmp_path, Settings()).table
    people = describe(table)[0].join(table[["label", "split"]]).assign(unit=table["patient"], minutes=15.0)
    found, section = statistics(people, ("normal", "abnormal"))
    assert found["training"]["classes"] == {"normal": 1907, "abnormal": 325}
    assert found["test"]["classes"] == {"normal": 95, "abnormal": 90}
    assert [found[f"sex: {sex}"]["recordings"] for sex in ("male", "female", "not given")] == [1608, 808, 1]
    assert found["sex: male"]["classes"]["abnormal"] / 1608 == pytest.approx(0.1617, abs=1e-4)
    assert found["sex: female"]["classes"]["abnormal"] / 808 == pytest.approx(0.1918, abs=1e-4)
    assert [mark["values"].sum() for mark in section.charts[1].marks] == [808, -1608]


def test_ages_and_sexes_are_read_as_people_type_them():
    ages = ["40", "7,5", "6 months", "33 y", "90+", "999", "adult", None]
    sexes = ["F", "female", "Woman", "m", "MALE", "Not specified", "diverse", None]
    people, findings = describe(pd.DataFrame({"Age": ages, "Gender": sexes}))
    np.testing.assert_array_equal(people["age"], [40, 7.5, 0.5, 33, 90, np.nan, np.nan, np.nan])
    assert people["sex"].fillna("").tolist() == ["female"] * 3 + ["male"] * 2 + ["", "diverse", ""]
    assert "999, adult" in findings[0].message


def test_empty_columns_are_no_columns_and_codes_stay_codes():
    people, findings = describe(pd.DataFrame({"age": [np.nan] * 3, "sex": [1, 2, np.nan]}))
    assert (list(people), findings) == (["sex"], [])
    assert people["sex"].dropna().tolist() == ["1", "2"]
