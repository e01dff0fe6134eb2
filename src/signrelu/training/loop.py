"""The training loop. It runs from one checkpoint to the next, and touches no file."""

import io
import pickle
import sys
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from functools import cache

import torch

from signrelu.datasets.images import Dataset
from signrelu.errors import SignReLUError, one_line
from signrelu.record import WINDOW, Evaluation, Record, is_scheduled
from signrelu.settings.run import RunSpec
from signrelu.settings.study import Precision
from signrelu.training import evaluation, hardware
from signrelu.training.probes import probe_layers
from signrelu.training.simulation import SimulatedBfloat16
from signrelu.training.trainer import Trainer

FAULTS_EVERY = 10_000


@dataclass(frozen=True)
class Stretch:
    """Train `spec` towards `steps`, for about `seconds`."""

    spec: RunSpec
    steps: int
    study: str
    precision: Precision
    seconds: float
    checkpoint: bytes | None = None
    device: str = "auto"
    threads: int = 0  # 0 leaves torch's choice


Reached = tuple[Record, bytes]  # the record so far, and the checkpoint that goes on from it
OnStep = Callable[[int, int], None]  # takes a run's place in its team, and its steps so far


def advance(
    team: Sequence[Stretch], data: Dataset, on_step: OnStep = lambda *_: None
) -> list[Reached | str]:
    """Where each run got to, or why it failed.

    The runs take turns, each on a stream of its own, so that on a GPU their steps overlap.
    """
    device = torch.device(hardware.devices(team[0].device)[0])
    held_out, ends = cache(data.held_out), dict[int, Reached | str]()
    # An activation's prints must not mix with --json.
    with hardware.tuned(device, team[0].threads), redirect_stdout(sys.stderr):
        runs = [_steps(s, held_out() if s.spec.recipe.holdout else data, device) for s in team]
        modes = [SimulatedBfloat16() if _is_simulated(s, device) else nullcontext() for s in team]
        streams = [torch.Stream(device) for _ in team]
        while len(ends) < len(team):
            for at in [at for at in range(len(team)) if at not in ends]:
                try:
                    with streams[at], modes[at]:
                        on_step(at, next(runs[at]))
                except StopIteration as end:
                    ends[at] = end.value
                except Exception as error:
                    ends[at] = one_line(error)
    torch.cuda.empty_cache()  # what these streams kept, the next team's could not use
    return [ends[at] for at in range(len(team))]


def _is_simulated(stretch: Stretch, device: torch.device) -> bool:
    return stretch.precision == "bfloat16" and not hardware.has_bfloat16(str(device))


def _steps(stretch: Stretch, data: Dataset, device: torch.device) -> Generator[int, None, Reached]:
    trainer = Trainer(stretch.spec, data, device, hardware.DTYPES[stretch.precision])
    record = _resume_or_start(stretch, trainer, data)
    record.simulated |= _is_simulated(stretch, device)
    began, seconds_before = time.perf_counter(), record.seconds
    while trainer.steps < stretch.steps and record.diverged_at is None:
        trainer.step()
        record.seconds = seconds_before + time.perf_counter() - began
        is_evaluated = is_scheduled(trainer.steps) or trainer.steps == stretch.steps
        if trainer.steps % WINDOW == 0 or is_evaluated:
            _measure(record, trainer, data, is_evaluated)
        yield trainer.steps
        if record.seconds - seconds_before >= stretch.seconds:
            break
    record.steps = trainer.steps
    if trainer.steps == stretch.steps and record.status == "unfinished":
        _measure(record, trainer, data, evaluate=True)  # it was resumed at the last step
    if not record.initial_layers:  # not before the first step, which would keep users waiting
        untrained = Trainer(stretch.spec, data, device, trainer.dtype).averaged
        record.initial_layers = probe_layers(untrained, data.train)
    checkpoint = io.BytesIO()
    torch.save({"record": record.model_dump_json(), **trainer.state()}, checkpoint)
    return record, checkpoint.getvalue()


def _resume_or_start(stretch: Stretch, trainer: Trainer, data: Dataset) -> Record:
    here = hardware.describe(str(trainer.device))
    if stretch.checkpoint is None:
        return Record(
            spec=stretch.spec,
            study=stretch.study,
            precision=stretch.precision,
            hardware=here,
            versions=hardware.versions(),
            classes=data.classes,
        )
    try:
        state = torch.load(io.BytesIO(stretch.checkpoint), trainer.device, weights_only=True)
    except pickle.UnpicklingError:
        raise SignReLUError("Its checkpoint holds more than tensors. Use --fresh.") from None
    trainer.restore(state)
    record = Record.model_validate_json(state["record"])
    record.hardware = _joined(record.hardware, here)
    record.versions = {k: _joined(record.versions[k], v) for k, v in hardware.versions().items()}
    return record


def _joined(earlier: str, now: str) -> str:
    return earlier if now in earlier.split(" + ") else f"{earlier} + {now}"


def _measure(record: Record, trainer: Trainer, data: Dataset, evaluate: bool) -> None:
    step = trainer.steps
    recent = trainer.recent.roll(-step, 0)[-step:].cpu().double()  # oldest first
    finite = recent[:, 0].isfinite()
    weights = torch.cat([weight.detach().flatten() for weight in trainer.network.parameters()])
    if not (finite.all() and weights.isfinite().all()):
        record.diverged_at = min(step, step - len(recent) + int(finite.cumprod(0).sum()) + 1)
        return
    loss, accuracy = (round(mean, 5) for mean in recent.mean(0).tolist())
    if len(record.losses) < step // WINDOW:
        record.losses.append(loss)
        record.accuracies.append(accuracy)
    if evaluate:
        _evaluate(record, trainer, data, loss, accuracy)


def _evaluate(
    record: Record, trainer: Trainer, data: Dataset, loss: float, accuracy: float
) -> None:
    began = time.perf_counter()
    found = evaluation.evaluate(trainer, data)
    if trainer.steps % FAULTS_EVERY == 0:
        found["faults"] = evaluation.accuracy_under_faults(trainer, data.test)
    took = time.perf_counter() - began
    record.evaluation_seconds += took
    point = Evaluation(
        step=trainer.steps,
        train_loss=loss,
        train_accuracy=accuracy,
        train_seconds=round(record.seconds + took, 3),
        evaluation_seconds=round(record.evaluation_seconds, 3),
        **found,
    )
    record.evaluations.append(point)
