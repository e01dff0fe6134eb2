"""Places to train a team of runs: this process, or a process for each core or GPU."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Protocol

import loky

from signrelu.datasets.images import Dataset
from signrelu.settings.study import Execution, Precision
from signrelu.training import hardware
from signrelu.training.loop import OnStep, Reached, Stretch, advance

Progress = Future[list[Reached | str]]
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}  # a worker keeps freed memory on purpose


class Workers(Protocol):
    team_size: int  # runs that one worker trains at once

    def precisions(self, wanted: str) -> list[Precision]: ...
    def capacity(self) -> int: ...
    def submit(self, team: Sequence[Stretch], on_step: OnStep) -> Progress: ...
    def close(self) -> None: ...


class InProcess:
    def __init__(self, data: Dataset, device: str, team_size: int) -> None:
        self.data, self.device, self.team_size = data, device, team_size

    def precisions(self, wanted: str) -> list[Precision]:
        return hardware.precisions(self.device, wanted)

    def capacity(self) -> int:
        return 1

    def submit(self, team: Sequence[Stretch], on_step: OnStep) -> Progress:
        done: Progress = Future()
        here = [replace(stretch, device=self.device) for stretch in team]
        done.set_result(advance(here, self.data, on_step))
        return done

    def close(self) -> None:
        pass


_worker_data: list[Dataset] = []


def _start_worker(data: Dataset, parent: int) -> None:
    def die_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to report
    threading.Thread(target=die_with_parent, daemon=True).start()
    _worker_data.append(data)


def _advance_in_worker(team: Sequence[Stretch]) -> list[Reached | str]:
    return advance(team, _worker_data[0])


class Processes:
    """Each process is a pool of its own, so that it keeps to one GPU and crashes alone.

    Loky, unlike multiprocessing, does not run the caller's script again in each worker.
    """

    def __init__(self, data: Dataset, devices: list[str], threads: int, team_size: int) -> None:
        self.data, self.devices, self.threads, self.team_size = data, devices, threads, team_size
        self.pools: dict[int, loky.ProcessPoolExecutor] = {}
        self.latest: dict[int, Progress] = {}

    def precisions(self, wanted: str) -> list[Precision]:
        return hardware.precisions(self.devices[0], wanted)

    def capacity(self) -> int:
        return len(self.devices)

    def submit(self, team: Sequence[Stretch], on_step: OnStep) -> Progress:
        slot = next(
            s for s in range(self.capacity()) if s not in self.latest or self.latest[s].done()
        )
        if slot not in self.pools or isinstance(
            self.latest[slot].exception(), loky.BrokenProcessPool
        ):
            self.pools[slot] = loky.ProcessPoolExecutor(
                1, initializer=_start_worker, initargs=(self.data, os.getpid()), env=_NO_RESTARTS
            )
        there = [replace(s, device=self.devices[slot], threads=self.threads) for s in team]
        self.latest[slot] = self.pools[slot].submit(_advance_in_worker, there)
        return self.latest[slot]

    def close(self) -> None:
        for pool in self.pools.values():
            pool.shutdown(kill_workers=True)


def local_workers(
    execution: Execution, data: Callable[[], Dataset], runs: int, batch_size: int
) -> Workers:
    """One single-threaded run per core gets more done than runs that share the cores."""
    devices, cores = hardware.devices(execution.device), hardware.cores()
    team_size = min(hardware.team_size(device, batch_size) for device in devices)
    most = cores if devices == ["cpu"] else hardware.GPU_WORKERS * len(devices)
    useful = min(most, max(len(devices), math.ceil(runs / team_size)))
    count = min(runs, execution.workers or useful)
    if count == 1:
        return InProcess(data(), devices[0], team_size)
    places = [devices[slot % len(devices)] for slot in range(count)]
    return Processes(data(), places, max(1, cores // count), team_size)
