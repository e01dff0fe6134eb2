import csv
import io
import json
import os
from pathlib import Path

import pytest
import torch

from signrelu import SignReLUError, paths
from signrelu.runs.store import Attempt, Store
from signrelu.settings.recipe import Recipe
from signrelu.training.trainer import Trainer
from support import SMALL_OPTIONS, made_up, small, spec, timeless


@pytest.fixture
def steps_trained(monkeypatch):
    taken, step = [], Trainer.step
    monkeypatch.setattr(Trainer, "step", lambda self: (taken.append(self.steps), step(self)))
    return taken


def stored(pattern):
    return sorted(paths.runs_folder().glob(f"*/{pattern}"))


def test_a_stored_run_is_not_trained_twice_and_answers_for_shorter_ones(steps_trained):
    (first,), (again,), (shorter,) = (small(["tanh"], steps=n).outcomes for n in (120, 120, 100))
    assert [o.source for o in (first, again, shorter)] == ["trained", "stored", "stored"]
    assert steps_trained == list(range(120))
    assert again.record == first.record
    assert timeless(shorter.record) == timeless(small(["tanh"], steps=100, fresh=True).records[0])
    assert len(stored("*.json")) == 2  # fresh keeps the old record


def test_more_steps_continue_the_run(steps_trained):
    small(["tanh"], steps=30)
    (longer,) = small(["tanh"], steps=110).records
    assert steps_trained == list(range(110))
    assert timeless(longer) == timeless(small(["tanh"], steps=110, fresh=True).records[0])


def test_a_step_that_was_not_evaluated_is_trained_without_losing_the_longer_run():
    small(["tanh"], steps=40)
    assert small(["tanh"], steps=30).outcomes[0].source == "trained"
    assert [small(["tanh"], steps=n).outcomes[0].source for n in (30, 40)] == ["stored"] * 2


def test_everything_that_decides_a_result_is_in_its_identity():
    words = {"optimizer": "adam", "network": "deep", "order": "tutorial", "norm": "none"}
    other = {bool: lambda v: not v, int: lambda v: v + 1, float: lambda v: 0.9 * v}
    changes = [{name: words.get(name) or other[type(v)](v)} for name, v in Recipe()]
    changes += [{}, {"seed": 1}, {"dataset": "fashion_mnist"}, {"activation": "signrelu:a=2"}]
    identities = {spec(**{"activation": "signrelu"} | change).identity for change in changes}
    assert len(identities) == len(changes)
    assert spec("Sign-ReLU:a=1.0", lr="1e-1", steps=7, device="cpu").identity in identities


def test_the_default_precision_accepts_any_and_a_named_one_only_its_own():
    record = made_up("relu", 0, {100: 50}, precision="bfloat16")
    Store.own().save(Attempt.new("bfloat16"), record)
    found = [Store.own().find(record.spec, 100, p) for p in ("auto", "bfloat16", "float32")]
    assert [bool(answer) for answer in found] == [True, True, False]


@pytest.mark.parametrize("damage", [lambda b: b[:-40], lambda b: b"", lambda b: b"[]"])
def test_a_damaged_record_is_named_set_aside_and_made_again(damage, capsys):
    (before,), (path,) = small(["tanh"]).records, stored("*.json")
    path.write_bytes(damage(path.read_bytes()))
    assert timeless(small(["tanh"]).records[0]) == timeless(before)
    assert f"{path} is damaged" in capsys.readouterr().err
    assert len(stored("*.damaged")) == 1


def test_a_damaged_checkpoint_is_never_trained_from(capsys):
    small(["tanh"])
    (path,) = stored("*.checkpoint")
    path.write_bytes(path.read_bytes()[:300_000] + b"flip" + path.read_bytes()[300_004:])
    found, expected = (small(["tanh"], steps=30, fresh=f).records[0] for f in (False, True))
    assert timeless(found) == timeless(expected)
    assert f"{path} is damaged" in capsys.readouterr().err


def test_a_checkpoint_cannot_run_code():
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    small(["tanh"])
    torch.save({"network": MakesAFolder()}, *stored("*.checkpoint"))
    assert "more than tensors" in small(["tanh"], steps=30).outcomes[0].error
    assert not Path("ran").exists()


def test_a_record_from_a_newer_release_is_refused_and_left_alone():
    small(["tanh"])
    (path,) = stored("*.json")
    path.write_text(path.read_text().replace('"format":1', '"format":2'))
    with pytest.raises(SignReLUError, match="newer signrelu"):
        small(["tanh"])
    assert path.exists()


def test_a_diverged_run_is_recorded_and_scores_chance():
    result = small(["linear"], lr=1000, steps=250)
    assert (result.records[0].status, result.records[0].final.test_accuracy) == ("diverged", 10)
    assert "diverged at step" in repr(result)
    assert small(["linear"], lr=1000, steps=5000).outcomes[0].source == "stored"


def test_one_failed_run_does_not_stop_the_others(cli):
    Path("mine.py").write_text("def picky(x):\n    assert len(x) < 9, 'too many'\n    return x\n")
    said = cli("compare mine.py:picky tanh --seeds 1 --steps 5 --workers 1 --json", SMALL_OPTIONS)
    assert [run["status"] for run in json.loads(said.out)["runs"]] == ["failed", "completed"]
    assert said.status == 1
    assert "too many" in said.err.splitlines()[-1]


def test_runs_are_listed_and_pruning_keeps_records_and_unfinished_work(cli):
    small(["tanh", "relu"])
    unfinished = made_up("elu", 0, {100: 50}).model_copy(update={"steps": 130})
    Store.own().save(Attempt("1-float32", 130, b"weights"), unfinished)
    cli("runs --prune")
    assert [path.name for path in stored("*.checkpoint")] == ["1-float32-130.checkpoint"]
    cli("runs --prune all")
    assert stored("*.checkpoint") == []
    listed = json.loads(cli("runs --json").out)["runs"]
    assert {run["activation"]: run["status"] for run in listed} == {
        "elu": "unfinished",
        "relu": "completed",
        "tanh": "completed",
    }


def test_a_question_reads_only_its_own_records(monkeypatch):
    small(["tanh", "relu", "elu"])
    opened, read = [], Store._read
    monkeypatch.setattr(Store, "_read", lambda self, path: opened.append(path) or read(self, path))
    small(["relu"])
    assert len(opened) == 1


def test_export_has_a_row_for_each_run_and_step(cli):
    result = small(["tanh", "relu"], steps=110)
    assert cli("export --csv out/runs.csv").status == 0
    rows = list(csv.DictReader(io.StringIO(Path("out/runs.csv").read_text())))
    own = {
        (row["activation"], int(row["step"])): float(row["test_accuracy"])
        for row in rows
        if (row["dataset"], row["study"]) == ("digits", "compare")
    }
    assert own == result.curves.set_index(["activation", "step"])["test_accuracy"].to_dict()
    assert {"cifar10", "digits"} <= {row["dataset"] for row in rows}


def test_the_published_runs_cannot_be_made_the_users_store(cli, monkeypatch):
    monkeypatch.setattr(paths, "PUBLISHED_RUNS", Path("published").resolve())
    monkeypatch.setenv("SIGNRELU_RUNS", "published")
    assert "published runs" in cli("train relu --fresh", SMALL_OPTIONS).err
