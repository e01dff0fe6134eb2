"""Paired effects with 95% t intervals, Holm's correction, and the rule that gives a verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit  # scipy.stats has the same, and takes a second to import

ALPHA = 0.05
NO_DIFFERENCE, SUPPORTED = "no practical difference", "supported"
CONTRADICTED, INCONCLUSIVE = "contradicted", "inconclusive"


@dataclass(frozen=True)
class Effect:
    """A mean over seeds, tested against 0. With one seed there is no interval and no p (NaN)."""

    n: int
    mean: float
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan


def effect(values: ArrayLike) -> Effect:
    sample = np.asarray(values, float)
    n, mean = len(sample), float(sample.mean()) if len(sample) else math.nan
    if n < 2:
        return Effect(n, mean)
    error = float(sample.std(ddof=1)) / math.sqrt(n)
    if error < 1e-12:
        # Equal differences come from a coarse measure, not from certainty: use the sign test.
        return Effect(n, mean, mean, mean, 1.0 if abs(mean) < 1e-12 else 2.0 ** (1 - n))
    reach = float(stdtrit(n - 1, 1 - ALPHA / 2)) * error
    return Effect(n, mean, mean - reach, mean + reach, 2 * float(stdtr(n - 1, -abs(mean) / error)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted p values. A missing one stays missing, and is not counted as a test."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), math.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return [float(value) for value in adjusted]


def verdict(found: Effect, adjusted_p: float, margin: float) -> str:
    """On the claim that the effect is above 0."""
    if -margin < found.low and found.high < margin:
        return NO_DIFFERENCE
    if adjusted_p < ALPHA:
        return SUPPORTED if found.mean > 0 else CONTRADICTED
    return INCONCLUSIVE
