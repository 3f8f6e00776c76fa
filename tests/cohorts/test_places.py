import pandas as pd
import pytest

from ictal.cohorts import read_cohort, would_be_read
from ictal.settings.reading import ReadingSettings
from tests.edf_files import write_edf


@pytest.fixture
def folder(tmp_path):
    for name in ("data/eeg/a.edf", "data/eeg/sub-1_eeg.edf", "data/eeg/aaaaaaaa_s001_t000.edf", "other/b.edf"):
        write_edf(tmp_path / name)
    (tmp_path / "data/cohort.csv").write_text("path\neeg/a.edf\n")
    (tmp_path / "link").symlink_to(tmp_path / "data")
    return tmp_path


@pytest.mark.parametrize("source", ["data", "data/cohort.csv", "data/eeg", "data/eeg/a.edf"])
def test_no_output_may_stand_where_a_cohort_or_annotations_are_looked_for(folder, source):
    cohort = read_cohort(folder / source, ReadingSettings())
    read = (
        "data/cohort.csv data/Cohort.parquet data/seizures.csv data/SEIZURES.TSV link/seizures.csv data/eeg/cohort.csv "
        "data/eeg/seizures.tsv data/eeg/a_events.tsv data/eeg/A_events.TSV data/eeg/sub-1_events.tsv data/Labels.csv "
        "data/eeg/aaaaaaaa_s001_t000.csv data/participants.tsv data/eeg/sub-1_channels.tsv other/seizures.csv"
    )
    free = (
        "seizures.csv out/cohort.csv a_events.tsv data/a_events.tsv data/features.csv data/eeg/a.csv data/events.tsv "
        "data/eeg/a.parquet labels.csv"
    )
    assert [name for name in read.split() if not would_be_read(folder / name, cohort)] == []
    assert [name for name in free.split() if would_be_read(folder / name, cohort)] == []


def test_a_table_of_any_name_is_its_cohorts_own_and_has_its_seizures_beside_it(folder):
    (folder / "list.csv").write_text("path\nother/b.edf\n")
    cohort = read_cohort(folder / "list.csv", ReadingSettings())
    assert would_be_read(folder / "list.csv", cohort)
    assert would_be_read(folder / "seizures.csv", cohort)
    assert not would_be_read(folder / "seizures.csv", read_cohort(pd.DataFrame({"x": [1]}), ReadingSettings()))
