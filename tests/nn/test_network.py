"""The tuned network against stock layers."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.testing import assert_close

from signrelu.nn import layers
from signrelu.nn.activations import Function
from signrelu.nn.cpu import first_conv, second_conv
from signrelu.nn.plain import plain_network
from signrelu.settings.activations import BUILTINS, parse_activation
from signrelu.settings.recipe import Recipe
from signrelu.training.build import build_network, factory

CASES = {
    **{
        text: factory(parse_activation(text))
        for text in [*BUILTINS, "signrelu:a=0", "signrelu:a=-1", "signrelu:learnable=true"]
    },
    "sine": lambda: Function(torch.sin),
    "in place": lambda: nn.Hardswish(inplace=True),
}


def normal(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def as_plain(name, tensor):
    """Ours flattens channels-last, and `nn.Flatten` channels-first."""
    return tensor.view(384, 6, 6, 64).permute(0, 3, 1, 2).flatten(1) if name == "local3" else tensor


def pair(make, order="paper"):
    """Our network, the plain one in float64 with the same weights, and their parameters paired."""
    ours = build_network(make, Recipe(order=order), seed=0).eval()
    plain = plain_network(make, tutorial_order=order == "tutorial").double().eval()
    paired = []
    for at, (name, layer) in enumerate([*ours.hidden.items(), ("logits", ours)], 1):
        twin = plain.get_submodule(name)
        twin.load_state_dict({"weight": as_plain(name, layer.weight), "bias": layer.bias})
        paired += [(name, layer.weight, twin.weight), ("", layer.bias, twin.bias)]
        if name != "logits":
            own = layer.activation.parameters(), plain.get_submodule(f"activation{at}").parameters()
            paired += [("", *both) for both in zip(*own, strict=True)]
    assert len(paired) == len(list(ours.parameters())) == len(list(plain.parameters()))
    return ours, plain, paired


def errors(make, order="paper", dtype=torch.float32, images=5):
    """Relative errors: of the logits, and then of each gradient."""
    ours, plain, paired = pair(make, order)
    x = (3 * normal(images, 3, 24, 24)).to(dtype)  # large enough for LRN to matter
    logits = ours(x.contiguous(memory_format=torch.channels_last)), plain(x.double())
    for found in logits:
        F.cross_entropy(found, torch.arange(images) % 10).backward()
    both = [logits, *((as_plain(name, a.grad), b.grad) for name, a, b in paired)]
    return [((a - b).norm() / (b.norm() + 1e-12)).item() for a, b in both]


@pytest.mark.parametrize("name", CASES)
def test_outputs_and_all_gradients_match_the_plain_network(name):
    assert max(errors(CASES[name])) < 1e-4


@pytest.mark.parametrize("name", ["signrelu", "mish"])
def test_so_they_do_in_the_tutorials_order(name):
    assert max(errors(CASES[name], "tutorial", images=9)) < 1e-4


@pytest.mark.parametrize("name", ["signrelu", "mish"])
def test_so_they_do_on_a_device_with_no_kernels(name, monkeypatch):
    monkeypatch.setattr(layers, "has_kernels", lambda x: False)
    assert max(errors(CASES[name])) < 1e-4


@pytest.mark.parametrize("name", ["signrelu", "softsign", "silu"])
def test_bfloat16_errs_about_as_much_as_stock_layers_do_in_it(name, monkeypatch):
    tuned = errors(CASES[name], dtype=torch.bfloat16, images=2)
    monkeypatch.setattr(layers, "has_kernels", lambda x: False)
    stock = errors(CASES[name], dtype=torch.bfloat16, images=2)
    assert tuned[0] < 0.02
    assert max(tuned) < min(0.25, 2 * max(stock))


def test_the_recipes_size_first_weights_and_first_loss():
    network = build_network(nn.ReLU, Recipe(), seed=0)
    assert sum(p.numel() for p in network.parameters()) == 1_068_298
    starts = [(0.05, 0), (0.05, 0.1), (0.04, 0.1), (0.04, 0.1), (1 / 192, 0)]
    for layer, (sd, bias) in zip([*network.layers(), network], starts, strict=True):
        assert 1.9 * sd < layer.weight.abs().max() <= 2 * sd
        assert layer.weight.std().item() == pytest.approx(0.8796 * sd, rel=0.03)
        assert (layer.bias == bias).all()
    decay = sum(0.004 * weight.square().sum() / 2 for weight in network.decayed())
    loss = F.cross_entropy(network(normal(20, 3, 24, 24)), torch.arange(20) % 10) + decay
    assert loss.item() == pytest.approx(4.68, abs=0.02)


def assert_same_function(ours, stock, inputs, wanted=slice(None)):
    leaves = [tensor.requires_grad_() for tensor in inputs[wanted]]
    outputs = ours(*inputs), stock(*(tensor.double() for tensor in inputs)).float()
    above = normal(*outputs[1].shape, seed=9)
    found, expected = ([y, *torch.autograd.grad(y, leaves, above)] for y in outputs)
    for a, b in zip(found, expected, strict=True):
        assert_close(a, b, rtol=0, atol=1e-5 * b.abs().max().item())


def stock_pool(x):
    return F.max_pool2d(F.pad(x, (0, 1, 0, 1), value=-torch.inf), 3, 2)  # TensorFlow's SAME


@given(images=st.integers(1, 10), seed=st.integers(0, 1000))
def test_each_kernel_matches_its_stock_layer(images, seed):
    x, bias = normal(images, 64, 12, 12, seed=seed), normal(64)
    assert_same_function(layers.max_pool, stock_pool, [x.round() - 3])  # ties, and below zero
    assert_same_function(
        layers.LRN(4, 1, 0.001 / 9, 0.75), nn.LocalResponseNorm(9, 1e-3, 0.75, 1), [30 * x]
    )
    assert_same_function(
        second_conv.convolve,
        lambda *given: F.conv2d(*given, padding=2),
        [x, normal(64, 64, 5, 5), bias],
    )
    assert_same_function(
        first_conv.conv_pool,
        lambda *given: stock_pool(F.conv2d(*given, padding=2)),
        # Whole numbers add up exactly, so both forms agree on which is a window's largest.
        [normal(images, 3, 24, 24, seed=seed).round(), normal(64, 3, 5, 5).round(), bias.round()],
        slice(1, None),
    )


def test_lrn_with_other_settings():
    ours, stock = layers.LRN(2, 2.0, 0.1, 0.5), nn.LocalResponseNorm(5, 0.5, 0.5, 2.0)
    assert_same_function(ours, stock, [normal(2, 64, 6, 6)])


def test_pooling_does_not_hide_a_nan():
    x = torch.zeros(1, 64, 6, 6)
    x[0, 3, 2, 2] = torch.nan
    assert torch.equal(layers.max_pool(x).isnan(), stock_pool(x).isnan())
