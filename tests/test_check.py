"""The check passes on the project, and fails on each planted fault."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch.nn.functional as F

from signrelu import SignReLU, paths
from signrelu.check import expected, network, retraining
from signrelu.datasets import builtin
from signrelu.datasets.images import Dataset, Split
from signrelu.nn import fused, layers
from signrelu.nn.cpu import first_conv
from signrelu.settings.notebooks import NOTEBOOKS
from signrelu.training.trainer import Trainer
from support import made_up_comparison


@pytest.mark.cifar
def test_the_reproduction_holds(cli):
    said = cli("check --workers 2 --json")
    result = json.loads(said.out)
    assert [row for row in result["checks"] if not row["passed"]] == []
    assert (said.status, result["level"]) == (0, 2)
    assert sum("at step" in row["check"] for row in result["checks"]) == 3 * 3 * 2
    assert not Path("store").exists()


def test_level_1_needs_no_data_and_level_2_fails_without_it(cli, monkeypatch):
    said = cli("check --level 1")
    assert (said.status, "MISS" in said.out) == (0, False), said.out
    monkeypatch.setattr(expected, "finding_rows", lambda _: [])
    said = cli("check")
    assert (said.status, "Could not download" in said.err) == (1, True)


def relu_for_signrelu(patch):
    patch(SignReLU, "forward", lambda _, x: x.relu())


def halved_learning_rate(patch):
    descend = Trainer._descend
    patch(Trainer, "_descend", lambda self, gradients: descend(self, [g / 2 for g in gradients]))


def padded_pooling(patch):
    patch(layers, "max_pool", lambda x: F.max_pool2d(x, 3, 2, padding=1))


def padded_first_pooling(patch):
    patch(first_conv, "conv_pool", lambda *x: F.max_pool2d(F.conv2d(*x, padding=2), 3, 2, 1))


def lrn_without_its_ninth(patch):
    normalise = fused.normalise
    patch(fused, "normalise", lambda x, scale: normalise(x, 9 * scale))


@pytest.mark.parametrize(
    "plant",
    [
        relu_for_signrelu,
        halved_learning_rate,
        padded_pooling,
        padded_first_pooling,
        lrn_without_its_ninth,
    ],
)
def test_a_fault_in_the_network_is_found_with_no_data(plant, monkeypatch, cli):
    monkeypatch.setattr(expected, "finding_rows", lambda _: [])
    plant(monkeypatch.setattr)
    said = cli("check --level 1")
    assert (said.status, "MISS" in said.out) == (1, True)


def test_a_wrong_curve_is_found(monkeypatch):
    relu_for_signrelu(monkeypatch.setattr)
    assert [row.passed for row in network.curve_rows()] == [True, True, False, False]


@pytest.mark.cifar
def test_shuffled_labels_are_found(monkeypatch):
    real = builtin.cifar10()
    labels = np.random.default_rng(0).permutation(real.train.labels)
    shuffled = Dataset(Split(real.train.images, labels), real.test.take(range(500)), real.classes)
    source = builtin.SOURCES["cifar10"]._replace(load=lambda: shuffled)
    monkeypatch.setitem(builtin.SOURCES, "cifar10", source)
    start = {"activations": "signrelu", "seeds": 1, "steps": 100}
    assert [row.passed for row in retraining.retrained_rows("headline", start, [])] == [False] * 2


def test_an_edited_record_is_named_with_the_finding_that_it_changes(monkeypatch):
    monkeypatch.setattr(paths, "PUBLISHED_RUNS", shutil.copytree(paths.PUBLISHED_RUNS, Path("p")))
    monkeypatch.setattr(expected, "NOTEBOOKS", {"baseline": NOTEBOOKS["baseline"]})
    path = next(p for p in Path("p").glob("*/*.json") if '"study":"tutorial"' in p.read_text())
    record = json.loads(path.read_text())
    record["evaluations"][-1]["test_accuracy"] += 0.1
    path.write_text(json.dumps(record))
    committed = expected.read_expected()
    rows = [
        *expected.record_rows(committed["records"]),
        *expected.finding_rows({"baseline": committed["findings"]["baseline"]}),
    ]
    missed = {row.check for row in rows if not row.passed}
    assert missed >= {f"{path.parent.name}/{path.name}", "baseline: the first to differ"}


@pytest.mark.parametrize(
    ("gaps", "wider"),
    [([], 4.604), ([0.1, -0.1], 4.604), ([2, -2], 9.925 * 2**0.5)],  # t(4) and t(2), from a table
)
def test_the_tolerance_is_the_wider_t_interval_of_seeds_and_of_precisions(gaps, wider):
    runs = pd.DataFrame({"label": list("aaabbb"), "loss": [1, 2, 3, 51, 52, 53]})
    found = retraining.tolerance(runs, pd.DataFrame({"loss": gaps}), "loss", runs=2)
    assert found == pytest.approx(wider, abs=1e-3)


def test_gaps_between_precisions_are_paired_and_hold_only_for_their_recipe_and_steps():
    precisions = {
        "float32": made_up_comparison("cifar10", relu=[70, 80], signrelu=[50, 60]),
        "bfloat16": made_up_comparison("cifar10", relu=[71, 78], signrelu=[53, 60]),
    }
    usual = precisions["float32"].study
    gaps = retraining.precision_gaps(precisions, usual, 100)
    assert gaps["test_accuracy"].tolist() == [1, -2, 3, 0]
    for study, step in [(usual, 250), (usual.but(lr=0.2), 100), (usual.but(dataset="digits"), 100)]:
        assert retraining.precision_gaps(precisions, study, step).empty
