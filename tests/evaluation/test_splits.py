import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ictal import IctalError
from ictal.evaluation.splits import grouped_folds, standard_splits
from ictal.settings.study import StudySettings


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(-1, 2)), min_size=2), st.integers(2, 6), st.integers(0, 9))
def test_every_row_is_tested_once_and_no_group_is_on_both_sides(pairs, count, seed):
    groups, y = np.array(pairs).T
    folds = grouped_folds(y, groups, count, seed)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(y)))
    for fold in folds:
        assert len(fold.train) + len(fold.test) == len(y)
        assert not set(groups[fold.train]) & set(groups[fold.test])


def test_a_rare_class_is_dealt_to_every_fold():
    y = np.array([1] * 5 + [0] * 45)
    assert [y[fold.test].sum() for fold in grouped_folds(y, np.arange(50), 5)] == [1] * 5


def test_repeats_draw_different_folds(make_samples):
    split = standard_splits(make_samples(), StudySettings())[0]
    assert len({tuple(fold.test) for fold in split.folds}) == len(split.folds) == 15


def test_few_patients_with_both_classes_are_left_out_one_at_a_time(make_table, make_samples):
    table = make_table(patients=7, rows=4).assign(label=["a", "b"] * 14)
    split = standard_splits(make_samples(table), StudySettings())[0]
    assert [table["patient"][fold.test].nunique() for fold in split.folds] == [1] * 7


@pytest.mark.parametrize(("rows", "names"), [(1, ["patient"]), (3, ["patient", "random"])])
def test_the_random_split_stands_beside_only_when_it_can_differ(make_samples, rows, names):
    assert [split.name for split in standard_splits(make_samples(rows=rows), StudySettings())] == names


def test_a_patient_on_both_sides_of_a_holdout_is_not_tested(make_table, make_samples):
    table = make_table(patients=10, rows=2).assign(split=["train"] * 11 + ["test"] * 9)
    holdout, random = standard_splits(make_samples(table), StudySettings())
    assert set(table["patient"][holdout.folds[0].test]) == {"p006", "p007", "p008", "p009"}
    assert "p005" in holdout.findings[0].message
    assert max(fold.test.max() for fold in random.folds) == 10


def test_a_patient_seen_at_two_sites_does_not_train_for_either(make_table, make_samples):
    table = make_table(patients=10, rows=2).assign(site=["north"] * 11 + ["south"] * 9)
    site = standard_splits(make_samples(table), StudySettings())[1]
    assert [("p005" in set(table["patient"][fold.train])) for fold in site.folds] == [False, False]


def test_a_class_of_one_patient_is_refused_by_name(make_table, make_samples):
    table = make_table(patients=6)
    table.loc[table["patient"] == "p003", "label"] = "odd"
    with pytest.raises(IctalError, match=r"'odd' occurs in 1 patient \(p003\)"):
        standard_splits(make_samples(table), StudySettings())
