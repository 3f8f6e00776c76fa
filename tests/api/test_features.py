import numpy as np
import pandas as pd
import pytest

import ictal


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_the_table_holds_each_windows_features(eeg_cohort, tmp_path, command, suffix):
    out = tmp_path / f"features{suffix}"
    command("features", eeg_cohort, "-o", out, "--features", "rms,line_length", "--window", "4", "--no-filter")
    table = pd.read_csv(out) if suffix == ".csv" else pd.read_parquet(out)
    assert list(table)[:3] == ["recording", "patient", "start"]
    assert table.shape == (12 * 5, 3 + 2 * 6)
    second = table.query("patient == 'sim002' and start == 4")
    signal = ictal.read(eeg_cohort.parent / "eeg" / "sim002.edf").data(4, 8, ["O1"])
    assert second["O1__rms"].item() == pytest.approx(np.sqrt(np.mean(signal**2)), rel=1e-5)
