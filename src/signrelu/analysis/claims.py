"""Each claim as a table of judged contrasts, with its main comparison first.

The last activation is the one that a claim is about, and those before it are its rivals.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from signrelu.analysis import tables
from signrelu.analysis.contrasts import Contrast, Words, gain, judge, saving
from signrelu.analysis.tables import scores
from signrelu.record import Record
from signrelu.settings.protocols import TARGETS

Runs = Sequence[Record]
Groups = Mapping[str, Runs]
MAIN_TARGET, SOFTSIGN_TARGET, TRAINING_TARGET = 75, 60, 75  # percent
FAULT_LEVEL, CLAIMED_SPEED_UP = 0.2, 6
SOONER = ("is quicker than", "is slower than")


def _gains(found: pd.DataFrame, where: str = "") -> list[Contrast]:
    *rivals, subject = found.columns
    return [gain(found, subject, rival, where) for rival in rivals]


def _savings(
    costs: pd.DataFrame, where: str, words: Words, is_ratio: bool = True
) -> list[Contrast]:
    *rivals, subject = costs.columns
    return [saving(costs, subject, rival, where, words, is_ratio) for rival in rivals]


def _per_run(runs: Runs, table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Like `scores`, with NaN for a run that `table` lacks."""
    means = table.groupby(["seed", "label"])[measure].mean().unstack()
    return means.reindex_like(scores(runs))


def accuracy(runs: Runs, measure: str = "test_accuracy") -> pd.DataFrame:
    """Claim 1."""
    return judge(_gains(scores(runs, measure)))


def accuracy_in_each(groups: Groups) -> pd.DataFrame:
    return judge([c for name, runs in groups.items() for c in _gains(scores(runs), f"with {name}")])


def best_rates(groups: Groups) -> dict[str, str]:
    """For each label, the group in which its mean is highest."""
    means = pd.DataFrame({rate: scores(runs).mean() for rate, runs in groups.items()})
    return {str(label): str(rate) for label, rate in means.idxmax(axis=1).items()}


def at_best_rates(groups: Groups) -> pd.DataFrame:
    """Each activation at its best rate, and then at each rate."""
    by_rate = {rate: scores(runs) for rate, runs in groups.items()}
    tuned = pd.DataFrame({arm: by_rate[rate][arm] for arm, rate in best_rates(groups).items()})
    each = [c for rate, found in by_rate.items() for c in _gains(found, f"at {rate}")]
    return judge([*_gains(tuned, "at each one's best rate"), *each])


def convergence(runs: Runs, step_seconds: Mapping[str, float] | None = None) -> pd.DataFrame:
    """Claim 2: in steps, or in seconds if each label's time for a step is given."""
    reached, contrasts = tables.steps_to_targets(runs, TARGETS), []
    for target in sorted(TARGETS, key=lambda target: target != MAIN_TARGET):
        costs = _per_run(runs, reached[reached["target"] == target], "steps")
        if step_seconds is not None:
            costs = (costs * pd.Series(step_seconds))[costs.columns]
        unit = "steps" if step_seconds is None else "seconds"
        contrasts += _savings(costs, f"in {unit} to {target}%", SOONER)
    return judge(contrasts)


def identical_runs(runs: Runs, one: str, other: str) -> tuple[int, int]:
    """Claim 3: how many seeds give both the same curves, and how many seeds both have."""
    curves = {
        (run.spec.activation.text, run.spec.seed): (
            run.losses,
            [(point.test_accuracy, point.raw_test_accuracy) for point in run.evaluations],
        )
        for run in runs
    }
    seeds = [seed for text, seed in curves if text == one and (other, seed) in curves]
    return sum(curves[one, seed] == curves[other, seed] for seed in seeds), len(seeds)


def dying(groups: Groups) -> pd.DataFrame:
    """Claim 4: the subject has fewer dead channels, and the first rival's never come back."""
    fewer, final = [], []
    for rate, runs in groups.items():
        fates = tables.channel_fates(runs)
        fates["dead"] = 100 * fates["dead_at_end"] / fates["channels"]
        fates["back"] = 100 * fates["revived"] / fates["ever_dead"]
        words = ("has fewer dead channels than", "has more dead channels than")
        fewer += _savings(_per_run(runs, fates, "dead"), f"at {rate}", words, is_ratio=False)
        back = _per_run(runs, fates, "back").iloc[:, 0].dropna()
        words, about = ("is above", "is below"), ("None back", f"{back.name}'s share back")
        final.append(Contrast(*about, 0 * back, back, f"at {rate}", False, words))
    return judge(fewer + final)


def mean_shift(runs: Runs) -> pd.DataFrame:
    """Claim 5: the distance of each layer's mean output from 0, against the first rival's."""
    last = tables.last_layers(runs)
    last = last.assign(distance=last["mean"].abs())
    words = ("has a mean nearer 0 than", "has a mean further from 0 than")
    return judge(
        [
            contrast
            for layer, rows in last.groupby("layer", sort=False)
            for contrast in _savings(_per_run(runs, rows, "distance"), f"in {layer}", words)[:1]
        ]
    )


def sparsity(runs: Runs) -> pd.DataFrame:
    """Claim 6: the first arm beats the sparser ones, of which the last is the sparsest."""
    found = scores(runs)
    return judge([gain(found, found.columns[0], arm) for arm in found.columns[:0:-1]])


def gradient_reach(runs: Runs) -> pd.DataFrame:
    """Claim 7: the last layer's gradient over the first's, before training."""
    probes = tables.layers(runs).query("step == 0")
    first, last = (
        _per_run(runs, probes[probes["depth"] == depth], "gradient")
        for depth in (1, probes["depth"].max())
    )
    words = ("keeps more of the gradient than", "keeps less of the gradient than")
    return judge(_savings(last / first, "", words))


def gentleness(groups: Groups, usual: str) -> pd.DataFrame:
    """Claim 8. `usual` names the group with the recipe's own initial weights."""
    runs = groups[usual]
    saturated = _per_run(runs, tables.last_layers(runs), "saturated")
    steps = _per_run(runs, tables.steps_to_targets(runs, [SOFTSIGN_TARGET]), "steps")
    by_seed = pd.concat([scores(group) for group in groups.values()]).groupby(level="seed")
    less = ("is less affected than", "is more affected than")
    return judge(
        [
            *_savings(saturated, "by saturation", less, is_ratio=False),
            *_savings(by_seed.max() - by_seed.min(), "by the first weights", less, is_ratio=False),
            *_savings(steps, f"in steps to {SOFTSIGN_TARGET}%", SOONER),
        ]
    )


FAULT_NAMES = {"inputs": "noisy inputs", "weights": "noisy weights", "units": "silenced units"}


def fault_tolerance(runs: Runs) -> pd.DataFrame:
    """Claim 9: the accuracy lost to each fault."""
    lost = tables.faults(runs)
    words = ("loses less accuracy than", "loses more accuracy than")
    return judge(
        [
            contrast
            for fault, rows in lost[lost["level"] == FAULT_LEVEL].groupby("fault", sort=False)
            for contrast in _savings(
                _per_run(runs, rows, "lost"), f"with {FAULT_NAMES[str(fault)]}", words, False
            )
        ]
    )


def six_times_faster(runs: Runs) -> pd.DataFrame:
    """Claim 10: against the claimed ratio, and then against no speed-up at all."""
    steps = _per_run(runs, tables.steps_to_training_accuracy(runs, TRAINING_TARGET), "steps")
    plain = _savings(steps, f"in steps to {100 - TRAINING_TARGET}% training error", SOONER)
    claimed = [
        replace(
            c,
            rival=f"{CLAIMED_SPEED_UP} times {c.rival}'s speed",
            larger=c.larger / CLAIMED_SPEED_UP,
            words=("exceeds", "falls short of"),
        )
        for c in plain
    ]
    return judge(claimed + plain)


def same_in_both(groups: Groups) -> pd.DataFrame:
    """The second group against the first, for each activation."""
    (first, before), (second, after) = ((name, scores(runs)) for name, runs in groups.items())
    return judge([Contrast(second, first, after[k], before[k], f"for {k}") for k in before])
