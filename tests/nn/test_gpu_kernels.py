"""The Triton kernels against stock layers: on a GPU, or else in Triton's interpreter."""

import math
from importlib import import_module

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from signrelu import signrelu
from signrelu.nn import fused

pytest.importorskip("triton")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# The interpreter computes with NumPy, which has no bfloat16.
DTYPES = [torch.float32] + [torch.bfloat16] * (DEVICE == "cuda")
TOLERANCES = {torch.float32: 1e-5, torch.bfloat16: 2**-8}


@pytest.fixture(autouse=True)
def gpu_kernels(monkeypatch):
    monkeypatch.setattr(
        fused, "kernels", lambda layer, _: import_module(f"signrelu.nn.gpu.{layer}")
    )


def normal(*shape, seed=0):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def assert_same_function(ours, stock, inputs, wanted=slice(None)):
    there, here = [t.to(DEVICE) for t in inputs], [t.double() for t in inputs]
    results = []
    for function, given in (ours, there), (stock, here):
        leaves = [tensor.requires_grad_() for tensor in given[wanted]]
        y = function(*given)
        above = normal(*y.shape, seed=9).bfloat16().to(y)
        results.append([y, *torch.autograd.grad(y, leaves, above)])
    for found, expected in zip(*results, strict=True):
        tolerance = TOLERANCES[found.dtype] * expected.abs().max().item()
        assert_close(found.cpu().double(), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(3, 64, 12, 12), (1, 64, 24, 24), (2, 64, 2, 6)])
def test_pooling_and_lrn(dtype, shape):
    x = normal(*shape)
    tied_and_below_zero = (x.round() - 3).to(dtype)
    assert_same_function(
        fused.max_pool,
        lambda x: F.max_pool2d(F.pad(x, (0, 1, 0, 1), value=-math.inf), 3, 2),
        [tied_and_below_zero],
    )
    assert_same_function(
        lambda x: fused.normalise(x, 0.001 / 9),
        lambda x: F.local_response_norm(x, 9, 1e-3, 0.75, 1),
        [(30 * x).to(dtype)],
    )


def test_pooling_does_not_hide_a_nan():
    x = torch.zeros(1, 64, 6, 6, device=DEVICE)
    x[0, 3, 2, 2] = math.nan
    assert torch.equal(fused.max_pool(x).isnan(), F.max_pool2d(x, 3, 2, ceil_mode=True).isnan())


def test_the_first_convolution():
    weight, bias = (normal(*shape).bfloat16().float() for shape in [(64, 3, 5, 5), (64,)])
    assert_same_function(
        fused.kernels("first_conv", weight).convolve,
        lambda *given: F.conv2d(*given, padding=2),
        [normal(3, 3, 24, 24).to(DTYPES[-1]), weight, bias],
        slice(1, None),
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, on the branch not taken
@pytest.mark.parametrize("dtype", DTYPES)
def test_signrelu_and_its_edges(dtype):
    assert_same_function(
        lambda x: signrelu(x, 0.3),
        lambda x: torch.where(x >= 0, x, 0.3 * x / (x.abs() + 1)),
        [3 * normal(2500).to(dtype)],
    )
    edges = torch.tensor([-math.inf, -3, 0, 1, math.inf], dtype=dtype, device=DEVICE)
    x = edges.repeat(20).requires_grad_()
    y = signrelu(x, 0.5)
    (slope,) = torch.autograd.grad(y, x, torch.ones_like(y))
    assert y.tolist() == [-0.5, -0.375, 0, 1, math.inf] * 20
    assert slope.tolist() == [0, 1 / 32, 0.5, 1, 1] * 20
    assert signrelu(x * math.nan).isnan().all()
