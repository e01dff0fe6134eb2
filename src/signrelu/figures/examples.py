"""Figures for the worked examples."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from signrelu.figures.style import AMBER, INK, PINK, Look, Looks, legend, lines, panels, plain

_RULES = {"Perceptron": Look(PINK), "ADALINE": Look(AMBER, "--")}


def learning_rules(cloud: pd.DataFrame, history: pd.DataFrame) -> Figure:
    with panels(2) as (figure, (plane, progress)):
        sns.scatterplot(cloud, x="x1", y="x2", style="kind", color=INK, legend=False, ax=plane)
        plane.autoscale(False)
        x2 = np.array(plane.get_ylim())
        for rule, last in history.groupby("rule").last().iterrows():
            look = _RULES[str(rule)]
            x1 = -(last["w2"] * x2 + last["b"]) / last["w1"]
            plane.plot(x1, x2, color=look.colour, linestyle=look.line)
        plane.set(xlabel="First input", ylabel="Second input")
        lines(progress, history.rename(columns={"rule": "label"}), "epoch", "mistakes", _RULES)
        progress.set(xlabel="Epoch", ylabel="Points classed wrongly")
        legend(figure, _RULES)
    return figure


def boundaries(surfaces: pd.DataFrame, looks: Looks) -> Figure:
    """Each line is the boundary that one threshold on the output would draw."""
    with panels(len(looks), height=2.8, sharey=True) as (figure, row):
        for axes, (label, look) in zip(row, looks.items(), strict=True):
            grid = surfaces[surfaces["label"] == label].pivot(
                index="x2", columns="x1", values="output"
            )
            style = {"colors": look.colour, "linewidths": 1, "linestyles": "solid"}
            axes.contour(grid.columns, grid.index, grid, 12, **style)
            axes.set(title=plain(label), xlabel="First input", aspect="equal")
        row[0].set(ylabel="Second input")
    return figure
