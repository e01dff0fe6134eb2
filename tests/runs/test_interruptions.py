"""Real processes, really killed."""

import json
import os
import resource
import signal

import psutil
import pytest

from signrelu import paths
from signrelu.runs.store import Store
from support import SMALL_OPTIONS, small, start, timeless, wait_until

ARMS, STEPS = ["rrelu", "signrelu"], 600
COMPARE = ["compare", *ARMS, "--seeds", 1, "--steps", STEPS, "--json", *SMALL_OPTIONS]
OFTEN = ["--checkpoint-seconds", 0.1]


def results(**settings):
    return [timeless(record) for record in small(ARMS, steps=STEPS, **settings).records]


def test_after_each_kind_of_interruption_it_ends_where_an_unbroken_run_does():
    def interrupted(how):
        before = set(Store.own().checkpoints())
        process = start(*COMPARE, *OFTEN, "--workers", 2, start_new_session=True)
        wait_until(lambda: set(Store.own().checkpoints()) - before, process)
        workers = psutil.Process(process.pid).children()
        how(process)
        return process, workers

    killed, workers = interrupted(lambda process: process.kill())
    killed.communicate()
    wait_until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))

    stopped, _ = interrupted(lambda process: os.killpg(process.pid, signal.SIGINT))
    said = stopped.communicate()[1]
    assert stopped.returncode == 130
    assert "Continuing" in said
    assert "Traceback" not in said

    kept = {path: path.read_bytes() for path in Store.own().checkpoints()}
    full = start(*COMPARE, *OFTEN, "--workers", 1)
    resource.prlimit(full.pid, resource.RLIMIT_FSIZE, (500_000, 500_000))  # half a checkpoint
    said = full.communicate()[1]
    assert full.returncode == 1
    assert f"File too large: {paths.runs_folder()}" in said.splitlines()[-1]
    assert {path: path.read_bytes() for path in Store.own().checkpoints()} == kept

    resumed = results()
    assert len(list(paths.runs_folder().glob("*/*.json"))) == len(ARMS)
    assert resumed == results(fresh=True)


def test_two_commands_share_a_store_and_train_each_run_once():
    commands = [start(*COMPARE, "--workers", 1) for _ in range(2)]
    first, second = (json.loads(process.communicate()[0])["runs"] for process in commands)
    for one, other in zip(first, second, strict=True):
        assert sorted([one["source"], other["source"]]) == ["stored", "trained"]
        assert one["train_loss"] == other["train_loss"]
    assert len(list(paths.runs_folder().glob("*/*.json"))) == len(ARMS)


@pytest.mark.filterwarnings("ignore")
def test_a_worker_that_crashes_fails_only_its_own_run():
    def crashes(x):
        return os._exit(3) if len(x) > 9 else x

    result = small([crashes, "tanh", "relu"], workers=2)
    assert result.to_frame()["status"].tolist() == ["failed", "completed", "completed"]
