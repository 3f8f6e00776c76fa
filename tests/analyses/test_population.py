from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ictal.analyses.population import ages_and_sexes, population
from ictal.cohorts import read_cohort
from ictal.cohorts.simulate.signals import write_edf
from ictal.evaluation.samples import Samples
from ictal.settings.reading import ReadingSettings


def test_nmts_labels_give_the_papers_statistics(data, tmp_path):
    (tmp_path / "Labels.csv").write_bytes((data / "layouts/nmt/Labels.csv").read_bytes())
    write_edf(stub := tmp_path / "stub", np.ones((1, 200)), 200, ("Cz",))
    for name, label, *_, place in pd.read_csv(tmp_path / "Labels.csv").itertuples(index=False):
        (tmp_path / label / place).mkdir(parents=True, exist_ok=True)
        (tmp_path / label / place / name).hardlink_to(stub)
    cohort = read_cohort(tmp_path, ReadingSettings())
    info = cohort.table[["label", "split"]].assign(row=cohort.table.index, unit=cohort.table["patient"], seconds=900.0)
    samples = Samples(info[[]], info, ("normal", "abnormal"))
    result = population(SimpleNamespace(first=True, cohort=cohort, samples=samples))
    found = {name: vars(part) for name, part in result.cohort.items()}
    assert found["training"]["classes"] == {"normal": 1907, "abnormal": 325}
    assert found["test"]["classes"] == {"normal": 95, "abnormal": 90}
    assert [found[f"sex: {sex}"]["recordings"] for sex in ("male", "female", "not given")] == [1608, 808, 1]
    assert found["sex: male"]["classes"]["abnormal"] / 1608 == pytest.approx(0.1617, abs=1e-4)
    assert found["sex: female"]["classes"]["abnormal"] / 808 == pytest.approx(0.1918, abs=1e-4)
    assert {sex: counts.sum() for sex, counts in result.decades.items()} == {"female": 808, "male": 1608}


def test_ages_and_sexes_are_read_as_people_type_them():
    ages = ["40", "7,5", "6 months", "33 y", "90+", "999", "adult", None]
    sexes = ["F", "female", "Woman", "m", "MALE", "Not specified", "diverse", None]
    people, findings = ages_and_sexes(pd.DataFrame({"Age": ages, "Gender": sexes}))
    np.testing.assert_array_equal(people["age"], [40, 7.5, 0.5, 33, 90, np.nan, np.nan, np.nan])
    assert people["sex"].fillna("").tolist() == ["female"] * 3 + ["male"] * 2 + ["", "diverse", ""]
    assert "999, adult" in findings[0].message


def test_empty_columns_are_no_columns_and_codes_stay_codes():
    people, findings = ages_and_sexes(pd.DataFrame({"age": [np.nan] * 3, "sex": [1, 2, np.nan]}))
    assert (list(people), findings) == (["sex"], [])
    assert people["sex"].dropna().tolist() == ["1", "2"]
