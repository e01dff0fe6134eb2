"""Tidy tables from records. `activation` is as it is typed, and `label` as it is shown."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from signrelu.record import HISTOGRAM_BINS, HISTOGRAM_RANGE, MEASURES, WINDOW, LayerProbe, Record


def _who(record: Record) -> dict[str, Any]:
    activation = record.spec.activation
    return {"activation": activation.text, "label": activation.label, "seed": record.spec.seed}


def curves(records: Iterable[Record]) -> pd.DataFrame:
    """A row for each run and evaluated step."""
    rows = [
        {**who, "step": point.step, **{name: getattr(point, name) for name in MEASURES}}
        for record in records
        for who in [_who(record)]
        for point in record.evaluations
    ]
    columns = ["activation", "label", "seed", "step", *MEASURES]
    return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(MEASURES, float))


def finals(records: Iterable[Record]) -> pd.DataFrame:
    """A row for each run, at its last step."""
    return curves(r.model_copy(update={"evaluations": [r.final]}) for r in records)


def by_seed(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A row for each seed and a column for each label, in the order of first appearance."""
    return table.pivot(index="seed", columns="label", values=measure)[table["label"].unique()]


def scores(records: Iterable[Record], measure: str = "test_accuracy") -> pd.DataFrame:
    """`measure` at the last step, by seed and label."""
    return by_seed(finals(records), measure)


def training_curves(records: Iterable[Record]) -> pd.DataFrame:
    """A row for each run and 100 steps."""
    return pd.DataFrame(
        {**_who(record), "step": WINDOW * at, "train_loss": loss, "train_accuracy": accuracy}
        for record in records
        for at, (loss, accuracy) in enumerate(zip(record.losses, record.accuracies, strict=True), 1)
    ).reindex(columns=["activation", "label", "seed", "step", "train_loss", "train_accuracy"])


def first_crossing(steps: Sequence[int], values: Sequence[float], target: float) -> float:
    """When the curve first reaches `target`, interpolated in log steps. NaN if it never does."""
    at = next((at for at, value in enumerate(values) if value >= target), None)
    if at is None:
        return np.nan
    if at == 0:
        return steps[0]
    return float(np.exp(np.interp(target, values[at - 1 : at + 1], np.log(steps[at - 1 : at + 1]))))


def steps_to_targets(records: Iterable[Record], targets: Sequence[float]) -> pd.DataFrame:
    """A row for each run and target test accuracy."""
    return pd.DataFrame(
        {
            **_who(record),
            "target": target,
            "steps": first_crossing(
                [point.step for point in record.evaluations],
                [point.test_accuracy for point in record.evaluations],
                target,
            ),
        }
        for record in records
        for target in targets
    )


def steps_to_training_accuracy(records: Iterable[Record], target: float) -> pd.DataFrame:
    """A row for each run. A window's mean accuracy is taken to hold at its middle."""
    return pd.DataFrame(
        {**_who(record), "steps": first_crossing(middles, record.accuracies, target)}
        for record in records
        for middles in [range(WINDOW // 2, record.steps, WINDOW)]
    )


def per_class(records: Iterable[Record]) -> pd.DataFrame:
    """A row for each run and class, at the last step. A diverged run has none."""
    return pd.DataFrame(
        {**_who(record), "class": name, "test_accuracy": accuracy}
        for record in records
        for name, accuracy in zip(record.classes, record.final.class_accuracy, strict=False)
    ).reindex(columns=["activation", "label", "seed", "class", "test_accuracy"])


def _probes(record: Record) -> list[tuple[int, list[LayerProbe]]]:
    return [(0, record.initial_layers), *((p.step, p.layers) for p in record.evaluations)]


def _dead(probe: LayerProbe) -> int:
    """A bit for each channel."""
    return int(probe.dead, 16)


def layers(records: Iterable[Record]) -> pd.DataFrame:
    """A row for each run, probed step and layer. Shares are percentages.

    `revived` counts the channels that were dead at an earlier probe and are alive at this one.
    """
    rows = []
    for record in records:
        ever_dead: dict[str, int] = {}
        for step, probes in _probes(record):
            for depth, probe in enumerate(probes, 1):
                dead = _dead(probe)
                ever_dead[probe.name] = ever_dead.get(probe.name, 0) | dead
                rows.append(
                    {
                        **_who(record),
                        "step": step,
                        "layer": probe.name,
                        "depth": depth,
                        **probe.model_dump(exclude={"name", "dead"}),
                        "dead": 100 * dead.bit_count() / probe.channels,
                        "ever_dead": ever_dead[probe.name].bit_count(),
                        "revived": (ever_dead[probe.name] & ~dead).bit_count(),
                    }
                )
    return pd.DataFrame(rows)


def last_layers(records: Sequence[Record]) -> pd.DataFrame:
    """The probes of the last step. A diverged run has none."""
    probes = layers(records)
    return probes[probes["step"] == records[0].steps]


def channel_fates(records: Sequence[Record]) -> pd.DataFrame:
    """A row for each run that did not diverge: how many of its channels met each fate."""
    last = last_layers(records).groupby(["label", "seed"], sort=False)
    fates = last[["channels", "ever_dead", "revived"]].sum()
    fates["dead_at_end"] = fates["ever_dead"] - fates["revived"]
    first = {(r.spec.activation.label, r.spec.seed): r.initial_layers for r in records}
    fates["dead_at_start"] = [sum(_dead(p).bit_count() for p in first[run]) for run in fates.index]
    return fates.reset_index()


def histograms(records: Sequence[Record]) -> pd.DataFrame:
    """A row for each run, layer and bin: the percent of outputs in it, at the last step."""
    edges = np.linspace(*HISTOGRAM_RANGE, HISTOGRAM_BINS + 1)
    return pd.DataFrame(
        {**_who(record), "layer": probe.name, "output": middle, "share": parts / 100}
        for record in records
        for probe in record.final.layers
        for middle, parts in zip((edges[:-1] + edges[1:]) / 2, probe.histogram, strict=True)
    )


def faults(records: Iterable[Record]) -> pd.DataFrame:
    """A row for each run, fault and level: the points of accuracy lost, at the last step."""
    rows = [
        {**_who(record), "fault": kind, "level": float(level), "lost": found["none:0"] - accuracy}
        for record in records
        for found in [record.final.faults]
        for key, accuracy in found.items()
        for kind, level in [key.split(":")]
        if kind != "none"
    ]
    return pd.DataFrame(rows, columns=["activation", "label", "seed", "fault", "level", "lost"])
