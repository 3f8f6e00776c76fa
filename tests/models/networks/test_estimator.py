import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from ictal.errors import IctalError
from ictal.models.networks import DEEP, Network
from ictal.parallel import resources
from ictal.settings import make_settings

torch = pytest.importorskip("torch")

from ictal.models.networks.training import Trainer, validation_rows  # noqa: E402

NETWORKS = ["shallow", "deep", "chrononet", "hybrid"]


def quick(architecture="shallow", **changes):
    return Network(architecture, **{"epochs": 2, "batch_size": 8, "device": "cpu"} | changes)


@pytest.mark.parametrize("architecture", NETWORKS)
def test_each_network_learns_a_planted_rhythm(cohort, architecture):
    x, y = cohort(80)
    network = quick(architecture, epochs=3).fit(x[:40], y[:40], np.arange(40))
    assert roc_auc_score(y[40:], network.predict_proba(x[40:])[:, 1]) > 0.95
    assert (network.predict_proba(x[40:]).argmax(axis=1) == y[40:]).mean() > 0.8


@pytest.mark.parametrize("architecture", NETWORKS)
def test_each_network_stays_at_chance_on_shuffled_labels(cohort, architecture):
    x, y = cohort(140)
    y = np.random.default_rng(0).permutation(y)
    p = quick(architecture).fit(x[:40], y[:40], np.arange(40)).predict_proba(x[40:])
    assert roc_auc_score(y[40:], p[:, 1]) == pytest.approx(0.5, abs=0.15)  # 2.6 standard errors


@pytest.mark.parametrize("architecture", ["chrononet", "hybrid"])
def test_weights_are_the_same_for_any_number_of_threads(cohort, architecture):
    x, y = cohort(24)
    weights = []
    for jobs in (1, 2):
        with resources(jobs):
            weights.append(quick(architecture, epochs=1, batch_size=32).fit(x, y, np.arange(len(y))).weights_)
    np.testing.assert_equal(*weights)


def test_an_answer_does_not_depend_on_the_other_recordings(cohort):
    x, y = cohort(12)
    network = quick("deep", epochs=1).fit(x, y, np.arange(len(y)))
    np.testing.assert_array_equal(network.predict_proba(x)[3], network.predict_proba(x[3:4])[0])


@pytest.mark.parametrize("architecture", ["deep", "hybrid"])
def test_recordings_shorter_than_the_reach_are_used_and_empty_ones_get_no_opinion(cohort, architecture):
    x, y = cohort(12, seconds=2)
    x.loc[0, "signal"] = replace(x["signal"][0], stretches=())
    p = quick(architecture, epochs=1).fit(x, y, np.arange(len(y))).predict_proba(x)
    assert p[0].tolist() == [0.5, 0.5]
    assert len(np.unique(p[:, 1])) == 12


def test_three_classes_and_classes_of_one_patient_can_be_fitted(cohort):
    x, _ = cohort(5)
    network = quick().fit(x, np.array([0, 0, 1, 1, 2]), np.arange(5))
    assert network.predict_proba(x).shape == (5, 3)
    assert network.history_["signal"]["validation"] == []


def test_validation_takes_a_tenth_of_the_patients_whole():
    patients = np.repeat(np.arange(100), 3)
    y = (patients < 20).astype(int)
    held = validation_rows(y, patients, seed=0)
    assert len(held) == 30
    assert len(set(patients[held])) == 10
    assert y[held].sum() == 6


class Scripted(Trainer):
    """An epoch adds 1 to a weight, and the validation losses are given."""

    def epoch(self, rows):
        self.trained.append(len(rows))
        self.model.classifier.bias.data += 1
        return 0.0

    def evaluate(self, rows, each):
        return (0.3, 0) if len(rows) == 18 else next(self.results)


@pytest.mark.parametrize(
    ("paper", "results", "epochs", "steps_kept"),
    [
        # The loss decides, from the fifth epoch on, and the second phase stops at the training loss of 0.3.
        (False, [(loss, 0) for loss in (0.1, 0.9, 0.9, 0.9, 0.7, 0.5, 0.6, 0.8, 0.4, 0.3)], [18] * 8 + [20] * 2, 8),
        # Accuracy decides, and the second phase is no longer than the first.
        (True, [(0.9, 0), (0.7, 0.5), (0.5, 0.5), (0.8, 0)], [18] * 3 + [20], 2),
    ],
)
def test_the_second_phase_resumes_from_the_best_epoch_on_everyone(paper, results, epochs, steps_kept):
    from ictal.models.networks.architectures import Minutes

    net = Minutes(2)
    net.initialise(np.random.default_rng(0))
    trainer = Scripted(net, [], np.arange(20) % 2, Network(epochs=20, patience=2, paper=paper), length=1, crops=1)
    trainer.trained, trainer.results = [], iter(results)
    trainer.run(np.arange(20))
    assert trainer.trained == epochs
    assert trainer.model.classifier.bias[0] == steps_kept


@pytest.mark.parametrize("architecture", ["shallow", "chrononet"])
def test_fine_tuning_starts_from_the_earlier_weights_by_channel_name(cohort, architecture):
    earlier = quick(architecture, epochs=1).fit(*cohort(8), np.arange(8))
    tuned = quick(architecture, epochs=1, learning_rate=1e-9, start=earlier.learned(), random_state=1)
    tuned.fit(*cohort(8, channels=("T7", "P7")), np.arange(8))
    name = "signal.spatial" if architecture == "shallow" else "signal.blocks.0.2.weight"
    np.testing.assert_allclose(tuned.weights_[name], earlier.weights_[name][:, 1:], atol=1e-5)
    assert "start" not in tuned.state()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a CUDA card")
def test_cuda_without_a_card_is_refused_but_a_network_trained_on_one_runs(cohort):
    with pytest.raises(IctalError, match="--device cpu"):
        DEEP.learner("deep", make_settings(device="CUDA"))
    x, y = cohort(8)
    network = quick(epochs=1).fit(x, y, np.arange(len(y)))
    np.testing.assert_array_equal(network.predict_proba(x), network.set_params(device="cuda").predict_proba(x))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
@pytest.mark.parametrize("architecture", NETWORKS)
def test_training_on_cuda_repeats_and_gives_the_same_answers_on_the_processor(cohort, architecture):
    x, y = cohort(24)
    network, again = (quick(architecture, device="cuda").fit(x, y, np.arange(len(y))) for _ in range(2))
    np.testing.assert_equal(network.weights_, again.weights_)
    np.testing.assert_allclose(network.predict_proba(x), network.set_params(device="cpu").predict_proba(x), atol=1e-3)


def test_without_torch_a_network_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for use in (
        lambda: DEEP.learner("deep", make_settings()),
        lambda: Network().predict_proba(pd.DataFrame({"signal": []})),
    ):
        with pytest.raises(IctalError, match=r"pip install .*\[deep\]"):
            use()


def test_screening_does_not_import_torch():
    code = "import sys, ictal.tasks.screen, ictal.papers.screen, ictal.api.study\nsys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
