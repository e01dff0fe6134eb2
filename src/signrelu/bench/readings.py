"""A benchmark as tables to read."""

import math
from collections.abc import Sequence

import pandas as pd

from signrelu.analysis.wording import counted, number
from signrelu.bench import cases
from signrelu.bench.commands import COMMAND, PEAK_MEMORY
from signrelu.bench.result import OURS, PLAIN, RELU, STOCK, TF_FLOAT32, WHERE, Benchmark, Timing
from signrelu.record import Record, evaluated_steps
from signrelu.settings.recipe import Recipe


def machine(result: Benchmark) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
    return f"{result.hardware}, {counted(result.cores, 'core')}, {result.precision}; {versions}"


def _ms(seconds: float) -> str:
    return number(1e3 * seconds, ".1f" if seconds >= 0.01 else "#.3g")


def _training(result: Benchmark) -> list[Timing]:
    others = cases.ALONE, cases.PEAK, cases.EVALUATION, COMMAND
    return [timing for timing in result.timings if timing.work not in others]


def _fastest_peer(result: Benchmark, ours: Timing) -> Timing | None:
    borrows = ours.work in (cases.MANY_RUNS, cases.FLOAT32, cases.LATE)
    work = cases.ONE_RUN if borrows else ours.work
    in_float32 = [PLAIN, TF_FLOAT32] + [STOCK] * (result.precision == "float32")
    peers = [
        peer
        for peer in result.timings
        if (peer.work, peer.subject) == (work, ours.subject)
        and peer.contender != OURS
        and peer.rounds
        and (ours.work != cases.FLOAT32 or peer.contender in in_float32)
    ]
    return min(peers, key=lambda peer: peer.seconds, default=None)


def speed_ups(result: Benchmark) -> pd.DataFrame:
    """Each of our training steps beside the fastest peer at the same work."""
    rows = [
        (t.work, t.subject, _ms(t.seconds), p.contender, _ms(p.seconds), p.seconds / t.seconds)
        for t in _training(result)
        if t.contender == OURS and t.rounds and (p := _fastest_peer(result, t))
    ]
    names = ["Work", "Activation", "Ours (ms)", "Fastest peer", "Peer (ms)", "Speed-up"]
    return pd.DataFrame(rows, columns=names).round({"Speed-up": 2})


def headline(result: Benchmark) -> list[str]:
    return [
        f"{row['Work']}, with {row['Activation']}: {row['Ours (ms)']} ms a step, "
        f"{row['Speed-up']:.1f} times the speed of the fastest peer."
        for row in speed_ups(result).to_dict("records")
        if row["Work"] in (cases.ONE_RUN, cases.MANY_RUNS)
    ]


def many_runs(result: Benchmark) -> pd.DataFrame:
    """Our step with many runs at once, beside every peer's step with one."""
    rows = [
        (p.subject, _ms(ours), p.contender, _ms(p.seconds), round(p.seconds / ours, 1))
        for p in result.timings
        if p.work == cases.ONE_RUN and p.contender != OURS and p.rounds
        for ours in [result.seconds(cases.MANY_RUNS, p.subject)]
    ]
    return pd.DataFrame(rows, columns=["Activation", "Ours (ms)", "Peer", "Peer (ms)", "Speed-up"])


def step_seconds(result: Benchmark, runs: Sequence[Record]) -> dict[str, float]:
    """By label. Empty unless the benchmark timed the step of every one of `runs`."""
    labels = [run.spec.activation.label for run in runs]
    found = {label: result.seconds(cases.ONE_RUN, label) for label in labels}
    timed = Recipe().model_dump(include={"batch_size", "optimizer", "network", "order", "norm"})
    is_timed = all(run.spec.recipe.model_dump(include=set(timed)) == timed for run in runs)
    return found if is_timed and not any(map(math.isnan, found.values())) else {}


def evaluation_share(result: Benchmark) -> str:
    scores, faults = (result.seconds(cases.EVALUATION, p) for p in (cases.SCORES, cases.FAULTS))
    evaluating = len(evaluated_steps(10_000)) * scores + faults
    share = evaluating / (evaluating + 10_000 * result.seconds(cases.ONE_RUN, "SignReLU"))
    return f"Evaluation and probes take {number(share, '.1%')} of a 10,000-step run."


def steps(result: Benchmark) -> pd.DataFrame:
    rows = [
        (t.work, t.subject, t.contender, _ms(t.seconds), _spread(t))
        if t.rounds
        else (t.work, t.subject, t.contender, "absent", t.absent)
        for t in _training(result)
    ]
    return pd.DataFrame(rows, columns=["Work", "Activation", "Contender", "Step (ms)", "Range"])


def rounds(result: Benchmark) -> pd.DataFrame:
    """A row for each round of one run of ReLU and SignReLU."""
    rows = [
        (t.subject, t.contender, 1e3 * seconds)
        for t in result.timings
        if t.work == cases.ONE_RUN and t.subject in cases.PAIR
        for seconds in t.rounds
    ]
    return pd.DataFrame(rows, columns=["label", "contender", "milliseconds"])


def _spread(timing: Timing) -> str:
    return f"{_ms(min(timing.rounds))} to {_ms(max(timing.rounds))}"


def alone(result: Benchmark) -> pd.DataFrame:
    rows = [
        (f"{size:,}", *(f"{1e6 * time:,.0f}" for time in times), number(times[1] / times[0]))
        for size in cases.SIZES
        for times in [[result.seconds(cases.ALONE, f"{size:,}", n) for n in (OURS, WHERE, RELU)]]
        if not math.isnan(times[0])
    ]
    names = [f"{name} (\N{MICRO SIGN}s)" for name in ("SignReLU", WHERE, RELU)]
    return pd.DataFrame(rows, columns=["Elements", *names, f"Speed-up on {WHERE}"])


def commands(result: Benchmark) -> pd.DataFrame:
    rows = [(t.subject, f"{t.seconds:.2f} s") for t in result.timings if t.work == COMMAND]
    if PEAK_MEMORY in result.counts:
        rows.append(("train, peak memory", f"{result.counts[PEAK_MEMORY] / 1e9:.2f} GB"))
    return pd.DataFrame(rows, columns=["Command", "Cost"])


def limit(result: Benchmark) -> pd.DataFrame:
    """How long each form's products would take at the speed of one large matrix product."""
    rate = 2 * cases.MATRIX_SIDE**3 / result.seconds(cases.PEAK, "")
    rows = [
        (
            name,
            number(operations / 1e9, ".1f"),
            _ms(operations / rate),
            _ms(result.seconds(cases.ONE_RUN, "ReLU", name)),
        )
        for name in (PLAIN, OURS)
        for operations in [result.counts[f"Operations: {name}"]]
        if not math.isnan(rate)
    ]
    at_peak = f"At {rate / 1e9:,.0f} GFLOP/s (ms)"
    return pd.DataFrame(rows, columns=["Form", "Products (GFLOP)", at_peak, "Whole step (ms)"])


def as_text(result: Benchmark) -> str:
    tables = [make(result) for make in (speed_ups, many_runs, steps, alone, commands, limit)]
    return "\n\n".join([machine(result), *(t.to_string(index=False) for t in tables if len(t))])
