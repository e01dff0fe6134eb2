"""What several test files share."""

import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import torch

from signrelu import compare
from signrelu.comparison import Comparison
from signrelu.datasets.builtin import digits
from signrelu.record import Evaluation, Record
from signrelu.runs.requests import Outcome, Request, requests_for
from signrelu.settings.study import Study
from signrelu.training.trainer import Trainer

ROOT = Path(__file__).parents[1]
SIGNRELU = [sys.executable, "-m", "signrelu"]
# A run that takes a fraction of a second.
SMALL = {"dataset": "digits", "network": "deep", "batch_size": 16, "lr": 0.03}
SMALL |= {"device": "cpu", "precision": "float32"}
SMALL_OPTIONS = [word for name, value in SMALL.items() for word in (f"--{name}", str(value))]
SWISH = """
import torch

class Swish(torch.nn.Module):
    def __init__(self, beta=1.0):
        super().__init__()
        self.beta = torch.nn.Parameter(torch.tensor(beta))

    def forward(self, x):
        return x * torch.sigmoid(self.beta * x)
"""
loaded_digits = cache(digits)


def small(activations, **settings):
    return compare(activations, **SMALL | {"steps": 20, "seeds": 1, "workers": 1} | settings)


def spec(activation="relu", seed=0, **settings):
    study = Study.checked({"activations": [activation], "seeds": [seed], **settings})
    return requests_for(study)[0].spec


def trainer(activation="relu", device="cpu", dtype=torch.float32, **settings):
    run = spec(activation, **{"dataset": "digits", "batch_size": 8} | settings)
    return Trainer(run, loaded_digits(), torch.device(device), dtype)


def timeless(record):
    """All of a record that should repeat exactly."""
    clocks = {"seconds", "train_seconds", "evaluation_seconds"}
    return record.model_dump(
        exclude={"study": True, "evaluations": {"__all__": clocks}} | dict.fromkeys(clocks, True)
    )


def made_up(activation, seed, curve, **fields):
    """A record with `curve` (step to accuracy). `fields` go to it or to its last evaluation."""
    own = {name: fields.pop(name) for name in list(fields) if name in Record.model_fields}
    clocks = {"train_seconds": 1, "evaluation_seconds": 0}
    points = [
        Evaluation(step=step, test_accuracy=accuracy, raw_test_accuracy=accuracy, **clocks)
        for step, accuracy in curve.items()
    ]
    points[-1] = points[-1].model_copy(update=fields)
    usual = {"study": "test", "precision": "float32", "classes": list("0123456789")}
    run = spec(activation, seed, dataset="digits")
    return Record(spec=run, steps=max(curve), evaluations=points, **usual | own)


def made_up_comparison(dataset, **scores):
    """`scores` gives each activation's last accuracy, seed by seed."""
    outcomes = []
    for activation, by_seed in scores.items():
        for seed, score in enumerate(by_seed):
            request = Request(spec(activation, seed, dataset=dataset), 100, "auto", "test")
            outcomes.append(Outcome(request, "stored", made_up(activation, seed, {100: score})))
    seeds = max(map(len, scores.values()))
    return Comparison(Study.checked({"activations": list(scores), "seeds": seeds}), outcomes)


def start(*words, program=SIGNRELU, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*program, *map(str, words)], **pipes, **options)


def wait_until(condition, process=None):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None, process.communicate()
        time.sleep(0.02)
