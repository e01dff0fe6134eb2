"""Training on a Dask cluster. Its workers need signrelu, but no data and no shared folder."""

import sys
import threading
import uuid
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace

from signrelu.datasets.images import Dataset
from signrelu.errors import SignReLUError
from signrelu.runs.workers import Progress
from signrelu.settings.run import NUMERICS
from signrelu.settings.study import Execution, Precision
from signrelu.training import hardware
from signrelu.training.loop import OnStep, Reached, Stretch, advance

try:
    import distributed
except ModuleNotFoundError:
    raise SignReLUError("--scheduler needs Dask: pip install distributed") from None

CONNECT_SECONDS = 10
_one_at_a_time = threading.Lock()  # torch's threads and random state belong to the whole process


class HeldData(distributed.WorkerPlugin):
    """Dask sends a plugin to every worker, including those that join or restart later."""

    def __init__(self, data: Dataset) -> None:
        self.data = data


def _advance_on_worker(team: Sequence[Stretch], plugin: str) -> list[Reached | str]:
    if team[0].spec.numerics != NUMERICS:
        raise SignReLUError("A worker has another version of signrelu.")
    worker = distributed.get_worker()
    held = worker.plugins[plugin]
    assert isinstance(held, HeldData)
    with _one_at_a_time:
        return advance([replace(s, threads=worker.state.nthreads) for s in team], held.data)


class Cluster:
    team_size = 1

    def __init__(self, execution: Execution, data: Callable[[], Dataset]) -> None:
        self.execution, self.plugin = execution, f"signrelu-{uuid.uuid4()}"
        held = HeldData(data())
        try:
            self.client = distributed.Client(
                execution.scheduler, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError):
            raise SignReLUError(f"scheduler: none answers at {execution.scheduler}.") from None
        self.client.register_plugin(held, name=self.plugin)
        self.executor = self.client.get_executor(pure=False)

    def precisions(self, wanted: str) -> list[Precision]:
        """Those that every worker has."""
        if not self.client.nthreads():
            print("Waiting for a worker to join the cluster.", file=sys.stderr)
            self.client.wait_for_workers(1)
        answers = self.client.run(hardware.precisions, self.execution.device, wanted).values()
        return list(min(answers, key=len))

    def capacity(self) -> int:
        return self.execution.workers or max(1, len(self.client.nthreads()))

    def submit(self, team: Sequence[Stretch], on_step: OnStep) -> Progress:
        there = [replace(stretch, device=self.execution.device) for stretch in team]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # it is the checkpoint
            progress: Progress = self.executor.submit(_advance_on_worker, there, self.plugin)
        return progress

    def close(self) -> None:
        with self.client:
            self.executor.shutdown(wait=False)
            self.client.unregister_worker_plugin(self.plugin)
