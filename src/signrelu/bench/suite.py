"""The whole benchmark."""

import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import BeforeValidator, Field

from signrelu.bench import cases, contender, race
from signrelu.bench.commands import time_commands
from signrelu.bench.counts import counts
from signrelu.bench.result import OURS, TF_BFLOAT16, TF_FLOAT32, Benchmark
from signrelu.datasets import sources
from signrelu.errors import SignReLUError
from signrelu.settings.base import Settings, Whole, as_typed, items
from signrelu.settings.study import Execution
from signrelu.training import hardware

Part = Literal["step", "variants", "activation", "commands"]


class Options(Settings):
    only: Annotated[tuple[Part, ...], BeforeValidator(items)] = as_typed(
        "step,variants,activation,commands", min_length=1
    )
    rounds: Whole = Field(7, ge=1, le=1000)
    tensorflow: str = sys.executable
    device: str = "auto"
    dataset: str = "cifar10"


def _commands(options: Options, device: str, batches: Path) -> dict[str, list[race.Command]]:
    ours = [sys.executable, "-m", contender.__name__, options.dataset]
    tensorflow = [options.tensorflow, "-I", str(Path(__file__).with_name("tensorflow_peer.py"))]
    places = ["cpu"] * hardware.cores() if device == "cpu" else [device]
    return {
        OURS: [[*ours, device, "0"]],
        race.PEERS: [[*ours, device, "0"]],
        cases.MANY_RUNS: [[*ours, place, "1"] for place in places],
        TF_FLOAT32: [[*tensorflow, "float32", str(batches)]],
        TF_BFLOAT16: [[*tensorflow, "bfloat16", str(batches)]],
    }


def run_benchmark(options: Options) -> Benchmark:
    device = hardware.devices(Execution.checked({"device": options.device}).device)[0]
    if not shutil.which(options.tensorflow):
        raise SignReLUError(f"tensorflow: {options.tensorflow} is not a Python program.")
    precision = hardware.precisions(device, "auto")[0]
    peers = cases.peers(device != "cpu", precision == "bfloat16")
    parts = {
        "step": cases.steps(peers),
        "variants": cases.variants(peers),
        "activation": cases.activation_alone(),
    }
    entrants = [case for part in dict.fromkeys(options.only) for case in parts.get(part, [])]
    with tempfile.TemporaryDirectory() as scratch:
        batches = Path(scratch, "batches.npz")
        images, labels = zip(
            *contender.ready(options.dataset, 128, torch.device("cpu")), strict=True
        )
        np.savez(batches, images=torch.cat(images).permute(0, 2, 3, 1), labels=torch.cat(labels))
        timings, versions = race.race(entrants, _commands(options, device, batches), options.rounds)
    counted = counts(device)
    if "commands" in options.only:
        waits, memory = time_commands(options.dataset, device, options.rounds)
        timings, counted = timings + waits, counted | memory
    return Benchmark(
        hardware=hardware.describe(device),
        cores=hardware.cores(),
        precision=precision,
        dataset=sources.label(sources.identify(options.dataset)),
        versions=hardware.versions() | versions,
        timings=timings,
        counts=counted,
    )
