"""Tables of paired contrasts, each with its interval and verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from signrelu.analysis.statistics import Effect, effect, holm, verdict
from signrelu.settings.protocols import POINTS_MARGIN, RATIO_MARGIN

NOT_REACHED = "not reached"
COLUMNS = "subject rival where is_ratio more less n effect low high p adjusted_p verdict"
Words = tuple[str, str]  # what the subject does if the claim holds, and if its opposite does
ACCURACY = ("is more accurate than", "is less accurate than")


@dataclass(frozen=True)
class Contrast:
    """A claim about `subject` and `rival` that holds if `larger` exceeds `smaller`, seed by seed.

    A NaN is a target that the run never reached. Dropping it would favour the slow arm,
    so the contrast gets no estimate.
    """

    subject: str
    rival: str
    larger: "pd.Series[float]"
    smaller: "pd.Series[float]"
    where: str = ""
    is_ratio: bool = False
    words: Words = ACCURACY

    def effect(self) -> Effect:
        if self.is_ratio:
            return effect(np.log(self.larger / self.smaller))
        return effect(self.larger - self.smaller)


def judge(contrasts: Sequence[Contrast]) -> pd.DataFrame:
    """A row for each, with Holm's correction over the table."""
    effects = [contrast.effect() for contrast in contrasts]
    rows = []
    for contrast, found, p in zip(contrasts, effects, holm([e.p for e in effects]), strict=True):
        margin = math.log(RATIO_MARGIN) if contrast.is_ratio else POINTS_MARGIN
        sizes = [
            math.exp(x) if contrast.is_ratio else x for x in (found.mean, found.low, found.high)
        ]
        outcome = NOT_REACHED if math.isnan(found.mean) else verdict(found, p, margin)
        about = contrast.subject, contrast.rival, contrast.where, contrast.is_ratio
        rows.append([*about, *contrast.words, found.n, *sizes, found.p, p, outcome])
    return pd.DataFrame(rows, columns=COLUMNS.split())


def gain(scores: pd.DataFrame, subject: str, rival: str, where: str = "") -> Contrast:
    """`subject` scores higher than `rival`, on the seeds that both have."""
    pairs = scores[[subject, rival]].dropna()
    return Contrast(subject, rival, pairs[subject], pairs[rival], where)


def saving(
    costs: pd.DataFrame, subject: str, rival: str, where: str, words: Words, is_ratio: bool = True
) -> Contrast:
    """`subject` costs less than `rival`. The effect is the rival's cost over (or less) its own."""
    return Contrast(subject, rival, costs[rival], costs[subject], where, is_ratio, words)


def against_first(scores: pd.DataFrame) -> pd.DataFrame:
    """Each column against the first."""
    return judge([gain(scores, label, scores.columns[0]) for label in scores.columns[1:]])


def means(scores: pd.DataFrame) -> pd.DataFrame:
    """Each column's mean over seeds, with its interval."""
    found = {label: effect(scores[label].dropna()) for label in scores}
    rows = [(label, e.n, e.mean, e.low, e.high) for label, e in found.items()]
    return pd.DataFrame(rows, columns=["label", "n", "mean", "low", "high"])
