"""Levels 2 and 3: training again, whatever is stored, beside the published runs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from scipy.special import stdtrit

from signrelu import studies
from signrelu.check.result import Row
from signrelu.errors import SignReLUError
from signrelu.runs.store import runs_kept_apart
from signrelu.settings.notebooks import PUBLISHED_PART

START = {"seeds": 1, "steps": 500}
CONFIDENCE = 0.99
MEASURES = {"train_loss": "loss", "test_accuracy": "accuracy"}


def tolerance(published: pd.DataFrame, measure: str, runs: int) -> float:
    """How far a mean of `runs` new seeds could stray, from the spread pooled over the arms.

    Other hardware or precision changes a run's rounding, which moves it no more than a new seed.
    """
    strays = published[measure] - published.groupby("label")[measure].transform("mean")
    freedom = strays.count() - published["label"].nunique()
    variance = (strays**2).sum() / freedom
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * (2 * variance / runs) ** 0.5)


def retrained_rows(name: str, changes: Mapping[str, Any], steps: Sequence[int]) -> Iterator[Row]:
    """At each of `steps`, or with none, at the last."""
    part = PUBLISHED_PART.get(name, {})
    with runs_kept_apart():
        if not studies.is_finished(name, part):
            raise SignReLUError(f"The {name} study is not published, so nothing can be checked.")
        published = studies.run_study(name, part)
        retrained = studies.run_study(name, {**part, **changes, "fresh": True})
    for group, result in retrained.items():
        for step in steps or [result.study.steps]:
            old, new = (r.curves[r.curves["step"] == step] for r in (published[group], result))
            for label, runs in new.groupby("label", sort=False):
                same = old[(old["label"] == label) & old["seed"].isin(runs["seed"])]
                for measure, word in MEASURES.items():
                    about = f"{label}{group and ', '}{group}: {word} at step {step:,}"
                    means = float(same[measure].mean()), float(runs[measure].mean())
                    if same[measure].count():  # a run that diverged has no loss
                        yield Row(about, *means, tolerance(old, measure, len(runs)))
