from fractions import Fraction
from math import inf, nan

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from signrelu import SignReLU, signrelu
from signrelu.bench.counts import kept_bytes

DTYPES = [torch.float64, torch.float32, torch.bfloat16, torch.float16]


def eager(x, a):
    x = x.clone().requires_grad_()
    y = signrelu(x, a)
    return y.detach(), torch.autograd.grad(y, x, torch.ones_like(y))[0]


def fused(x, a):
    """Long enough for the kernels, and not a whole number of their blocks."""
    return [result[-len(x) :] for result in eager(x.repeat(67), a)]


def mapped(x, a):
    return torch.vmap(torch.func.grad_and_value(lambda one: signrelu(one, a)))(x)[::-1]


def tensor_a(x, a):
    return eager(x, torch.full_like(x, a))


ROUTES = [eager, fused, mapped, tensor_a]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_edges(route, dtype):
    x = torch.tensor([-inf, -3, -1, -0.0, 0, 1, 2, inf, nan], dtype=dtype)
    value, slope = route(x, 0.5)
    exact = {"rtol": 0, "atol": 0, "equal_nan": True}
    assert_close(value, x.new_tensor([-0.5, -0.375, -0.25, 0, 0, 1, 2, inf, nan]), **exact)
    assert_close(slope[:-1], x.new_tensor([0, 1 / 32, 1 / 8, 0.5, 0.5, 1, 1, 1]), **exact)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("dtype", DTYPES)
@given(x=st.floats(-1e4, 1e4), a=st.sampled_from([0.25, 1.0, 2.0, -0.5]))
def test_value_and_slope_are_right_to_a_few_roundings(route, dtype, x, a):
    given_x = torch.tensor([x], dtype=dtype)
    x, limits = Fraction(given_x.item()), torch.finfo(dtype)
    exact = (x, 1) if x > 0 else (Fraction(a) * x / (1 - x), Fraction(a) / (1 - x) ** 2)
    roundings = 1 if limits.bits == 16 else 6
    for found, wanted in zip(route(given_x, a), exact, strict=True):
        assert found.item() == pytest.approx(wanted, rel=roundings * limits.eps, abs=limits.tiny)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_with_a_of_zero_it_is_relu(route, dtype):
    x = torch.tensor([-inf, -7, -0.0, 0, 3, inf], dtype=dtype)
    value, slope = route(x, 0.0)
    assert torch.equal(value, x.relu())
    assert slope.tolist() == [0, 0, 0, 0, 1, 1]


def test_first_and_second_derivatives_match_finite_differences():
    x = torch.linspace(-6.1, 3, 12, dtype=torch.float64).view(3, 4).requires_grad_()
    for a in (x.new_tensor(0.7), x.new_tensor([0.1, 0.5, 1, 2])):
        inputs = x, a.requires_grad_()
        assert torch.autograd.gradcheck(signrelu, inputs, check_forward_ad=True)
        assert torch.autograd.gradgradcheck(signrelu, inputs)


def test_double_backward_on_an_input_that_the_kernels_take():
    x = torch.full((200,), -1.0, requires_grad=True)
    (slope,) = torch.autograd.grad(signrelu(x, 2.0).sum(), x, create_graph=True)
    assert_close(torch.autograd.grad(slope.sum(), x)[0], torch.full((200,), 0.5))  # 2a / (1 - x)^3


def test_a_learnable_a_gets_its_gradient():
    layer = SignReLU(0.3, learnable=True)
    layer(torch.tensor([-1.0, -3.0, 5.0]).repeat(100)).sum().backward()
    assert layer.a.grad.item() == pytest.approx(100 * (-1 / 2 - 3 / 4))
    assert list(SignReLU(0.3).parameters()) == []


@pytest.mark.parametrize("learnable", [False, True])
def test_it_compiles_to_one_graph(learnable):
    layer = torch.compile(SignReLU(0.5, learnable), fullgraph=True, backend="aot_eager")
    x = torch.tensor([-inf, -3, 0, 1, inf], requires_grad=True)
    y = layer(x)
    assert y.tolist() == [-0.5, -0.375, 0, 1, inf]
    assert torch.autograd.grad(y.sum(), x)[0].tolist() == [0, 1 / 32, 0.5, 1, 1]


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.contiguous(memory_format=torch.channels_last),
        lambda x: x.transpose(0, 3),
        lambda x: x[:, ::2],
        lambda x: x[:1].expand(5, -1, -1, -1),
        lambda x: x[:0],
    ],
)
def test_any_layout(view):
    x = view(torch.linspace(-9, 9, 3 * 10 * 50 * 51).view(3, 10, 50, 51)).requires_grad_()
    above = torch.linspace(1, 2, x.numel()).view(x.shape)
    y = signrelu(x)
    assert_close(y, torch.where(x > 0, x, x / (x.abs() + 1)))
    assert_close(torch.autograd.grad(y, x, above)[0], above / (1 - x.clamp(max=0)) ** 2)


def test_it_keeps_no_more_for_the_backward_pass_than_relu():
    assert kept_bytes(signrelu) == kept_bytes(torch.relu) == 4


@pytest.mark.parametrize("a", [nan, inf])
def test_a_must_be_finite(a):
    with pytest.raises(ValueError, match="finite"):
        SignReLU(a)
