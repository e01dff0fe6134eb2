import json
from pathlib import Path

import pytest
import torch
from torch import nn

from signrelu import SignReLUError
from support import SMALL_OPTIONS, SWISH, small, spec

HELPED = """
import torch
import helper
from helper import far

SCALE = 1.0

class Mine(torch.nn.Module):
    def forward(self, x):
        return SCALE * helper.near(x) + far(x)
"""
HELPER = """
LIMIT = 100

def near(x):
    return x.clamp(max=LIMIT)

def far(x):
    return (x - 200).relu()
"""


def identity(mine=HELPED, helper=HELPER):
    Path("mine.py").write_text(mine)
    Path("helper.py").write_text(helper)
    return spec("mine.py:Mine").identity


def test_any_edit_that_could_change_the_result_changes_the_identity():
    """The helper's edits show only far outside the tensor that it is tried on."""
    edits = [
        {},
        {"mine": HELPED.replace("1.0", "1.5")},
        {"mine": HELPED.replace("+ far", "- far")},
        {"helper": HELPER.replace("100", "101")},
        {"helper": HELPER.replace("200", "201")},
    ]
    assert len({identity(**edit) for edit in edits}) == len(edits)


def test_comments_and_other_code_do_not():
    assert identity() == identity(f"# A note.\n{HELPED}\ndef unused(): pass\n", f"\n\n{HELPER}")


def test_an_edit_in_a_notebook_cell_changes_the_identity():
    cell = {"__name__": "__main__"}
    exec("limit = 100\ndef f(x): return x.clamp(max=limit)", cell)
    before = spec(cell["f"]).identity
    cell["limit"] = 101
    assert spec(cell["f"]).identity != before


def test_so_it_does_after_the_class_has_been_to_a_worker_and_back():
    cell = {"__name__": "__main__", "nn": nn, "limit": 100}
    exec("class Mine(nn.Module):\n    def forward(self, x): return x.clamp(max=limit)", cell)
    before = small([cell["Mine"]], seeds=2, workers=2).complete()
    cell["limit"] = 1
    assert cell["Mine"]()(torch.tensor(5.0)) == 1
    assert small([cell["Mine"]]).to_frame()["run"][0] != before.to_frame()["run"][0]


def test_two_activations_with_one_name_stay_apart():
    def named_relu(function):
        def relu(x):
            return function(x)

        return relu

    result = small(["relu", named_relu(torch.sin), named_relu(torch.tanh)])
    runs = result.to_frame()
    assert [runs[column].nunique() for column in ("activation", "run", "train_loss")] == [3] * 3


def test_a_learnable_one_has_a_trained_instance_in_each_layer():
    Path("mine.py").write_text(SWISH)
    (record,) = small(["mine.py:Swish:beta=2.0"], network="paper").records
    assert [probe.learnt for probe in record.initial_layers] == [[2.0]] * 4
    learnt = {probe.learnt[0] for probe in record.final.layers}
    assert len(learnt) > 1
    assert 2.0 not in learnt


class Bent(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x.relu()

    @staticmethod
    def backward(ctx, grad):
        return grad * (ctx.saved_tensors[0] > 0)


@pytest.mark.parametrize(
    "form",
    [torch.relu, torch.relu_, nn.ReLU, nn.ReLU(inplace=True), "torch.nn.ReLU", Bent, Bent.apply],
)
def test_every_form_of_relu_trains_as_the_builtin_does(form):
    builtin, own = small(["relu", form], steps=5).records
    assert own.spec.identity != builtin.spec.identity
    assert (own.final.train_loss, own.final.layers) == (
        builtin.final.train_loss,
        builtin.final.layers,
    )


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return x.sum(1)", "must keep the shape"),
        ("return x.detach()", "no gradient"),
        ("return (x > 0).float()", "no gradient"),
        ("return x.sqrt()", "NaN"),
        ("x + 1", "returns NoneType"),
        ("return y", "NameError: name 'y'"),
        ("return x +", "SyntaxError"),
        ("import random; return x * random.random()", "same seed"),
    ],
)
def test_a_fault_is_named_before_any_training(body, cause, cli):
    Path("mine.py").write_text(f"def f(x):\n    {body}\n")
    said = cli("compare relu mine.py:f", SMALL_OPTIONS)
    assert said.status == 1
    assert cause in said.err
    assert len(said.err.splitlines()) == 1
    assert not Path("store").exists()


def test_a_misspelt_name_gets_the_nearest():
    Path("mine.py").write_text(SWISH)
    with pytest.raises(SignReLUError, match="Did you mean 'Swish'"):
        spec("mine.py:swich")


def test_its_prints_stay_out_of_json(cli):
    identity(HELPED.replace("return", "print('called'); return") + "print('loaded')")
    said = cli("train mine.py:Mine --steps 2 --json", SMALL_OPTIONS)
    assert json.loads(said.out)["status"] == "completed"
