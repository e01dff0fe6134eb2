import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from signrelu import SignReLUError
from signrelu.settings.activations import parse_activation
from signrelu.settings.notebooks import read_yaml
from signrelu.settings.study import Study
from support import SMALL_OPTIONS

WITHOUT_GPU = pytest.mark.skipif(torch.cuda.is_available(), reason="Needs a machine with no GPU.")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("trian relu", "Did you mean 'train'"),
        ("train signrleu", "Did you mean 'signrelu'"),
        ("train relu --setps 5", "Did you mean '--steps'"),
        ("train signrelu:b=1", "Unknown signrelu setting 'b'"),
        ("train signrelu:a=nan", "a should be a finite number"),
        ("train relu --steps 0", "steps: should be greater than or equal to 1"),
        ("train relu --steps 1.5", "steps: should be a valid integer"),
        ("train relu --lr -1e-3", "lr: should be greater than 0"),
        ("train relu --lr nan", "lr: should be a finite number"),
        ("train relu --dataset cifar", "Did you mean 'cifar10'"),
        ("train relu --dataset digits --batch-size 2000", "more than the 1438 training images"),
        ("train missing.py:f", "There is no file"),
        ("train relu -f missing.yaml", "missing.yaml"),
        ("compare relu elu --seeds 0", "seeds: should be a count from 1"),
        ("compare relu elu --seeds 1,2,1", "seed 1 is repeated"),
        ("compare relu ReLU", "relu repeats relu"),
        ("compare relu --report file/out.html", "Cannot write file/out.html"),
        ("run acuracy", "Did you mean 'accuracy'"),
        ("run accuracy -p stpes 5", "Did you mean 'steps'"),
        ("run learning_rate -p lr 5", "lr is what the learning_rate notebook varies"),
        ("book -p stpes 5", "Did you mean 'steps'"),
        ("book -o .", "something other than a book"),
        ("study headlin", "Did you mean 'headline'"),
        ("bench --only setp", "only: should be 'step'"),
        pytest.param("train relu --device cuda", "finds no GPU", marks=WITHOUT_GPU),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(typed, cause, cli):
    Path("file").touch()
    said = cli(typed)
    assert (said.status, said.out) == (1, "")
    assert cause in said.err
    assert len(said.err.splitlines()) == 1


def test_an_unwritable_store_is_named_before_training(cli, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("SIGNRELU_RUNS", "file/runs")
    assert cli("train relu", SMALL_OPTIONS).err.startswith("signrelu: Cannot store runs in file")


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("activations", ["relu,signrelu,leaky_relu", "[ReLU, SignReLu, 'leaky-relu']"]),
        ("activations", [["elu", "rrelu:lower=0.1,upper=0.2"], "elu,rrelu:upper=.2, lower=1e-1"]),
        ("seeds", [3, "3", "0,1,2", "[0, 1, 2]", [0, 1, 2], range(3), torch.arange(3).numpy()]),
        ("steps", [10_000, "10_000", "1e4", 1e4, " 10000 "]),
        ("lr", [0.001, "1e-3", "1E-3", ".001"]),
        ("fresh", [False, "false", "False", "no", 0]),
        ("norm", ["none", "None", None]),
    ],
)
def test_values_mean_what_they_appear_to(name, spellings):
    first, *others = (getattr(Study.checked({name: typed}), name) for typed in spellings)
    assert all(other == first for other in others)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_an_activations_text_reads_back_as_itself(a):
    activation = parse_activation(f"signrelu:a={a}")
    assert parse_activation(activation.text) == activation
    assert activation.settings["a"] == a


@given(
    name=st.sampled_from(list(Study.model_fields)), typed=st.text("0123-+._e,:=[ ]anr", max_size=6)
)
def test_any_text_is_either_taken_or_refused_briefly(name, typed):
    try:
        assert isinstance(Study.checked({name: typed}), Study)
    except SignReLUError as error:
        assert len(str(error).splitlines()) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_yaml_file_sets_parameters_and_the_command_line_overrides_it(encoding, cli):
    lines = "steps: 900\r\nweight-decay: 1e-3\r\nseeds: [4]\r\n"
    Path("mine.yaml").write_bytes(lines.encode(encoding))
    from_file = cli("train relu -f mine.yaml --steps 3 --json", SMALL_OPTIONS)
    typed = cli("train relu --seed 4 --weight_decay 0.001 --steps 3 --json", SMALL_OPTIONS)
    first, second = json.loads(from_file.out), json.loads(typed.out)
    assert (first["seed"], first["steps"], first["status"]) == (4, 3, "completed")
    assert (first["cached"], second["cached"]) == (False, True)
    assert first.keys() >= {"activation", "test_accuracy", "train_loss", "train_seconds"}


def test_a_repeated_yaml_key_is_ambiguous():
    Path("mine.yaml").write_text("batch_size: 8\nbatch-size: 16\n")
    with pytest.raises(SignReLUError, match="sets batch_size 2 times"):
        read_yaml(Path("mine.yaml"))


def test_comparing_published_runs_needs_neither_data_nor_torch():
    program = (
        "import sys; from signrelu.cli import main; "
        "main('compare relu signrelu --seeds 3 --json'.split()); assert 'torch' not in sys.modules"
    )
    printed = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    assert [run["source"] for run in printed["runs"]] == ["published"] * 6
    relu, signrelu = (sum(run["test_accuracy"] for run in printed["runs"][at::2]) for at in (0, 1))
    assert printed["differences"][0]["difference"] == pytest.approx((signrelu - relu) / 3)
