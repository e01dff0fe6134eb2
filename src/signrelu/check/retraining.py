"""Levels 2 and 3: training again, whatever is stored, beside the published runs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from scipy.special import stdtrit

from signrelu import studies
from signrelu.check.result import Row
from signrelu.comparison import Comparison
from signrelu.errors import SignReLUError
from signrelu.runs.store import runs_kept_apart
from signrelu.settings.notebooks import PUBLISHED_PART
from signrelu.settings.study import Study

START = {"seeds": 1, "steps": 500}
CONFIDENCE = 0.99
MEASURES = {"train_loss": "loss", "test_accuracy": "accuracy"}


def _at(result: Comparison, step: int) -> pd.DataFrame:
    return result.curves[result.curves["step"] == step]


def _reach(gap_variance: float, freedom: int, runs: int) -> float:
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2) * (gap_variance / runs) ** 0.5)


def tolerance(published: pd.DataFrame, gaps: pd.DataFrame, measure: str, runs: int) -> float:
    """How far a mean of `runs` could stray with new seeds, or with the rounding behind `gaps`."""
    strays = published[measure] - published.groupby("label")[measure].transform("mean")
    freedom = strays.count() - published["label"].nunique()
    reaches = [_reach(2 * (strays**2).sum() / freedom, freedom, runs)]
    if pairs := gaps[measure].count():
        reaches.append(_reach((gaps[measure] ** 2).mean(), pairs, runs))
    return max(reaches)


def precision_gaps(precisions: Mapping[str, Comparison], study: Study, step: int) -> pd.DataFrame:
    """Each run in bfloat16 less its twin in float32. They speak only for their own recipe."""
    exact, rounded = (
        _at(result, step).set_index(["label", "seed"])[list(MEASURES)]
        for result in (precisions["float32"], precisions["bfloat16"])
    )
    measured = precisions["float32"].study
    is_alike = (study.recipe, study.dataset) == (measured.recipe, measured.dataset)
    return rounded - exact if is_alike else exact[:0]


def retrained_rows(name: str, changes: Mapping[str, Any], steps: Sequence[int]) -> Iterator[Row]:
    """At each of `steps`, or with none, at the last."""
    part = PUBLISHED_PART.get(name, {})
    with runs_kept_apart():
        if not studies.is_finished(name, part):
            raise SignReLUError(f"The {name} study is not published, so nothing can be checked.")
        published = studies.run_study(name, part)
        precisions = studies.run_study("precision", {})
        retrained = studies.run_study(name, {**part, **changes, "fresh": True})
    for group, result in retrained.items():
        for step in steps or [result.study.steps]:
            old, new = _at(published[group], step), _at(result, step)
            gaps = precision_gaps(precisions, result.study, step)
            for label, runs in new.groupby("label", sort=False):
                same = old[(old["label"] == label) & old["seed"].isin(runs["seed"])]
                for measure, word in MEASURES.items():
                    about = f"{label}{group and ', '}{group}: {word} at step {step:,}"
                    means = float(same[measure].mean()), float(runs[measure].mean())
                    if same[measure].count():  # a run that diverged has no loss
                        yield Row(about, *means, tolerance(old, gaps, measure, len(runs)))
