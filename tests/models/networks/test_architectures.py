import numpy as np
import pytest

torch = pytest.importorskip("torch")

from torch.nn import functional as F  # noqa: E402

from ictal.models.networks import architectures as nets  # noqa: E402
from ictal.papers.screen import CHANNELS  # noqa: E402


def built(kind, channels=CHANNELS):
    net = kind(channels, 2)
    net.initialise(np.random.default_rng(0))
    return net.eval()


def noise(*shape):
    return torch.from_numpy(np.random.default_rng(1).standard_normal(shape, dtype=np.float32))


def gru_size(inputs, units=32):
    return 3 * units * (inputs + units + 2)


@pytest.mark.parametrize(
    ("kind", "parameters", "steps"),
    [
        (nets.Shallow, 40 * 26 + 40 * 40 * 21 + 2 * 40 + 41 * 2, (6000 - 99) // 15 + 1),
        (
            nets.Deep,
            25 * 11 + 25 * 25 * 21 + 10 * (25 * 50 + 50 * 100 + 100 * 200) + 2 * 375 + 201 * 2,
            (6000 - 601) // 81 + 1,
        ),
        (nets.ChronoNet, 32 * 14 * (22 + 96 + 96) + 9 * 32 + sum(map(gru_size, (96, 32, 64, 96))) + 33 * 2, 750),
    ],
)
def test_sizes_are_those_of_the_papers(kind, parameters, steps):
    net = built(kind)
    logs = net(noise(2, 6000, 21))
    assert sum(weight.numel() for weight in net.parameters()) == parameters
    assert logs.shape == (2, steps, 2)
    torch.testing.assert_close(logs.exp().sum(dim=2), torch.ones(2, steps))


def test_the_hybrid_has_one_lstm_of_50_units_on_200_features():
    net = nets.Minutes(2)
    assert sum(weight.numel() for weight in net.parameters()) == 4 * 50 * (200 + 50 + 2) + 51 * 2
    assert net(noise(3, 15, 200)).shape == (3, 15, 2)


@pytest.mark.parametrize("kind", [nets.Shallow, nets.Deep, nets.ChronoNet])
def test_reach_is_the_shortest_input_even_on_one_channel(kind):
    net = built(kind, ["EEG"])
    assert net(noise(1, net.reach, 1)).shape == (1, 1, 2)
    with pytest.raises(RuntimeError):
        net(noise(1, net.reach - 1, 1))


def two_convolutions(net, x):
    net.temporal.bias.data = noise(len(net.temporal.bias))
    filtered = F.conv2d(x.transpose(1, 2)[:, None], net.temporal.weight[:, None], net.temporal.bias)
    return F.conv2d(filtered, net.spatial.permute(0, 2, 1)[..., None])


def test_deep_gives_every_81st_of_the_literal_predictions():
    net, x = built(nets.Deep), noise(2, 900, 21)
    dense = two_convolutions(net, x)
    for block, norm in enumerate(net.norms):
        if block:
            dense = F.conv2d(dense, net.convolutions[block - 1].weight, dilation=(1, 3**block))
        dense = F.max_pool2d(F.elu(norm(dense)), (1, 3), 1, dilation=(1, 3 ** (block + 1)))
    assert dense.shape[3] == 900 - 600
    torch.testing.assert_close(net.features(x), dense[:, :, 0, ::81].transpose(1, 2), atol=1e-4, rtol=1e-4)


def test_shallow_gives_log_band_powers():
    net, x = built(nets.Shallow), noise(2, 500, 21)
    literal = F.avg_pool2d(net.norm(two_convolutions(net, x)) ** 2, (1, 75), (1, 15)).log()
    torch.testing.assert_close(net.features(x), literal[:, :, 0].transpose(1, 2), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("channels", "count", "passed_on"),
    [
        (CHANNELS, 22, []),
        (CHANNELS[2:], 20, []),
        (("AF3", "F7", "T7", "Pz"), 2, ["AF3"]),
        (("Fp1-F7", "F7-T7"), 2, ["Fp1-F7", "F7-T7"]),
        (("Fz", "Pz"), 2, ["Fz", "Pz"]),
    ],
)
def test_chrononet_reads_the_tcp_pairs_that_exist(channels, count, passed_on):
    inputs, matrix = nets.tcp_montage(channels)
    assert len(inputs) == count
    assert [name for name in inputs if name in channels] == passed_on
    if "F7" in channels:
        weights = dict(zip(channels, matrix[:, inputs.index("F7-T7")], strict=True))
        assert weights == dict.fromkeys(channels, 0) | {"F7": 1, "T7": -1}


def test_filters_are_held_to_their_maximum_norms():
    net = built(nets.Deep)
    for weight in net.parameters():
        weight.data *= 100
    net.constrain()
    for weight, norm in ((net.spatial, 2), (net.convolutions[2].weight, 2), (net.classifier.weight, 0.5)):
        np.testing.assert_allclose(weight.detach().flatten(1).norm(dim=1), norm, rtol=1e-4)


def test_dropout_zeroes_half_and_keeps_the_mean():
    net, x = built(nets.Shallow), noise(4, 3000, 21)
    ratio = (net.features(x, np.random.default_rng(0)) / net.features(x)).detach()
    assert set(ratio.unique().tolist()) == {0, 2}
    assert ratio.mean() == pytest.approx(1, abs=0.02)


def test_compression_is_the_inverse_hyperbolic_sine():
    net, x = built(nets.Shallow), 30 * noise(1, 50, 21)
    net.compresses = True
    torch.testing.assert_close(net.image(x)[:, :, 0].transpose(1, 2), 2 * torch.asinh(x / 2))
