"""Contenders take turns, so that a noisy machine slows them all alike."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from typing import Any

from tqdm import tqdm

from signrelu.bench import cases
from signrelu.bench.cases import Case
from signrelu.bench.result import OURS, TF_BFLOAT16, TF_FLOAT32, Timing
from signrelu.errors import SignReLUError

TURN_SECONDS = 0.4
SETTLE_SECONDS = 0.03  # for the last contender's threads to stop spinning
PEERS = "peers"
Command = Sequence[str]


class Contender:
    """A process of its own, so that no contender's allocator or threads touch another's."""

    def __init__(self, command: Command, cleanup: ExitStack) -> None:
        self.log = cleanup.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, 0, None, pipe, pipe, self.log)
        cleanup.enter_context(self.process)
        cleanup.callback(self.process.kill)

    def ask(self, case: Case, seconds: float) -> None:
        assert self.process.stdin
        with suppress(BrokenPipeError):  # `answer` says why it stopped
            self.process.stdin.write(json.dumps([asdict(case), seconds]).encode() + b"\n")

    def answer(self) -> dict[str, Any]:
        assert self.process.stdout
        if line := self.process.stdout.readline():
            return dict(json.loads(line))
        self.log.seek(0)
        return {"absent": ["it stopped", *self.log.read().splitlines()][-1], "stopped": True}


def _team(case: Case) -> str:
    if case.contender in (TF_FLOAT32, TF_BFLOAT16):
        return case.contender
    if case.work == cases.MANY_RUNS:
        return case.work
    return OURS if case.contender == OURS and case.work != cases.ALONE else PEERS


def race(
    entrants: Sequence[Case], commands: Mapping[str, Sequence[Command]], rounds: int
) -> tuple[list[Timing], dict[str, str]]:
    """The timings, and the peers' versions. A team of several processes works side by side."""
    timings = {c: Timing(work=c.work, subject=c.subject, contender=c.contender) for c in entrants}
    versions: dict[str, str] = {}
    with ExitStack() as cleanup:
        teams = {
            name: [Contender(command, cleanup) for command in commands[name]]
            for name in {_team(case) for case in entrants}
        }
        turns = [(lap, case) for lap in range(rounds + 1) for case in entrants]
        for lap, case in tqdm(turns, "Timing", mininterval=0.3 if sys.stderr.isatty() else 10):
            if timings[case].absent:
                continue
            for member in teams[_team(case)]:
                member.ask(case, TURN_SECONDS if lap else 0)  # the first lap only warms up
            answers = [member.answer() for member in teams[_team(case)]]
            versions |= answers[0].get("versions", {})
            if failed := next((answer for answer in answers if "absent" in answer), None):
                if case.contender == OURS and "stopped" in failed:
                    raise SignReLUError(f"The benchmark failed: {failed['absent']}")
                timings[case].absent = failed["absent"]
            elif lap:
                timings[case].rounds.append(1 / sum(1 / answer["seconds"] for answer in answers))
            time.sleep(SETTLE_SECONDS)
    return list(timings.values()), versions
