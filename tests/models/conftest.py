import socket
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from ictal.models.networks.signals import STEP_UV, Signal
from ictal.parallel import resources


@pytest.fixture(autouse=True)
def one_core():
    with resources(1):
        yield


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """A factory of (x, y): noise of 20 µV, with a 3 Hz rhythm on T7 in every second recording."""

    def make(count, seconds=8, channels=("F7", "T7", "P7"), rhythm_uv=60):
        folder, rng, n = tmp_path_factory.mktemp("signals"), np.random.default_rng(0), round(seconds * 100)
        y, signals = np.arange(count) % 2, []
        for row, label in enumerate(y):
            microvolts = 20 * rng.standard_normal((n, len(channels)))
            wave = np.sin(2 * np.pi * (0.03 * np.arange(n) + rng.random()))
            microvolts[:, channels.index("T7")] += label * rhythm_uv * wave
            np.rint(microvolts / STEP_UV).astype(np.int16).tofile(folder / str(row))
            signals.append(Signal(folder / str(row), channels, 100.0, ((0, n),)))
        return pd.DataFrame({"signal": signals}), y

    return make


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory):
    """A TabPFN of random weights, which tests the wiring and says nothing of accuracy."""
    pytest.importorskip("tabpfn")
    import torch
    from tabpfn.architectures import tabpfn_v2

    config = tabpfn_v2.TabPFNV2Config(max_num_classes=10, num_buckets=0, emsize=16, nlayers=1, nhead=2)
    network, generator = tabpfn_v2.get_architecture(config), torch.Generator().manual_seed(0)
    state = {name: 0.3 * torch.randn(value.shape, generator=generator) for name, value in network.state_dict().items()}
    path = tmp_path_factory.mktemp("weights") / "tiny.ckpt"
    torch.save({"state_dict": state, "config": asdict(config), "architecture_name": "tabpfn_v2"}, path)
    return str(path)


@pytest.fixture
def offline(tiny_checkpoint, monkeypatch, tmp_path):
    """No test reaches the hub or the user's own weights, and any connection fails the test."""

    def unreachable(*_, **__):
        raise OSError

    monkeypatch.setattr("huggingface_hub.hf_hub_download", unreachable)
    monkeypatch.setattr("tabpfn.model_loading.get_cache_dir", lambda: tmp_path / "kept")
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("a connection was opened"))


@pytest.fixture
def tabpfn_weights(tiny_checkpoint, offline):
    return tiny_checkpoint
