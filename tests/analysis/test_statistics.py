import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from signrelu.analysis.contrasts import against_first
from signrelu.analysis.statistics import Effect, effect, holm, verdict


@given(n=st.integers(2, 30), seed=st.integers(0, 10_000))
def test_a_paired_effect_matches_scipy(n, seed):
    one, other = np.random.default_rng(seed).normal(80, 0.4, (2, n))
    found, theirs = effect(one - other), stats.ttest_rel(one, other)
    assert (found.low, found.high) == pytest.approx(theirs.confidence_interval())
    assert found.p == pytest.approx(theirs.pvalue)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_matches_statsmodels_and_does_not_count_a_missing_test(p_values):
    missing, *adjusted = holm([math.nan, *p_values])
    assert adjusted == pytest.approx(multipletests(p_values, method="holm")[1].tolist())
    assert math.isnan(missing)


@pytest.mark.parametrize("n", [3, 10])
def test_the_interval_covers_95_percent(n):
    samples = np.random.default_rng(n).normal(0.3, 0.5, (4000, n))
    covered = [found.low < 0.3 < found.high for found in map(effect, samples)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.012)


def test_identical_arms_are_called_different_in_at_most_5_percent_of_tables():
    tables = np.random.default_rng(0).normal(80, 1, (600, 5, 4))
    verdicts = [set(against_first(pd.DataFrame(scores))["verdict"]) for scores in tables]
    assert 0.01 < np.mean([bool(v & {"supported", "contradicted"}) for v in verdicts]) < 0.065


@pytest.mark.parametrize(
    ("low", "high", "p", "wanted"),
    [
        (0.1, 0.4, 0.001, "no practical difference"),
        (-0.4, 0.4, 0.9, "no practical difference"),
        (0.1, 0.9, 0.04, "supported"),
        (-0.9, -0.1, 0.04, "contradicted"),
        (0.1, 0.9, 0.06, "inconclusive"),
        (-0.6, 0.4, 0.5, "inconclusive"),
    ],
)
def test_the_rule_for_a_verdict(low, high, p, wanted):
    assert verdict(Effect(5, (low + high) / 2, low, high), p, margin=0.5) == wanted


@pytest.mark.parametrize("differences", [[9.0], [9.0, 9.0]])
def test_one_seed_or_two_equal_ones_prove_nothing(differences):
    found = effect(differences)
    assert verdict(found, found.p, margin=0.5) == "inconclusive"
