from contextlib import nullcontext

import pytest
import torch
import torch.nn.functional as F

from signrelu.analysis import wording
from signrelu.training import hardware
from signrelu.training.simulation import SimulatedBfloat16
from support import small, timeless, trainer

PRODUCTS = {
    "matrices": (torch.matmul, [(8, 300), (300, 9)]),
    "batches": (torch.matmul, [(3, 8, 64), (3, 64, 9)]),
    "linear": (F.linear, [(8, 300), (9, 300), (9,)]),
    "convolution": (F.conv2d, [(2, 3, 8, 8), (4, 3, 5, 5), (4,)]),
}


@pytest.mark.parametrize("name", PRODUCTS)
def test_a_product_and_its_gradients_are_the_exact_ones_rounded_once(name):
    product, shapes = PRODUCTS[name]

    def results(dtype):
        # Whole numbers sum exactly in float32, in any order, but soon pass bfloat16's eight bits.
        seeded = torch.Generator().manual_seed(0)
        drawn = [torch.randint(-100, 100, shape, generator=seeded) for shape in shapes]
        operands = [values.to(dtype).requires_grad_() for values in drawn]
        y = product(*operands)
        above = torch.randint(-100, 100, y.shape, generator=seeded).to(dtype)
        return [y, *torch.autograd.grad(y, operands, above)]

    with SimulatedBfloat16():
        found = results(torch.bfloat16)
    exact = results(torch.float64)
    assert not torch.equal(exact[0], exact[0].bfloat16().double())
    for ours, theirs in zip(found, exact, strict=True):
        torch.testing.assert_close(ours, theirs.bfloat16(), rtol=0, atol=0)


def test_a_simulated_step_is_far_nearer_to_torchs_bfloat16_than_float32_is():
    def update(dtype, mode=nullcontext):
        run = trainer("signrelu", dtype=dtype)
        before = torch.cat([weight.flatten() for weight in run.network.parameters()])
        with mode():
            run.step()
        return torch.cat([weight.flatten() for weight in run.network.parameters()]) - before

    real, simulated = update(torch.bfloat16), update(torch.bfloat16, SimulatedBfloat16)
    assert (simulated - real).norm() < (update(torch.float32) - real).norm() / 3


def test_a_cpu_without_bfloat16_simulates_it_only_when_asked_and_says_so(monkeypatch):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda device: False)
    usual, asked = (small("relu", precision=precision) for precision in ("auto", "bfloat16"))
    assert wording.provenance(usual.outcomes)[0].endswith(", float32.")
    assert wording.provenance(asked.outcomes)[0].endswith(", simulated bfloat16.")
    assert asked.outcomes[0].summary()["precision"] == "simulated bfloat16"
    assert timeless(usual.records[0])["evaluations"] != timeless(asked.records[0])["evaluations"]
