import math

import pytest
import torch
from torch.testing import assert_close

from signrelu import signrelu
from signrelu.nn import layers
from signrelu.settings.activations import BUILTINS
from signrelu.training import hardware
from signrelu.training.loop import Stretch, advance
from support import loaded_digits, small, spec, timeless, trainer

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="Needs a GPU.")
GPU = "cuda:0"


def best():
    return hardware.DTYPES[hardware.precisions(GPU, "auto")[0]]


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16, torch.float16])
def test_signrelus_edges(dtype):
    x = torch.tensor([-math.inf, -3, 0, 1, math.inf], dtype=dtype, device=GPU, requires_grad=True)
    y = signrelu(x, 0.5)
    assert y.tolist() == [-0.5, -0.375, 0, 1, math.inf]
    assert torch.autograd.grad(y, x, torch.ones_like(y))[0].tolist() == [0, 1 / 32, 0.5, 1, 1]


@pytest.mark.parametrize("activation", ["signrelu", "mish"])
def test_steps_match_the_cpus(activation):
    with hardware.tuned(torch.device(GPU), 0):
        there, here = trainer(activation, GPU, lr=0.01), trainer(activation, lr=0.01)
        for _ in range(3):
            there.step()
            here.step()
    for part in ("network", "averaged", "recent"):
        assert_close(there.state()[part], here.state()[part], check_device=False, rtol=0, atol=1e-4)


@pytest.mark.parametrize("activation", ["signrelu", "softsign", "silu"])
def test_bfloat16_errs_about_as_much_as_stock_layers_do_in_it(activation, monkeypatch):
    def first_update(dtype):
        ours = trainer(activation, GPU, dtype, batch_size=128, weight_decay=0)
        before = [weight.detach().clone() for weight in ours.network.parameters()]
        ours.step()
        return [new - old for new, old in zip(ours.network.parameters(), before, strict=True)]

    with hardware.tuned(torch.device(GPU), 0):
        tuned = first_update(torch.bfloat16)
        monkeypatch.setattr(layers, "has_kernels", lambda x: False)
        stock, exact = first_update(torch.bfloat16), first_update(torch.float32)
    for ours, theirs, right in zip(tuned, stock, exact, strict=True):
        assert (ours - right).norm() < 2 * (theirs - right).norm()


def test_a_gpus_blocks_hold_the_cpus_batches():
    there, here = (trainer(device=device, batch_size=100).batches for device in (GPU, "cpu"))
    for step in (0, 13, 14, 15, 3, 40):
        assert_close(there[step], here[step], check_device=False)


def test_a_step_never_waits_for_the_device():
    ours = trainer("signrelu", GPU)
    for _ in range(2):
        ours.step()
    torch.cuda.set_sync_debug_mode("error")
    try:
        ours.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert ours.recent[:3, 0].gt(0).all()


RECIPES = [
    {"optimizer": "adam", "lr": 0.001},
    {"norm": "batch"},
    {"order": "tutorial"},
    {"network": "deep"},
    {"batch_size": 700, "lr_decay_epochs": 1},
]


@pytest.mark.parametrize(
    ("activation", "recipe"),
    [*((name, {}) for name in BUILTINS), *(("signrelu:learnable=true", r) for r in RECIPES)],
)
def test_replayed_steps_give_the_bits_of_plain_ones(activation, recipe):
    with hardware.tuned(torch.device(GPU), 0):
        replayed, plain = (trainer(activation, GPU, best(), **recipe) for _ in range(2))
        plain._replay = None
        for _ in range(5):
            replayed.step()
            plain.step()
    assert_close(replayed.state(), plain.state(), rtol=0, atol=0)


def stretch(activation, seed, steps, checkpoint=None):
    planned = spec(activation, seed, dataset="digits", lr=0.02)
    precision = hardware.precisions(GPU, "auto")[0]
    return Stretch(planned, steps, "test", precision, math.inf, checkpoint, GPU)


def test_runs_that_overlap_or_are_resumed_end_where_each_does_alone():
    plans = [(name, seed) for name in ("rrelu", "stochastic_binary", "signrelu") for seed in (0, 1)]
    alone = [advance([stretch(*plan, 250)], loaded_digits())[0] for plan in plans]
    begun = advance([stretch(*plan, 37) for plan in plans], loaded_digits())
    team = [stretch(*plan, 250, end[1]) for plan, end in zip(plans, begun, strict=True)]
    ended = advance(team, loaded_digits())
    assert [timeless(end[0].at(250)) for end in ended] == [timeless(end[0]) for end in alone]


def test_an_activation_that_changes_in_python_is_called_at_every_step():
    class Counting(torch.nn.Module):
        calls = 0

        def forward(self, x):
            self.calls += 1
            return x.relu()

    ours = trainer(Counting, GPU)
    before = ours.network.layers()[0].activation.calls
    for _ in range(4):
        ours.step()
    assert ours.network.layers()[0].activation.calls == before + 4


def test_workers_train_on_the_gpu():
    result = small(["tanh"], device="cuda", workers=2, seeds=3, steps=250).complete()
    assert {record.hardware for record in result.records} == {torch.cuda.get_device_name()}
    assert result.scores().min().item() > 30
