import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from ictal.features import extract, pool_channels


def test_summaries_equal_pandas_and_skip_what_is_missing():
    rng = np.random.default_rng(0)
    columns = [f"{c}__{v}" for c in "abcde" for v in ("rms", "own")] + ["a~b__time_corr", "a~c__time_corr"]
    frame = pd.DataFrame(rng.normal(size=(600, 12)), index=np.arange(600) + 7, columns=columns)
    frame = frame.mask(rng.random(frame.shape) < 0.4).assign(patient="p1")
    pooled = pool_channels(frame)
    assert pooled.shape == (600, 15)
    assert pooled.index.equals(frame.index)
    for value in ("rms", "own", "time_corr"):
        part = frame.filter(like=value)
        assert part.isna().all(axis=1).any()
        assert_allclose(pooled[f"std__{value}"], part.std(axis=1, ddof=0), atol=1e-12)
        for summary in ("mean", "min", "max", "median"):
            assert_allclose(pooled[f"{summary}__{value}"], getattr(part, summary)(axis=1))


def test_every_montage_gives_the_same_columns(simulate):
    one, five = (pool_channels(extract(simulate(n)[None], 256)) for n in (1, 5))
    assert one.columns.equals(five.columns)
    assert one["std__rms"].item() == 0
    assert one.notna().all(axis=None)
