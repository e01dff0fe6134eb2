"""The captioned figures that several chapters, and a user's report, have in common."""

import re
from collections.abc import Mapping, Sequence

import pandas as pd

from signrelu.analysis import tables
from signrelu.comparison import Comparison
from signrelu.figures import mechanisms, results
from signrelu.figures.activations import curve_and_derivative
from signrelu.figures.style import looks, plain
from signrelu.publish.html import Exhibit
from signrelu.settings.activations import Activation

BANDS = "Lines are means over seeds, and bands are 95% t intervals."
DIAMONDS = "A diamond is the mean, with its 95% t interval."
DOTS = "Dots are means over seeds, with 95% t intervals."
STRIP = "The grey strip is the margin of no practical difference."


def caption_of(result: Comparison, subject: str, intervals: str = BANDS) -> str:
    """One seed draws no interval, so its caption speaks of none."""
    return f"{subject}: {result.title}." + f" {intervals}" * (len(result.study.seeds) > 1)


def curves(activations: Sequence[Activation], reach: float, name: str, caption: str) -> Exhibit:
    from signrelu.anatomy import activation_curves  # needs torch, which is slow to import

    table = activation_curves(activations, reach)
    named = ", ".join(activation.label for activation in activations)
    alt = f"The value (left) and derivative (right) of {named}, from {-reach:g} to {reach:g}."
    return Exhibit(curve_and_derivative(table, looks(activations)), name, caption, alt, table)


def learning_curves(result: Comparison) -> Exhibit:
    lead = " A lead is paired by seed; the grey strip is the margin of no practical difference."
    has_lead = len(result.activations) > 1
    return Exhibit(
        results.learning_curves(result.curves, looks(result.activations), result.score_name),
        "learning-curves",
        caption_of(result, "Accuracy of the averaged weights") + lead * has_lead,
        "Accuracy against training step" + ", and each one's lead over the first" * has_lead,
        result.curves,
    )


def paired_differences(result: Comparison) -> Exhibit:
    caption = caption_of(result, "Each seed's difference at the last step (dots)", DIAMONDS)
    return Exhibit(
        results.paired_differences(result.scores(), looks(result.activations), result.score_name),
        "paired-differences",
        f"{caption} {STRIP}",
        "A dot for each seed's difference in accuracy from the baseline.",
        result.scores().reset_index(),
    )


def by_category(
    result: Comparison, table: pd.DataFrame, axes: dict[str, str], name: str, caption: str
) -> Exhibit:
    """`axes` maps the columns for x and for y to their labels."""
    (x, xlabel), (y, ylabel) = axes.items()
    return Exhibit(
        results.by_category(table, x, y, looks(result.activations), xlabel, ylabel),
        name,
        caption_of(result, caption, DOTS),
        f"{ylabel} against {xlabel.lower()}, for each activation.",
        table,
    )


def _pooled(groups: Mapping[str, Comparison]) -> tuple[Comparison, pd.DataFrame]:
    """All the groups' runs as one comparison, and their last scores with a column for the group."""
    outcomes = [outcome for result in groups.values() for outcome in result.outcomes]
    parts = [tables.finals(result.records).assign(group=name) for name, result in groups.items()]
    study = next(iter(groups.values())).study
    return Comparison(study, outcomes), pd.concat(parts, ignore_index=True)


def accuracy_by_group(groups: Mapping[str, Comparison], axis: str) -> Exhibit:
    result, finals = _pooled(groups)
    axes = {"group": axis, "test_accuracy": f"{result.score_name} (%)"}
    return by_category(result, finals, axes, "by-group", "Accuracy at the last step")


def _leads(result: Comparison, table: pd.DataFrame, within: str, axis: str) -> Exhibit:
    baseline = result.activations[0].label
    axes = {within: axis, "lead": f"Lead over {plain(baseline)} (points)"}
    leads = results.with_lead(table, baseline, within)
    caption = f"Paired differences within each {within}"
    exhibit = by_category(result, leads, axes, f"lead-by-{within}", caption)
    results.margin_band(exhibit.figure.axes[0])
    return exhibit._replace(caption=f"{exhibit.caption} {STRIP}")


def group_differences(groups: Mapping[str, Comparison], axis: str) -> Exhibit:
    return _leads(*_pooled(groups), "group", axis)


def class_differences(result: Comparison) -> Exhibit:
    return _leads(result, tables.per_class(result.records), "class", "Class")


def probe(result: Comparison, measure: str, axis: str, caption: str) -> Exhibit:
    layers = tables.layers(result.records)[["label", "seed", "step", "layer", measure]]
    return Exhibit(
        mechanisms.by_layer(layers, measure, axis, looks(result.activations)),
        f"{measure}-by-layer",
        caption_of(result, caption),
        f"{axis} against training step, in a panel for each hidden layer.",
        layers,
    )


def dead_units(result: Comparison, group: str = "") -> Exhibit:
    caption = f"Channels whose slope is below 0.01 on all of 256 images{group and ', at '}{group}"
    exhibit = probe(result, "dead", "Dead channels (%)", caption)
    return exhibit._replace(name=exhibit.name + re.sub(r"\W+", "-", group and f" {group}"))
