import math

import pytest
import torch
from torch.testing import assert_close

from signrelu import signrelu
from signrelu.training import hardware
from signrelu.training.loop import Stretch, advance
from support import loaded_digits, small, spec, timeless, trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="Needs a GPU.")
GPU = "cuda:0"


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16, torch.float16])
def test_signrelus_edges(dtype):
    x = torch.tensor([-math.inf, -3, 0, 1, math.inf], dtype=dtype, device=GPU, requires_grad=True)
    y = signrelu(x, 0.5)
    assert y.tolist() == [-0.5, -0.375, 0, 1, math.inf]
    assert torch.autograd.grad(y, x, torch.ones_like(y))[0].tolist() == [0, 1 / 32, 0.5, 1, 1]


@pytest.mark.parametrize("activation", ["signrelu", "mish"])
def test_a_step_matches_the_cpus(activation):
    with hardware.tuned(torch.device(GPU), 0):
        there, here = trainer(activation, GPU), trainer(activation)
        there.step()
        here.step()
    states = there.network.state_dict(), here.network.state_dict()
    assert_close(*states, check_device=False, rtol=0, atol=1e-4)


def test_a_step_never_waits_for_the_device():
    ours = trainer("signrelu", GPU)
    ours.step()
    torch.cuda.set_sync_debug_mode("error")
    try:
        ours.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert ours.recent[:2, 0].gt(0).all()


def test_a_resumed_run_ends_where_an_unbroken_one_does():
    def run(steps, checkpoint=None):
        planned, precision = spec("rrelu", dataset="digits"), hardware.precisions(GPU, "auto")[0]
        stretch = Stretch(planned, steps, "test", precision, math.inf, checkpoint, GPU)
        return advance(stretch, loaded_digits())

    assert timeless(run(20, run(8)[1])[0].at(20)) == timeless(run(20)[0])


def test_workers_train_on_the_gpu():
    result = small(["tanh"], device="cuda", workers=2, seeds=2, steps=250).complete()
    assert {record.hardware for record in result.records} == {torch.cuda.get_device_name()}
    assert result.scores().min().item() > 30
