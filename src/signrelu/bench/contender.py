"""A process that times cases in torch: ours in one process, and the peers' in another.

Each line in is `[case, seconds]`, and each line out `{"seconds": per step}` or `{"absent": why}`.
"""

import io
import json
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout
from functools import cache, partial
from itertools import cycle

import torch

from signrelu.bench import cases, torch_peers
from signrelu.bench.cases import Case
from signrelu.bench.result import LOADER, OURS, STOCK
from signrelu.datasets import sources
from signrelu.datasets.batches import Batches
from signrelu.datasets.images import Dataset
from signrelu.errors import SignReLUError, one_line
from signrelu.runs.requests import requests_for
from signrelu.runs.store import Store, step_of
from signrelu.settings.activations import parse_activation
from signrelu.settings.recipe import Recipe
from signrelu.settings.study import Study
from signrelu.training import evaluation, hardware
from signrelu.training.build import factory
from signrelu.training.trainer import Trainer

Step = Callable[[], object]
READY_IMAGES = 8192  # enough that a peer does not learn them by heart while it is timed


@cache
def _data(dataset: str) -> Dataset:
    return sources.load(sources.identify(dataset))


def ready(dataset: str, size: int, device: torch.device) -> list[torch_peers.Batch]:
    batches = Batches(_data(dataset).train, Recipe(batch_size=size), 0, device, torch.float32)
    return [batches[step] for step in range(READY_IMAGES // size)]


def _in_turn(trainers: list[Trainer]) -> Step:
    """A step of the next run, on its own stream, as the training loop takes them."""
    turns = cycle([(trainer, torch.Stream(trainer.device)) for trainer in trainers])

    def step() -> None:
        trainer, stream = next(turns)
        with stream:
            trainer.step()

    torch.get_device_module(trainers[0].device).synchronize()
    for _ in range(2 * len(trainers)):  # by its second step, a run has recorded its graph
        step()
    return step


def _our_step(case: Case, dataset: str, device: torch.device, dtype: torch.dtype) -> Step:
    activation = torch_peers.swish if case.activation == cases.SWISH else case.activation
    seeds = hardware.team_size(str(device), case.size) if case.work == cases.MANY_RUNS else 1
    settings = {"batch_size": case.size, "dataset": dataset, "seeds": seeds}
    requests = requests_for(Study.checked({"activations": [activation], **settings}))
    trainers = [Trainer(request.spec, _data(dataset), device, dtype) for request in requests]
    trainer, spec = trainers[0], requests[0].spec
    if case.subject == cases.SCORES:
        return partial(evaluation.evaluate, trainer, _data(dataset))
    if case.subject == cases.FAULTS:
        return partial(evaluation.accuracy_under_faults, trainer, _data(dataset).test)
    if case.work == cases.LATE:
        stored = [
            p for p in Store.own().checkpoints(spec.identity) if step_of(p) >= cases.LATE_STEP
        ]
        if not stored:
            raise SignReLUError(f"needs signrelu train {activation} --steps 50000 --fresh")
        trainer.restore(torch.load(io.BytesIO(stored[0].read_bytes()), device, weights_only=True))
    return _in_turn(trainers)


def _activation_step(case: Case, device: torch.device) -> Step:
    function = (
        factory(parse_activation(case.activation))()
        if case.contender == OURS
        else torch_peers.as_usually_written(case.activation)
    )
    x, above = torch.randn(2, case.size, device=device)
    x.requires_grad_()
    return lambda: torch.autograd.grad(function(x), x, above)


@cache
def step_for(case: Case, dataset: str, device: torch.device) -> Step:
    wanted = "float32" if case.work == cases.FLOAT32 else "auto"
    dtype = hardware.DTYPES[hardware.precisions(str(device), wanted)[0]]
    if case.work == cases.PEAK:
        return partial(torch.mm, *torch.randn(2, case.size, case.size, device=device, dtype=dtype))
    if case.work == cases.ALONE:
        return _activation_step(case, device)
    if case.contender == OURS:
        return _our_step(case, dataset, device, dtype)
    switches = case.contender == STOCK
    batches = (
        torch_peers.loader_batches(_data(dataset).train, case.size)
        if case.contender == LOADER
        else torch_peers.ready_batches(ready(dataset, case.size, device), switches)
    )
    halves = switches and dtype == torch.bfloat16
    step = torch_peers.training_step(case.activation, batches, device, switches, halves)
    for _ in range(3):  # the compiler records its graphs over the first few
        step()
    return step


def seconds_per_step(step: Step, seconds: float, device: torch.device) -> float:
    wait = torch.get_device_module(device).synchronize
    step()
    wait(device)
    began, count = time.perf_counter(), 0
    while not count or time.perf_counter() - began < seconds:
        step()
        count += 1
    wait(device)
    return (time.perf_counter() - began) / count


def serve(dataset: str, place: str, threads: str) -> None:
    device = torch.device(place)
    for line in sys.stdin:
        fields, seconds = json.loads(line)
        case, answer = Case(**fields), dict[str, object]()
        is_training = case.contender == OURS and case.work != cases.ALONE
        settings = hardware.tuned(device, int(threads)) if is_training else nullcontext()
        try:
            with settings, redirect_stdout(sys.stderr):
                answer["seconds"] = seconds_per_step(
                    step_for(case, dataset, device), seconds, device
                )
        except Exception as error:
            if case.contender == OURS and not isinstance(error, SignReLUError):
                raise
            answer["absent"] = one_line(error)  # such as torch.compile with no C++ compiler
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    serve(*sys.argv[1:])
