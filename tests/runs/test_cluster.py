import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import distributed
import psutil

from signrelu.runs.store import Store
from support import small, timeless, wait_until


def test_a_cluster_that_loses_a_worker_gives_the_local_results():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    no_dashboards = {"scheduler_kwargs": {"dashboard": False}, "worker_dashboard_address": None}
    with (
        distributed.LocalCluster(None, 2, 1, **loopback, **no_dashboards) as cluster,
        ThreadPoolExecutor() as background,
    ):
        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [c for p in family if p.status() != "zombie" for c in p.net_connections()]
        assert {c.laddr.ip for c in sockets if c.status == "LISTEN"} == {"127.0.0.1"}
        Path("own").mkdir()  # which is not on the workers' path
        Path("own/helper.py").write_text("def bend(x):\n    return x.tanh()\n")
        Path("own/mine.py").write_text("from helper import bend\nf = lambda x: x + bend(x) / 4\n")
        study = {"activations": ["rrelu", "own/mine.py:f"], "steps": 250, "seeds": 2}
        local = small(**study).records
        before = set(Store.own().checkpoints())
        remote = {"scheduler": cluster.scheduler_address, "workers": 0, "checkpoint_seconds": 0.1}
        running = background.submit(small, **study | remote, fresh=True)
        wait_until(lambda: running.done() or set(Store.own().checkpoints()) - before)
        assert not running.done(), running.result()
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert list(map(timeless, running.result().complete().records)) == list(
            map(timeless, local)
        )
