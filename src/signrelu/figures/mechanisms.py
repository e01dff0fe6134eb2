"""What goes on inside the network, from the probes."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from signrelu.figures.results import banded, name_y_axis, step_axis
from signrelu.figures.style import Looks, legend, lines, palette, panels


@contextmanager
def _layer_panels(
    table: pd.DataFrame, looks: Looks
) -> Iterator[tuple[Figure, list[tuple[Any, pd.DataFrame]]]]:
    """A titled panel for each layer, with that layer's rows."""
    layers = table.groupby("layer", sort=False)
    rows = math.ceil(len(layers) / 4)
    with panels(4, rows, 0.7 + 2.1 * rows, sharey=True) as (figure, grid):
        for axes, (name, _) in zip(grid, layers, strict=False):
            axes.set(title=name)
        yield figure, [(axes, own) for axes, (_, own) in zip(grid, layers, strict=False)]
        legend(figure, looks)


def by_layer(layers: pd.DataFrame, measure: str, ylabel: str, looks: Looks) -> Figure:
    """A probe's measure over training."""
    with _layer_panels(layers, looks) as (figure, each):
        for axes, own in each:
            banded(axes, own[own["step"] > 0], "step", measure, looks)
            step_axis(axes)
            axes.set(ylabel="")
            axes.tick_params("x", which="both", labelsize="x-small")
        name_y_axis(figure.axes[0], ylabel)
    return figure


def histograms(shares: pd.DataFrame, looks: Looks) -> Figure:
    with _layer_panels(shares, looks) as (figure, each):
        for axes, own in each:
            lines(axes, own, "output", "share", looks, errorbar=None, drawstyle="steps-mid")
            axes.set(xlabel="Output", ylabel="Share of outputs (%)")
    return figure


def gradient_by_depth(layers: pd.DataFrame, looks: Looks) -> Figure:
    """At the first and the last probe; a thin line for each seed."""
    steps = sorted({layers["step"].min(), layers["step"].max()})
    with panels(len(steps), sharey=True) as (figure, row):
        for axes, step in zip(row, steps, strict=True):
            own = layers[layers["step"] == step]
            lines(axes, own, "depth", "gradient", looks, units="seed", estimator=None, linewidth=1)
            axes.set(yscale="log", title=f"Step {step:,}")
            axes.set(xlabel="Layer", ylabel="Gradient norm")
        legend(figure, looks)
    return figure


def accuracy_by_zeros(runs: pd.DataFrame, looks: Looks, score_name: str) -> Figure:
    with panels() as (figure, (axes,)):
        sns.scatterplot(
            runs,
            x="zeros",
            y="test_accuracy",
            hue="label",
            style="label",
            palette=palette(looks),
            markers={label: look.marker for label, look in looks.items()},
            s=70,
            legend=False,
            ax=axes,
        )
        axes.set(xlabel="Outputs that are 0 (%, mean over layers)", ylabel=f"{score_name} (%)")
        legend(figure, looks, as_markers=True)
    return figure
