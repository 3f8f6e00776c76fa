import numpy as np
import pytest

from ictal.models.timeline import Blend


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_the_blend_learns_any_number_of_classes_despite_gaps(make_table, classes):
    table = make_table(patients=60, effect=4, fingerprint=0, classes=classes)
    x, y = table.filter(like="x").mask(np.eye(300, 4, dtype=bool)), table["label"].to_numpy(object)
    model = Blend().fit(x[:200], y[:200])
    assert (model.predict(x[200:]) == y[200:]).mean() > 0.85
    assert model.predict_proba(x).sum(axis=1) == pytest.approx(1)


def test_a_row_scores_the_same_alone_as_in_company(make_table):
    table = make_table()
    x = table.filter(like="x")
    model = Blend().fit(x, table["label"].to_numpy(object))
    assert model.predict_proba(x[7:8]) == pytest.approx(model.predict_proba(x)[7:8], abs=1e-12)
