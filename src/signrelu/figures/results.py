"""What the runs achieved: learning curves, and differences seed by seed."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from signrelu.analysis.statistics import effect
from signrelu.figures.style import INK, Looks, legend, lines, palette, panels, plain
from signrelu.settings.protocols import POINTS_MARGIN


def _interval(values: "pd.Series[float]") -> tuple[float, float]:
    found = effect(values)
    return found.low, found.high


def banded(axes: Any, table: pd.DataFrame, x: str, y: str, looks: Looks) -> None:
    """The mean over seeds, within its 95% t interval."""
    rows = table.dropna(subset=y)
    lines(
        axes,
        rows,
        x,
        y,
        looks,
        errorbar=_interval,
        marker="o",
        markersize=3.5,
        markeredgewidth=0,
        err_kws={"linewidth": 0},
    )


def step_axis(axes: Any) -> None:
    axes.set(xscale="log", xlabel="Training step")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.tick_params("x", which="both", length=0, pad=6)
    low, high = axes.get_xlim()
    axes.xaxis.set_minor_formatter(
        NullFormatter() if high > 8 * low else StrMethodFormatter("{x:,.0f}")
    )


def name_y_axis(axes: Any, name: str) -> None:
    axes.set(ylabel=name)
    if name.endswith("(%)"):  # with few seeds, an interval can run past what is possible
        low, high = axes.get_ylim()
        room = 0.03 * (min(high, 100) - max(low, 0))
        axes.set_ylim(max(low, -room), min(high, 100 + room))


def margin_band(axes: Any, vertical: bool = False) -> None:
    band, rule = (axes.axvspan, axes.axvline) if vertical else (axes.axhspan, axes.axhline)
    band(-POINTS_MARGIN, POINTS_MARGIN, color=INK, alpha=0.08, linewidth=0)
    rule(0, color=INK, linewidth=0.8)


def over_steps(curves: pd.DataFrame, measures: dict[str, str], looks: Looks) -> Figure:
    """A panel for each measure; `measures` maps a column to its axis label."""
    with panels(len(measures)) as (figure, row):
        for axes, (measure, name) in zip(row, measures.items(), strict=True):
            banded(axes, curves, "step", measure, looks)
            step_axis(axes)
            name_y_axis(axes, name)
        legend(figure, looks)
    return figure


def learning_curves(curves: pd.DataFrame, looks: Looks, score_name: str) -> Figure:
    """Accuracy, beside each activation's paired lead over the first."""
    baseline, measures = next(iter(looks)), {"test_accuracy": f"{score_name} (%)"}
    if len(looks) == 1:
        return over_steps(curves, measures, looks)
    measures["lead"] = f"Lead over {plain(baseline)} (points)"
    figure = over_steps(with_lead(curves, baseline, "step"), measures, looks)
    margin_band(figure.axes[1])
    return figure


def with_lead(table: pd.DataFrame, baseline: str, within: str) -> pd.DataFrame:
    """Add each row's accuracy less the baseline's for the same seed and `within`."""
    is_baseline = table["label"] == baseline
    base = (
        table["test_accuracy"]
        .where(is_baseline)
        .groupby([table["seed"], table[within]])
        .transform("max")
    )
    return table.assign(lead=(table["test_accuracy"] - base).mask(is_baseline))


def seed_by_seed(scores: pd.DataFrame, looks: Looks, xlabel: str, margin: bool = True) -> Figure:
    """For each column of `scores`: a dot for each seed, over the mean and its interval."""
    labels = list(scores.columns)
    with panels(height=0.9 + 0.42 * len(labels)) as (figure, (axes,)):
        for at, label in enumerate(labels):
            values = scores[label]
            spread = np.linspace(-0.3, -0.05, len(values))
            sns.scatterplot(
                x=values.to_numpy(),
                y=at + spread,
                color=looks[label].colour,
                s=22,
                linewidth=0,
                alpha=0.75,
                ax=axes,
            )
            if len(scores) > 1:
                found = effect(values.dropna())
                axes.errorbar(
                    found.mean,
                    at + 0.15,
                    xerr=found.high - found.mean,
                    color=INK,
                    marker="D",
                    markersize=4,
                    linewidth=1.2,
                )
        if margin:
            margin_band(axes, vertical=True)
        axes.set_yticks(range(len(labels)), [plain(label) for label in labels])
        axes.set(xlabel=xlabel, ylim=(len(labels) - 0.5, -0.6))
        axes.grid(False, axis="y")
    return figure


def paired_differences(scores: pd.DataFrame, looks: Looks, score_name: str) -> Figure:
    baseline, *others = scores.columns
    leads = scores[others].sub(scores[baseline], axis=0)
    return seed_by_seed(leads, looks, f"{score_name} less {plain(baseline)}'s (points)")


def by_category(
    table: pd.DataFrame, x: str, y: str, looks: Looks, xlabel: str, ylabel: str
) -> Figure:
    """Means and intervals, side by side within each category of `x`."""
    rows = table.dropna(subset=y)
    shown = {label: look for label, look in looks.items() if label in set(rows["label"])} or looks
    with panels() as (figure, (axes,)):
        sns.pointplot(
            rows, x=x, y=y, hue="label", palette=palette(shown),
            errorbar=_interval, dodge=0.35 if len(shown) > 1 else False, linestyle="none",
            markers=[look.marker for look in shown.values()], hue_order=list(shown),
            markersize=4, err_kws={"linewidth": 1.3}, legend=False, ax=axes,
        )  # fmt: skip
        ticks = [plain(tick.get_text()) for tick in axes.get_xticklabels()]
        axes.set_xticks(range(len(ticks)), ticks, rotation=30 if len(ticks) > 6 else 0)
        axes.set(xlabel=xlabel, ylabel=ylabel)
        legend(figure, shown, as_markers=True)
    return figure
