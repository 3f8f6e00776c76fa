import numpy as np
import pytest

from ictal.models.scaling import scaled
from ictal.models.timeline import Blend


@pytest.mark.parametrize("classes", [("a", "b"), ("a", "b", "c")])
def test_the_blend_learns_any_number_of_classes_despite_gaps(make_samples, classes):
    samples = make_samples(patients=60, effect=4, fingerprint=0, classes=classes)
    x, y = samples.x.mask(np.eye(300, 4, dtype=bool)), samples.y
    model = scaled(Blend()).fit(x[:200], y[:200], samples.units[:200])
    assert (model.predict_proba(x[200:]).argmax(axis=1) == y[200:]).mean() > 0.85


def test_a_row_scores_the_same_alone_as_in_company(make_samples):
    samples = make_samples()
    model = scaled(Blend()).fit(samples.x, samples.y, samples.units)
    assert model.predict_proba(samples.x[7:8]) == pytest.approx(model.predict_proba(samples.x)[7:8], abs=1e-12)
