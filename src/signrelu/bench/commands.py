"""How long a user waits for the commands, and how much memory a run takes."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from signrelu.bench.result import OURS, Timing
from signrelu.errors import SignReLUError
from signrelu.settings.notebooks import NOTEBOOKS

COMMAND = "Command"
PEAK_MEMORY = "Peak memory of a run (bytes)"
MOST_ROUNDS = 3
_MAIN = "import os, sys; from signrelu.cli import main\n"
_UNTIL_FIRST_STEP = (
    "from signrelu.runs.dispatch import Dispatcher; Dispatcher._show = lambda *_: os._exit(0)\n"
)
_RUN = "sys.exit(main())"


def _measure(program: str, arguments: list[str], **variables: str) -> tuple[float, int]:
    """Seconds, and peak memory in bytes."""
    began = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-c", _MAIN + program, *arguments],
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stderr
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SignReLUError(f"signrelu {arguments[0]} failed: {said.strip()[-200:]}")
    return time.perf_counter() - began, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def time_commands(dataset: str, device: str, rounds: int) -> tuple[list[Timing], dict[str, float]]:
    train = ["train", "signrelu", "--fresh", "--dataset", dataset, "--device", device]
    published = NOTEBOOKS["accuracy"].defaults
    compare = ["compare", "--seeds", str(published["seeds"]), "--steps", str(published["steps"])]
    first_step = _UNTIL_FIRST_STEP + _RUN
    with tempfile.TemporaryDirectory() as scratch:
        store = {"SIGNRELU_RUNS": scratch}
        _, peak = _measure(_RUN, [*train, "--steps", "100"], **store)
        laps = [
            {
                "--help": _measure(_RUN, ["--help"]),
                "compare, on stored runs": _measure(_RUN, compare, **store),
                "train, to its first step": _measure(first_step, train, **store),
                "train, to its first step, the first time": _measure(
                    first_step, train, NUMBA_CACHE_DIR=str(Path(scratch, str(lap))), **store
                ),
            }
            for lap in range(min(rounds, MOST_ROUNDS))
        ]
    timings = [
        Timing(work=COMMAND, subject=name, contender=OURS, rounds=[lap[name][0] for lap in laps])
        for name in laps[0]
    ]
    return timings, {PEAK_MEMORY: peak}
