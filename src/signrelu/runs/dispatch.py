"""Training many runs on one data set. This process owns the store; workers only compute."""

import math
import sys
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import closing
from dataclasses import dataclass

from filelock import BaseFileLock, Timeout
from tqdm import tqdm

from signrelu.datasets import sources
from signrelu.datasets.images import Dataset
from signrelu.errors import SignReLUError, one_line
from signrelu.runs.requests import Outcome, Request
from signrelu.runs.store import Attempt, Store
from signrelu.runs.workers import Progress, Workers, local_workers
from signrelu.settings.study import Execution, Precision
from signrelu.training.loop import Reached, Stretch

POLL_SECONDS = 0.5


@dataclass(eq=False)
class Job:
    request: Request
    precisions: list[Precision]
    lock: BaseFileLock | None = None
    attempt: Attempt | None = None
    shown: int = 0  # steps counted on the progress bar
    outcome: Outcome | None = None


def train(requests: Sequence[Request], execution: Execution, runs: int) -> list[Outcome]:
    store = Store.own()
    store.require_writable()
    with closing(_workers(requests, execution, runs)) as workers:
        allowed = {wanted: workers.precisions(wanted) for wanted in {r.precision for r in requests}}
        jobs = [Job(request, allowed[request.precision]) for request in requests]
        name = str(requests[0].spec) if len(jobs) == 1 else f"{len(jobs)} runs"
        with tqdm(
            desc=f"Training {name}",
            total=sum(request.steps for request in requests),
            unit="step",
            smoothing=0,
            mininterval=0.3 if sys.stderr.isatty() else 3,
        ) as bar:
            try:
                Dispatcher(store, workers, execution, bar).finish(jobs)
            finally:
                for job in jobs:
                    if job.lock:
                        job.lock.release()
    return [job.outcome for job in jobs if job.outcome]


def _workers(requests: Sequence[Request], execution: Execution, runs: int) -> Workers:
    def data() -> Dataset:
        loaded = sources.load(requests[0].spec.data)
        for recipe in {request.spec.recipe for request in requests}:
            images = len((loaded.held_out() if recipe.holdout else loaded).train)
            if recipe.batch_size > images:
                raise SignReLUError(
                    f"batch_size: {recipe.batch_size} is more than the {images} training images."
                )
        return loaded

    if execution.scheduler:
        from signrelu.runs.cluster import Cluster

        return Cluster(execution, data)
    largest_batch = max(request.spec.recipe.batch_size for request in requests)
    return local_workers(execution, data, runs, largest_batch)


@dataclass
class Dispatcher:
    store: Store
    workers: Workers
    execution: Execution
    bar: tqdm

    def finish(self, jobs: list[Job]) -> None:
        waiting, running = deque(jobs), dict[Progress, list[Job]]()
        while waiting or running:
            capacity = self.workers.capacity()
            for idle in range(capacity - len(running), 0, -1):
                size = min(self.workers.team_size, math.ceil(len(waiting) / idle))
                if team := self._take(waiting, size):
                    running[self._submit(team)] = team
            if waiting and not running:
                time.sleep(POLL_SECONDS)
            for done in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                team, error = running.pop(done), done.exception()
                ends = [one_line(error)] * len(team) if error else done.result()
                for job, end in zip(team, ends, strict=True):
                    self._collect(job, end)
                    if not job.outcome:
                        # The last few runs take turns, so that no worker idles while one finishes.
                        is_last = len(waiting) < capacity * self.workers.team_size
                        waiting.insert(len(waiting) if is_last else 0, job)

    def _take(self, waiting: deque[Job], size: int) -> list[Job]:
        """The first `size` jobs that need training and that no other command holds."""
        team: list[Job] = []
        for _ in range(len(waiting)):
            if len(team) == size:
                break
            job = waiting.popleft()
            if not job.attempt and not self._claim(job):
                waiting.append(job)
            elif not job.outcome:
                team.append(job)
        return team

    def _claim(self, job: Job) -> bool:
        """Take the run's lock and find where to start, unless another command is training it."""
        spec, steps, fresh = job.request.spec, job.request.steps, self.execution.fresh
        lock = self.store.lock(spec.identity)
        try:
            lock.acquire()
        except Timeout:
            self.bar.set_postfix_str("sharing the runs with another command", refresh=False)
            return False
        job.lock = lock
        self.store.sweep(spec.identity)
        if not fresh and (record := self.store.find(spec, steps, job.request.precision)):
            self._end(job, Outcome(job.request, "stored", record))
            return True
        resumed = None if fresh else self.store.resume(spec, steps, job.precisions)
        job.attempt = resumed or Attempt.new(job.precisions[0])
        if resumed:
            self.bar.write(f"Continuing {spec} from step {resumed.step}.", file=sys.stderr)
            self._spare(resumed.step)
            job.shown = resumed.step
        return True

    def _submit(self, team: list[Job]) -> Progress:
        stretches = [
            Stretch(
                job.request.spec,
                job.request.steps,
                job.request.study,
                job.attempt.precision,
                self.execution.checkpoint_seconds,
                job.attempt.checkpoint,
            )
            for job in team
            if job.attempt
        ]
        return self.workers.submit(stretches, lambda at, step: self._show(team[at], step))

    def _collect(self, job: Job, end: Reached | str) -> None:
        assert job.attempt
        if isinstance(end, str):
            self._end(job, Outcome(job.request, "failed", error=end))
            return
        record, checkpoint = end
        has_diverged = record.status == "diverged"
        job.attempt = Attempt(job.attempt.name, record.steps, None if has_diverged else checkpoint)
        self.store.save(job.attempt, record)
        self._show(job, record.steps)
        if has_diverged or record.steps == job.request.steps:
            named = record.model_copy(update={"spec": job.request.spec})
            self._end(job, Outcome(job.request, "trained", named.at(job.request.steps)))

    def _show(self, job: Job, step: int) -> None:
        self.bar.update(step - job.shown)
        job.shown = step

    def _spare(self, steps: int) -> None:
        """Take off the progress bar steps that this command will not train."""
        self.bar.total = (self.bar.total or 0) - steps

    def _end(self, job: Job, outcome: Outcome) -> None:
        assert job.lock
        job.lock.release()
        self._spare(job.request.steps - job.shown)
        job.outcome, job.attempt, job.lock = outcome, None, None
