"""Who may be one person stays on one side, and nobody else is joined."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import ictal
from ictal.checks import Roles
from ictal.checks.copies import near_rows
from ictal.checks.duplicates import find_copies
from ictal.checks.ids import alike_ids
from ictal.cohorts import read_cohort
from ictal.settings.reading import ReadingSettings

pytestmark = pytest.mark.usefixtures("no_charts")


def noise(n=40, columns=12, seed=0):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(n, columns)).round(4)).add_prefix("f")
    return table.assign(patient=[f"P{i}" for i in range(n)], label=["control", "epilepsy"] * (n // 2))


def study(table, folder, **options):
    return ictal.study("classify", table, out=folder, models="naive_bayes", jobs=1, **options)


def alike(*ids, **columns):
    return len(alike_ids(read_cohort(pd.DataFrame({"patient": ids, "x": 1.5} | columns), ReadingSettings()))) > 0


@pytest.mark.parametrize(
    "ids",
    [
        *("007|7", "P-007|p7", "P 7|P_07", "sub-01.|sub1", "01-002|1/2", "01-002|1002", "12 345|12345", "7.00|7"),
        *("123-45-6789|123-456789", "O'Neil|ONeil", "Müller|Muller", "0|000", "#12|12", "A-B 01|AB1"),
    ],
)
def test_two_spellings_may_be_one_person(ids):
    assert alike(*ids.split("|"))


@pytest.mark.parametrize("ids", ["1-11|11-1", "P1.10|P1.1", "1.10|1.1", "P10|P1", "100|10", "101|11", "A1|1A", "?|!"])
def test_other_numbers_are_other_people(ids):
    assert not alike(*ids.split("|"))


def test_a_test_set_may_have_lost_its_last_zeros():
    assert alike("1.10", "1.1", split=["train", "test"])


def test_ids_without_their_zeros_are_not_tested(tmp_path):
    train = noise().assign(patient=[f"{n:03}" for n in range(40)])
    with pytest.raises(ictal.IctalError, match="Every test patient is also in the training data"):
        study(train, tmp_path, test=noise(seed=1).assign(patient=range(40)))
    test = noise(seed=1).assign(patient=range(20, 60))
    run = study(train, tmp_path, test=test)
    assert set(run.predictions.query("split == 'holdout'")["patient"].astype(int)) == set(range(40, 60))
    for findings in run.findings, ictal.audit(train, test=test).findings:
        assert {"similar_ids", "shared_patients"} <= {finding.code for finding in findings if finding.serious}


def test_spellings_and_near_copies_share_a_fold(tmp_path):
    table = noise()
    spelled = noise(seed=1)[:10].assign(patient=[f"p-{n:02}" for n in range(10)])
    rounded = table[10:20].round(2).assign(patient=[f"Q{n}" for n in range(10, 20)])
    held = study(pd.concat([table, spelled, rounded]), tmp_path).predictions.query("split == 'patient'")
    person = held["patient"].str.extract(r"(\d+)")[0].astype(int)
    assert (held.groupby([person, "repeat"])["fold"].nunique() == 1).all()


def test_rounded_copies_are_not_tested(tmp_path):
    table = noise()
    copies = table.round(2).assign(patient=table["patient"] + "b")
    with pytest.raises(ictal.IctalError, match="Every test patient is also in the training data"):
        study(table, tmp_path, test=copies)
    run = study(table, tmp_path, test=pd.concat([copies, noise(60, seed=1)[40:]]))
    assert set(run.predictions.query("split == 'holdout'")["patient"]) == {f"P{n}" for n in range(40, 60)}
    assert any(f.serious and f.message.startswith("Nearly the same data") for f in run.findings)


CHANGES = {
    "rounded": lambda x, rng: x.round(2),
    "one decimal": lambda x, rng: x.round(1),
    "cut off": lambda x, rng: np.trunc(100 * x) / 100,
    "three digits": lambda x, rng: np.vectorize(lambda value: float(f"{value:.3g}"))(x),
    "half precision": lambda x, rng: x.astype(np.float16),
    "jittered": lambda x, rng: x + rng.normal(0, 0.005, x.shape),
    "two other columns": lambda x, rng: np.column_stack([rng.normal(5, 1, (len(x), 2)), x[:, 2:]]),
    "rounded, and one other": lambda x, rng: np.column_stack([x[:, 1:2] + 1, x[:, 1:].round(2)]),
    "two empty columns": lambda x, rng: np.column_stack([np.full((len(x), 2), np.nan), x[:, 2:]]),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("shape", [(40, 14), (500, 100)])
def test_each_near_copy_is_paired_with_its_original_alone(change, shape):
    rng, n = np.random.default_rng(0), shape[0]
    x = rng.normal(size=shape).round(4)
    pairs = near_rows(np.vstack([x, CHANGES[change](x, rng)]).astype(np.float32), np.arange(2 * n))
    assert pairs.tolist() == [[row, n + row] for row in range(n)]


def clinic(n, rng):
    age, onset, cm = rng.integers(18, 60, n), rng.integers(1, 18, n), rng.normal(170, 8, n).round()
    kg = rng.normal(cm - 100, 9).round()
    derived = [age - onset, kg / cm**2 * 1e4, (kg * cm / 3600) ** 0.5, 1000 / kg]
    return np.column_stack([age, onset, cm, kg, *derived, rng.integers(0, 3, (n, 4))])


HONEST = {
    "clinic": clinic,
    "codes": lambda n, rng: rng.integers(0, 4, (n, 8)),
    "ticked boxes": lambda n, rng: rng.random((n, 40)) < 0.05,
    "one factor": lambda n, rng: (rng.normal(size=(n, 1)) + rng.normal(0, 0.05, (n, 30))).round(1),
    "skewed": lambda n, rng: np.exp(2 * rng.normal(size=(n, 1)) + rng.normal(size=(n, 20))).round(2),
    "settings of a site": lambda n, rng: np.c_[rng.normal(size=(4, 12))[np.arange(n) % 4], rng.normal(size=(n, 2))],
}


@pytest.mark.parametrize("kind", HONEST)
@pytest.mark.parametrize("n", [40, 300, 3000])
def test_honest_rows_are_no_near_copies(kind, n):
    assert not len(near_rows(HONEST[kind](n, np.random.default_rng(0)).astype(np.float32), np.arange(n)))


def test_neighbouring_windows_do_not_chain():
    drift = lfilter([1], [1, -1.98, 0.9801], np.random.default_rng(0).normal(size=(2000, 12)), axis=0)
    table = pd.DataFrame(drift).add_prefix("f").assign(label=np.arange(2000) // 1000)
    twins, _ = find_copies(read_cohort(table, ReadingSettings(patient="none")), Roles(("label",)))
    assert len(set(twins)) == 2000


def test_the_quietest_real_recordings_are_no_near_copies(data):
    assert not {"duplicate", "similar_ids"} & {f.code for f in ictal.audit(data / "nmt4k/features.csv").findings}
