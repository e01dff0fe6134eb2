from pathlib import Path

import pytest

from signrelu import SignReLUError, paths, studies
from signrelu.runs.store import Attempt, Store
from signrelu.settings.protocols import PROTOCOLS, Protocol, Tuning
from support import SMALL, made_up

SHARED = SMALL | {"activations": "linear,tanh", "seeds": 2, "steps": 100, "workers": 1}


@pytest.fixture(autouse=True)
def nothing_published(monkeypatch):
    monkeypatch.setattr(paths, "PUBLISHED_RUNS", Path("published").resolve())


def test_a_study_tells_its_cost_first_and_only_publishing_publishes(cli, monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "toy", Protocol("", "", {"": {}}, SHARED, None, {"tanh": 1}))
    assert cli("study toy").out.splitlines()[1].split()[:4] == ["toy", "3", "3", "300"]
    assert cli("study toy").out.splitlines()[1].split()[:4] == ["toy", "3", "0", "0"]
    assert not paths.PUBLISHED_RUNS.exists()
    assert [studies.publish_study("toy", {}) for _ in range(2)] == [3, 0]
    own, published = (
        {path.relative_to(root): path.read_bytes() for path in root.glob(f"*/{pattern}")}
        for root, pattern in ((paths.runs_folder(), "*.json"), (paths.PUBLISHED_RUNS, "*"))
    )
    assert own == published


def test_rates_are_tuned_away_from_the_test_set(monkeypatch):
    tuning = Tuning((1e-9, 0.03, 1e4), 100, "test_accuracy")
    shared = SHARED | {"activations": "tanh"}
    monkeypatch.setitem(PROTOCOLS, "toy", Protocol("", "", {"": {}}, shared, tuning))
    (result,) = studies.run_study("toy", {}).values()
    assert [(r.spec.recipe.lr, r.spec.recipe.holdout) for r in result.records] == [
        (0.03, False)
    ] * 2
    assert sum(record.spec.recipe.holdout for _, record in Store.own().records()) == 3


def test_a_pair_from_two_machines_is_not_published(monkeypatch):
    shared = {"activations": "relu,tanh", "seeds": 1, "steps": 100, "dataset": "digits"}
    monkeypatch.setitem(PROTOCOLS, "toy", Protocol("", "", {"": {}}, shared))
    for name in ("relu", "tanh"):
        Store.own().save(Attempt.new("float32"), made_up(name, 0, {100: 50}, hardware=name))
    with pytest.raises(SignReLUError, match="differ in hardware"):
        studies.publish_study("toy", {})
    assert not paths.PUBLISHED_RUNS.exists()


@pytest.mark.parametrize("machines", ["same same", "one other"])
def test_groups_may_differ_in_precision_but_not_in_hardware(monkeypatch, machines):
    shared = {"activations": "relu", "seeds": 1, "steps": 100, "dataset": "digits"}
    groups = PROTOCOLS["precision"].groups
    monkeypatch.setitem(PROTOCOLS, "toy", Protocol("", "", groups, shared))
    for precision, machine in zip(groups, machines.split(), strict=True):
        record = made_up("relu", 0, {100: 50}, hardware=machine, precision=precision)
        Store.own().save(Attempt.new(precision), record)
    if machines == "same same":
        assert studies.publish_study("toy", {}) == 2
    else:
        with pytest.raises(SignReLUError, match="differ in hardware"):
            studies.publish_study("toy", {})


def test_a_seed_published_in_part_is_finished_only_on_the_same_hardware(monkeypatch):
    def train(machine, *names):
        for name in names:
            record = made_up(name, 0, {100: 50}, hardware=machine, study="toy")
            Store.own().save(Attempt.new("float32"), record)

    shared = {"activations": "relu,tanh", "seeds": 1, "steps": 100, "dataset": "digits"}
    monkeypatch.setitem(PROTOCOLS, "toy", Protocol("", "", {"": {}}, shared))
    train("first machine", "relu")
    assert studies.publish_study("toy", {}) == 1
    train("second machine", "relu", "tanh")
    with pytest.raises(SignReLUError, match="on first machine, in float32"):
        studies.publish_study("toy", {})
    train("first machine", "tanh")
    assert studies.publish_study("toy", {}) == 1
    assert {run.hardware for _, run in Store.published().records()} == {"first machine"}


def test_a_study_on_other_hardware_brings_its_own_baseline_and_changes_no_other(monkeypatch):
    rivals = {"first": "tanh", "second": "elu"}
    for study, rival in rivals.items():
        shared = {"activations": ["relu", rival], "seeds": 1, "steps": 100, "dataset": "digits"}
        monkeypatch.setitem(PROTOCOLS, study, Protocol("", "", {"": {}}, shared))
        for name in ("relu", rival):
            record = made_up(name, 0, {100: 50}, hardware=study, study=study)
            Store.own().save(Attempt.new("float32"), record)
        assert studies.publish_study(study, {}) == 2
    monkeypatch.setenv("SIGNRELU_RUNS", "empty")
    for study in rivals:
        assert {record.hardware for record in studies.run_study(study, {})[""].records} == {study}
