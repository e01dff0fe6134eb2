import copy
import math
import pickle
import subprocess
import sys
from dataclasses import replace

import nbformat
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from signrelu import paths
from signrelu.datasets.batches import centre_crops
from signrelu.runs.store import Store
from signrelu.training.evaluation import accuracy_under_faults, refresh_averaged_buffers
from signrelu.training.loop import Stretch, advance
from support import SMALL, loaded_digits, small, spec, start, timeless, trainer


@pytest.mark.parametrize(
    ("optimizer", "stock", "lr"), [("sgd", torch.optim.SGD, 0.1), ("adam", torch.optim.Adam, 1e-3)]
)
def test_steps_match_torchs_optimiser_schedule_and_average(optimizer, stock, lr):
    settings = {"network": "deep", "batch_size": 700, "lr_decay_epochs": 1, "average_decay": 0.3}
    ours = trainer("tanh", optimizer=optimizer, lr=lr, **settings)
    twin, average = copy.deepcopy(ours.network), copy.deepcopy(ours.network.state_dict())
    descent = stock(twin.parameters(), lr)
    schedule = torch.optim.lr_scheduler.StepLR(descent, step_size=2, gamma=0.1)  # 2 steps an epoch
    for t in range(1, 6):
        images, labels = ours.batches[t - 1]
        descent.zero_grad()
        penalty = sum(0.004 * layer.weight.square().sum() / 2 for layer in twin.layers())
        (F.cross_entropy(twin(images), labels) + penalty).backward()
        descent.step()
        schedule.step()
        decay = min(0.3, (1 + t) / (10 + t))
        average = {k: decay * average[k] + (1 - decay) * v for k, v in twin.state_dict().items()}
        ours.step()
    assert_close(ours.network.state_dict(), twin.state_dict())
    assert_close(ours.averaged.state_dict(), average)


def run(activation, steps, checkpoint=None, threads=1, **settings):
    planned = spec(activation, dataset="digits", batch_size=16, **settings)
    stretch = Stretch(planned, steps, "test", "float32", math.inf, checkpoint, "cpu", threads)
    return advance([stretch], loaded_digits())[0]


def test_the_records_numbers_are_those_of_the_network():
    ours, test, losses = trainer(batch_size=16), loaded_digits().test, []
    for step in range(30):
        images, labels = ours.batches[step]
        losses.append(F.cross_entropy(ours.network(images), labels).item())
        ours.step()
    images = centre_crops(torch.from_numpy(test.images), torch.float32)
    averaged, raw = (
        n(images).argmax(1).numpy() == test.labels for n in (ours.averaged, ours.network)
    )
    final = run("relu", 30)[0].final
    assert final.train_loss == pytest.approx(np.mean(losses), abs=1e-4)
    assert final.test_accuracy == pytest.approx(100 * averaged.mean())
    assert final.raw_test_accuracy == pytest.approx(100 * raw.mean())
    assert final.class_accuracy[3] == pytest.approx(100 * averaged[test.labels == 3].mean(), 1e-4)


def test_a_of_zero_trains_exactly_as_relu_does():
    relu, zero, one = (run(name, 12)[0].final for name in ("relu", "signrelu:a=0", "signrelu"))
    assert (zero.train_loss, zero.layers) == (relu.train_loss, relu.layers)
    assert one.train_loss != relu.train_loss


@pytest.mark.parametrize(
    ("activation", "settings"),
    [("rrelu", {}), ("prelu", {"optimizer": "adam", "lr": 0.001, "network": "deep"})],
)
def test_a_resumed_run_ends_where_an_unbroken_one_does(activation, settings):
    unbroken = run(activation, 12, **settings)[0]
    resumed = run(activation, 12, run(activation, 5, **settings)[1], **settings)[0]
    assert timeless(resumed.at(12)) == timeless(unbroken)


def test_runs_that_take_turns_end_where_each_does_alone_and_fail_alone():
    plans = [
        ("rrelu", 0, 9, {}),
        ("rrelu", 1, 5, {}),
        ("stochastic_binary", 0, 7, {"holdout": True}),
    ]
    team = [
        Stretch(spec(name, seed, **SMALL | own), steps, "test", "float32", math.inf, None, "cpu")
        for name, seed, steps, own in plans
    ]
    broken = replace(team[0], checkpoint=pickle.dumps(print, 2))
    failure, *together = advance([broken, *team], loaded_digits())
    alone = [advance([stretch], loaded_digits())[0] for stretch in team]
    assert [timeless(end[0]) for end in together] == [timeless(end[0]) for end in alone]
    assert "holds more than tensors" in failure


def test_the_thread_count_changes_no_weight_that_the_command_trains(monkeypatch):
    monkeypatch.delenv("MKL_CBWR")

    def weights(threads):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        monkeypatch.setenv("SIGNRELU_RUNS", threads)
        start("train", "signrelu", "--dataset", "digits", "--steps", 3, "--device", "cpu").wait()
        (checkpoint,) = Store.own().checkpoints()
        return torch.load(checkpoint)["network"]

    assert_close(weights("1"), weights("2"), rtol=0, atol=0)


FIRST_CELLS = {
    name: nbformat.read(paths.NOTEBOOKS / f"{name}.ipynb", 4).cells[1].source
    for name in ("accuracy", "try_it")
}
AS_TORCH_IS_IMPORTED = """
import os, sys
def watch(event, details):
    if event == "import" and details[0] == "torch":
        os._exit(0 if "MKL_CBWR" in os.environ else 1)
sys.addaudithook(watch)
"""


@pytest.mark.parametrize(
    "way_in",
    ["from signrelu import compare", "import signrelu.runs.cluster", *FIRST_CELLS.values()],
    ids=["python", "dask worker", *FIRST_CELLS],
)
def test_mkl_is_asked_for_repeatable_sums_before_torch_is_imported(way_in, monkeypatch):
    monkeypatch.delenv("MKL_CBWR")
    program = f"{AS_TORCH_IS_IMPORTED}{way_in}\nimport torch"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_every_activation_gets_the_same_weights_and_batches():
    plain, noisy, other = trainer("relu"), trainer("stochastic_binary"), trainer("relu", seed=1)
    assert_close(plain.network.state_dict(), noisy.network.state_dict(), rtol=0, atol=0)
    assert not torch.equal(plain.network.weight, other.network.weight)
    noisy.step()
    assert_close(plain.batches[1], noisy.batches[1], rtol=0, atol=0)


def test_training_leaves_the_callers_random_state_alone():
    before = torch.get_rng_state()
    small(["rrelu"])
    assert torch.equal(torch.get_rng_state(), before)


def test_batchnorms_statistics_fit_the_averaged_weights():
    ours = trainer(norm="batch")
    with torch.no_grad():
        (first := ours.averaged.layers()[0]).bias.fill_(5)
        refresh_averaged_buffers(ours)
        seen = torch.cat([ours.batches[step][0] for step in range(30)])
        pooled = F.max_pool2d(first.weigh(seen).relu(), 3, 2, ceil_mode=True)
    assert_close(first.norm.running_mean, pooled.mean((0, 2, 3)), rtol=1e-4, atol=0)


def test_faults_cost_accuracy_and_leave_the_network_as_it_was():
    ours = trainer("tanh", network="deep", batch_size=32, lr=0.03, crop=False)
    for _ in range(150):
        ours.step()
    found = accuracy_under_faults(ours, loaded_digits().test)
    assert found["none:0"] > 80
    assert found["none:0"] > found["weights:0.4"]
    assert found["none:0"] > found["units:0.1"] > found["units:0.4"]
    assert accuracy_under_faults(ours, loaded_digits().test) == found


@pytest.mark.parametrize("activation", ["signrelu:learnable=true", "sparse_relu"])
def test_a_step_leaves_no_tensor_on_the_cpu_and_reads_none_back(activation):
    """The meta device has no values, so a step that waited for one would fail."""
    ours = trainer(activation, device="meta")
    ours.step()
    assert {tensor.device.type for tensor in (*ours.batches[1], ours.recent)} == {"meta"}
    assert ours.steps == 1
