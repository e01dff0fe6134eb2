"""Places to train a stretch: this process, or a process for each core or GPU."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Protocol

import loky

from signrelu.datasets.images import Dataset
from signrelu.record import Record
from signrelu.settings.study import Execution, Precision
from signrelu.training import hardware
from signrelu.training.loop import Stretch, advance

Progress = Future[tuple[Record, bytes]]
OnStep = Callable[[int], None]
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}  # a worker keeps freed memory on purpose


class Workers(Protocol):
    def precisions(self, wanted: str) -> list[Precision]: ...
    def capacity(self) -> int: ...
    def submit(self, stretch: Stretch, on_step: OnStep) -> Progress: ...
    def close(self) -> None: ...


def for_run(data: Dataset, stretch: Stretch) -> Dataset:
    return data.held_out() if stretch.spec.recipe.holdout else data


class InProcess:
    def __init__(self, data: Dataset, device: str) -> None:
        self.data, self.device = data, device

    def precisions(self, wanted: str) -> list[Precision]:
        return hardware.precisions(self.device, wanted)

    def capacity(self) -> int:
        return 1

    def submit(self, stretch: Stretch, on_step: OnStep) -> Progress:
        done: Progress = Future()
        try:
            here = replace(stretch, device=self.device)
            done.set_result(advance(here, for_run(self.data, stretch), on_step))
        except Exception as error:
            done.set_exception(error)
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


def _advance_in_worker(stretch: Stretch) -> tuple[Record, bytes]:
    return advance(stretch, for_run(_worker_data[0], stretch))


class Processes:
    """Each process is a pool of its own, so that it keeps to one GPU and crashes alone.

    Loky, unlike multiprocessing, does not run the caller's script again in each worker.
    """

    def __init__(self, data: Dataset, devices: list[str], threads: int) -> None:
        self.data, self.devices, self.threads = data, devices, threads
        self.pools: dict[int, loky.ProcessPoolExecutor] = {}
        self.latest: dict[int, Progress] = {}

    def precisions(self, wanted: str) -> list[Precision]:
        return hardware.precisions(self.devices[0], wanted)

    def capacity(self) -> int:
        return len(self.devices)

    def submit(self, stretch: Stretch, on_step: OnStep) -> Progress:
        slot = next(
            s for s in range(self.capacity()) if s not in self.latest or self.latest[s].done()
        )
        if slot not in self.pools or isinstance(
            self.latest[slot].exception(), loky.BrokenProcessPool
        ):
            self.pools[slot] = loky.ProcessPoolExecutor(
                1, initializer=_start_worker, initargs=(self.data, os.getpid()), env=_NO_RESTARTS
            )
        there = replace(stretch, device=self.devices[slot], threads=self.threads)
        self.latest[slot] = self.pools[slot].submit(_advance_in_worker, there)
        return self.latest[slot]

    def close(self) -> None:
        for pool in self.pools.values():
            pool.shutdown(kill_workers=True)


def local_workers(execution: Execution, data: Callable[[], Dataset], runs: int) -> Workers:
    """One single-threaded run per core gets more done than runs that share the cores."""
    devices, cores = hardware.devices(execution.device), hardware.cores()
    count = min(runs, execution.workers or (cores if devices == ["cpu"] else len(devices)))
    if count == 1:
        return InProcess(data(), devices[0])
    places = [devices[slot % len(devices)] for slot in range(count)]
    return Processes(data(), places, max(1, cores // count))
