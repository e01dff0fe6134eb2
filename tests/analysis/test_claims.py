"""Each claim on made-up records, where the right answer is known."""

import math

import pytest

from signrelu.analysis import claims, tables, wording
from signrelu.record import LayerProbe
from support import made_up

JITTER = [-0.02, 0.0, 0.02, 0.01, -0.01]


def arms(make, rival, subject, names=("relu", "signrelu")):
    """`make(name, seed, level)` for each arm, with a little noise in the subject's level."""
    return [
        make(name, seed, level)
        for seed, jitter in enumerate(JITTER)
        for name, level in zip(names, (rival, subject * (1 + jitter)), strict=True)
    ]


def probe(name="conv1", **fields):
    usual = dict.fromkeys(["mean", "zeros", "saturated", "gradient", "weight_gradient"], 1.0)
    return LayerProbe(name=name, channels=100, histogram=[], **{"dead": "0"} | usual | fields)


def scoring(name, seed, level):
    return made_up(name, seed, {100: 50 + level})


def reaching(name, seed, level):
    """At 75% on step `level`, and never at 80%."""
    return made_up(name, seed, {100: 10, round(level): 75, 10_000: 79})


def fitting(name, seed, level):
    return made_up(
        name, seed, {10_000: 50}, accuracies=[75 * (t + 0.5) / level for t in range(100)]
    )


def dead(name, seed, level):
    return made_up(name, seed, {100: 50}, layers=[probe(dead=f"{2 ** round(level) - 1:x}")])


def shifted(name, seed, level):
    return made_up(name, seed, {100: 50}, layers=[probe(mean=level if name == "relu" else -level)])


def fading(name, seed, level):
    layers = [probe("first", gradient=1 / level), probe("last")]
    return made_up(name, seed, {100: 50}, initial_layers=layers)


def saturating(name, seed, level):
    return made_up(name, seed, {100: 70}, layers=[probe(saturated=level)])


def fragile(name, seed, level):
    return made_up(name, seed, {100: 50}, faults={"none:0": 80, "inputs:0.2": 80 - level})


@pytest.mark.parametrize(
    ("claim", "make", "worse", "better", "size"),
    [
        (claims.accuracy, scoring, 2, 4, 2),
        (lambda runs: claims.accuracy_in_each({"Adam": runs}), scoring, 2, 4, 2),
        (claims.sparsity, scoring, 4, 2, 2),
        (claims.convergence, reaching, 3000, 1500, 2),
        (lambda runs: claims.dying({"lr": runs}), dead, 80, 50, 30),
        (claims.mean_shift, shifted, 0.6, 0.2, 3),
        (claims.gradient_reach, fading, 1000, 10, 100),
        (lambda runs: claims.gentleness({"1": runs}, "1"), saturating, 30, 10, 20),
        (claims.fault_tolerance, fragile, 9, 4, 5),
        (claims.six_times_faster, fitting, 90, 5, 3),
    ],
)
def test_the_verdict_and_its_words_follow_the_data(claim, make, worse, better, size):
    holds = next(claim(arms(make, worse, better)).itertuples())
    fails = next(claim(arms(make, better, worse)).itertuples())
    assert (holds.verdict, fails.verdict) == ("supported", "contradicted")
    assert holds.effect == pytest.approx(size, rel=0.02)
    assert holds.more in wording.finding(holds)
    assert fails.less in wording.finding(fails)


def test_three_times_faster_contradicts_six_times():
    judged = claims.six_times_faster(arms(fitting, 60, 20))
    assert judged["verdict"].tolist() == ["contradicted", "supported"]


def test_a_saving_in_steps_can_be_lost_in_seconds():
    judged = claims.convergence(arms(reaching, 3000, 1500), {"ReLU": 0.01, "SignReLU": 0.04})
    assert (judged["verdict"][0], round(judged["effect"][0], 2)) == ("contradicted", 0.5)


def test_one_run_that_misses_a_target_is_not_dropped():
    runs = [*arms(reaching, 3000, 1500)[:-1], made_up("signrelu", 4, {100: 10, 10_000: 20})]
    assert set(claims.convergence(runs)["verdict"]) == {"not reached"}


def test_crossings_are_interpolated_in_log_steps():
    assert tables.first_crossing([100, 10_000, 20_000], [40, 80, 50], 60) == pytest.approx(1000)
    assert math.isnan(tables.first_crossing([100], [40], 60))


def test_each_activation_is_compared_at_its_own_best_rate():
    groups = {"low": arms(scoring, 1, 6), "high": arms(scoring, 9, 2)}
    assert claims.at_best_rates(groups)["effect"].tolist() == pytest.approx([-3, 5, -7])


def test_channels_that_come_back_are_counted():
    run = made_up("relu", 0, {100: 50}, initial_layers=[probe(dead="7")], layers=[probe(dead="9")])
    twice = [run, run.model_copy(update={"spec": run.spec.model_copy(update={"seed": 1})})]
    fates = {"lr": tables.channel_fates(twice)}
    assert wording.fate_table(fates).iloc[0].tolist() == ["lr", "ReLU", 2, 200, 6, 2, 4, 4]
    assert "4 of the 8 ReLU channels" in wording.revivals(fates["lr"], "lr", "ReLU")
    assert claims.dying({"lr": twice})["effect"].tolist() == [-50]


def test_a_run_that_diverged_has_no_channels_to_count():
    run = made_up("relu", 0, {100: 10}, initial_layers=[probe(dead="7")], diverged_at=1)
    fates = {"lr": tables.channel_fates([run])}
    assert wording.fate_table(fates).empty
    assert "every ReLU run diverged" in wording.revivals(fates["lr"], "lr", "ReLU")


def test_runs_are_identical_only_if_their_whole_curves_are():
    curves = [("relu", 0, 20), ("signrelu:a=0", 0, 20), ("relu", 1, 20), ("signrelu:a=0", 1, 21)]
    runs = [made_up(name, seed, {100: early, 250: 50}) for name, seed, early in curves]
    assert claims.identical_runs(runs, "relu", "signrelu:a=0") == (1, 2)


def test_a_gap_from_an_outside_figure_is_worded_by_its_size():
    assert "-0.40 points is within" in wording.beside(85.6, 86)
    assert "+1.20 points is more than" in wording.beside(87.2, 86)
