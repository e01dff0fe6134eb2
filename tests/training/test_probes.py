import pytest
import torch
import torch.nn.functional as F

from signrelu.datasets.batches import centre_crops
from signrelu.training.probes import probe_layers
from support import loaded_digits, trainer

SAMPLE = loaded_digits().train.take(list(range(40)))


def probes(activation):
    network = trainer(activation).averaged
    with torch.no_grad():
        network.layers()[0].bias[[1, 4]] = -50
    return network, probe_layers(network, SAMPLE)


def test_a_probe_describes_the_outputs_before_pooling():
    network, found = probes("relu")
    first, images = (
        network.layers()[0],
        centre_crops(torch.from_numpy(SAMPLE.images), torch.float32),
    )
    outputs = F.conv2d(images, first.weight, first.bias, padding=2).relu()
    F.cross_entropy(network(images), torch.from_numpy(SAMPLE.labels)).backward()
    assert [probe.name for probe in found] == ["conv1", "conv2", "local3", "local4"]
    assert int(found[0].dead, 16) == 0b10010
    assert found[0].mean == pytest.approx(outputs.mean().item(), 1e-3)
    zeros = 100 * (outputs == 0).float().mean().item()
    assert (found[0].zeros, found[0].saturated) == pytest.approx((zeros, zeros), 1e-3)
    assert found[0].weight_gradient == pytest.approx(first.weight.grad.norm().item(), 1e-3)
    below_a_quarter = 10_000 * (outputs < 0.25).float().mean().item()
    assert found[0].histogram[:9] == pytest.approx([0] * 8 + [below_a_quarter], abs=100)


def test_a_flat_channel_is_dead_though_it_is_not_zero():
    first = probes("signrelu")[1][0]
    assert (int(first.dead, 16), first.zeros) == (0b10010, 0)
    assert probes("leaky_relu:alpha=0.1")[1][0].dead == "0"
