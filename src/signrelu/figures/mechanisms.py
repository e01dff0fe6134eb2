"""What goes on inside the network, from the probes."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from signrelu.figures.results import banded, name_y_axis, step_axis
from signrelu.figures.style import Looks, legend, lines, palette, panels


def by_layer(layers: pd.DataFrame, measure: str, ylabel: str, looks: Looks) -> Figure:
    """A probe's measure over training, with a panel for each layer."""
    names = layers["layer"].unique()
    rows = -(-len(names) // 4)
    with panels(4, rows, 0.7 + 2.1 * rows, sharey=True) as (figure, grid):
        for axes, name in zip(grid, names, strict=False):
            trained = layers[(layers["layer"] == name) & (layers["step"] > 0)]
            banded(axes, trained, "step", measure, looks)
            step_axis(axes)
            axes.set(title=name, ylabel="")
            axes.tick_params("x", which="both", labelsize="x-small")
        name_y_axis(grid[0], ylabel)
        legend(figure, looks)
    return figure


def histograms(shares: pd.DataFrame, looks: Looks) -> Figure:
    names = shares["layer"].unique()
    rows = -(-len(names) // 4)
    with panels(4, rows, 0.7 + 2.1 * rows, sharey=True) as (figure, grid):
        for axes, name in zip(grid, names, strict=False):
            own = shares[shares["layer"] == name]
            lines(axes, own, "output", "share", looks, errorbar=None, drawstyle="steps-mid")
            axes.set(title=name, xlabel="Output", ylabel="Share of outputs (%)")
        legend(figure, looks)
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


def accuracy_by_zeros(runs: pd.DataFrame, looks: Looks) -> Figure:
    with panels() as (figure, (axes,)):
        sns.scatterplot(
            runs,
            x="zeros",
            y="test_accuracy",
            hue="label",
            style="label",
            palette=palette(looks),
            ax=axes,
        )
        axes.set(xlabel="Outputs that are 0 (%, mean over layers)", ylabel="Test accuracy (%)")
        axes.get_legend().set_title(None)
    return figure
