import shutil

import edfio
import numpy as np
import pandas as pd
import pytest

import ictal
from ictal import IctalError

pytestmark = pytest.mark.usefixtures("no_charts")


@pytest.fixture(scope="module", params=["classify", "screen"])
def run(request, eeg_cohort, tmp_path_factory):
    return ictal.study(request.param, eeg_cohort, out=tmp_path_factory.mktemp("run"), folds=3, repeats=1, jobs=1)


@pytest.fixture
def file(eeg_cohort):
    return eeg_cohort.parent / "eeg" / "sim001.edf"


def rewritten(file, path, change):
    edfio.Edf(change(list(edfio.read_edf(file).signals))).write(path)
    return path


def in_millivolts(signal):
    name = signal.label.removeprefix("EEG ").replace("T7", "T3").upper()
    return edfio.EdfSignal(
        signal.data / 1000,
        signal.sampling_frequency,
        label=f"EEG {name}-REF",
        physical_dimension="mV",
        physical_range=(-3, 3),
    )


def test_a_new_process_gives_the_same_probabilities_for_other_order_names_and_unit(run, file, tmp_path, command):
    other = rewritten(file, tmp_path / "other.edf", lambda signals: [in_millivolts(s) for s in reversed(signals)])
    command("predict", run.folder, other, "-o", tmp_path / "out.csv")
    expected, found = run.predict(file), pd.read_csv(tmp_path / "out.csv")
    assert list(found) == list(expected)
    assert ("start" in found) == (run.results["task"] == "classify")
    assert found["p_abnormal"].to_numpy() == pytest.approx(expected["p_abnormal"].to_numpy(), abs=1e-6)


def test_another_reference_gets_a_caution_unless_the_model_makes_its_own(run, eeg_cohort, file, tmp_path):
    def against_the_ears(signals):
        for signal in signals:
            signal.label += "-LE"
        return signals

    def cautioned(run, path):
        return "other_reference" in [finding.code for finding in run.predict(path).attrs["findings"]]

    ears = rewritten(file, tmp_path / "ears.edf", against_the_ears)
    assert cautioned(run, ears) and not cautioned(run, file)
    options = {"montage": "average", "models": "naive_bayes", "folds": 2, "repeats": 1}
    assert not cautioned(ictal.study(run.results["task"], eeg_cohort, out=tmp_path / "run", **options), ears)


def test_an_empty_cell_and_a_misspelled_category_are_named(make_table, tmp_path):
    table = make_table().assign(mri=["clear", "lesion"] * 50)
    run = ictal.study("classify", table, out=tmp_path, covariates="mri", models="naive_bayes", repeats=1)
    new = table[:3].assign(mri=["Clear. ", None, "lesional"], x1=[0, np.nan, 0])
    answers = run.predict(new)
    messages = {finding.code: finding.message for finding in answers.attrs["findings"]}
    assert "training median in 1 row (2)" in messages["missing_values"]
    assert "(row 3)" in messages["out_of_distribution"]
    assert answers["mark"].tolist() == ["", "", "unlike the training data"]
    assert "'lesional'" in answers["reason"][2] and "knows only clear, lesion" in answers["reason"][2]


def test_a_missing_channel_is_named(run, file, tmp_path):
    lacking = rewritten(file, tmp_path / "lacking.edf", lambda signals: signals[:2] + signals[3:])
    with pytest.raises(IctalError, match=r"lacking\.edf has no channel T[37]"):
        run.predict(lacking)


def test_in_a_folder_an_unusable_file_is_named_and_the_rest_are_judged(run, file, tmp_path):
    rewritten(file, tmp_path / "lacking.edf", lambda signals: signals[:2])
    shutil.copy(file, tmp_path / "whole.edf")
    table = run.predict(tmp_path)
    assert set(table["path"]) == {"whole.edf"}
    assert any("lacking.edf" in finding.message for finding in table.attrs["findings"])


@pytest.mark.parametrize("windows", [1, 2])
def test_a_stretch_of_flat_signal_gets_no_answer_and_the_rest_finite_probabilities(run, file, tmp_path, windows):
    def flattened(signals):
        for signal in signals:
            flat = np.arange(len(signal.data)) < 700 * windows
            signal.update_data(np.where(flat, 0, signal.data), keep_physical_range=True)
        return signals

    answers = run.predict(rewritten(file, tmp_path / "flat.edf", flattened))
    withheld = [row < windows for row in range(4)] if "start" in answers else [windows == 2]  # half the recording
    assert answers["mark"].eq("too poor to judge").tolist() == withheld
    assert (~np.isfinite(answers["p_abnormal"])).tolist() == withheld


def test_a_recording_shorter_than_a_window_is_refused(run, file, tmp_path):
    edf = edfio.read_edf(file)
    edf.slice_between_seconds(0, 2)
    edf.write(tmp_path / "short.edf")
    with pytest.raises(IctalError, match="2 s of unbroken EEG"):
        run.predict(tmp_path / "short.edf")


def test_the_output_never_replaces_an_input(run, eeg_cohort):
    for out in (eeg_cohort, run.folder / "predictions.csv"):
        with pytest.raises(IctalError, match="would be lost"):
            run.predict(eeg_cohort.parent, out)
