"""That the benchmark reports what it measured. How fast anything is, no test asks."""

import sys

from signrelu.bench import cases, readings
from signrelu.bench.race import race
from signrelu.bench.result import OURS, PLAIN, TF_BFLOAT16, TF_FLOAT32, Benchmark, Timing


def test_each_work_is_set_beside_the_fastest_peer_at_it():
    seconds = {
        (cases.ONE_RUN, OURS): [0.009, 0.01, 0.5],
        (cases.MANY_RUNS, OURS): [0.005],
        (cases.FLOAT32, OURS): [0.025],
        (cases.ONE_RUN, PLAIN): [0.08],
        (cases.ONE_RUN, TF_FLOAT32): [0.05],
        (cases.ONE_RUN, TF_BFLOAT16): [0.03],
    }
    timings = [
        Timing(work=work, subject="ReLU", contender=name, rounds=rounds)
        for (work, name), rounds in seconds.items()
    ]
    result = Benchmark.read().model_copy(update={"timings": timings, "precision": "bfloat16"})
    assert readings.speed_ups(result)["Speed-up"].tolist() == [3, 6, 2]
    assert readings.many_runs(result)["Speed-up"].tolist() == [16, 10, 6]


def test_a_peer_that_cannot_start_is_absent_and_ours_is_still_timed():
    entrants = [cases.Case(cases.ONE_RUN, "ReLU", name, "relu", 8) for name in (OURS, TF_FLOAT32)]
    commands = {
        OURS: [[sys.executable, "-m", "signrelu.bench.contender", "digits", "cpu", "1"]],
        TF_FLOAT32: [[sys.executable, "-c", "import no_such_peer"]],
    }
    (ours, peer), _ = race(entrants, commands, rounds=2)
    assert (len(ours.rounds), ours.absent) == (2, "")
    assert (peer.rounds, peer.absent) == ([], "ModuleNotFoundError: No module named 'no_such_peer'")
