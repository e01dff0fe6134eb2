"""Activations and their derivatives: Figures 3 to 5, and the gallery."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from signrelu.figures.style import INK, Looks, legend, lines, panels, plain

JUMP = 0.04  # a step this large between neighbouring points is a discontinuity


def _with_pieces(curves: pd.DataFrame, y: str) -> pd.DataFrame:
    """Number the continuous pieces, so that no line is drawn across a jump."""
    change = curves.groupby("label")[y].diff().abs()
    beside = np.maximum(change.shift(1).fillna(0), change.shift(-1).fillna(0))
    return curves.assign(piece=((change > JUMP) & (change > 4 * beside)).cumsum())


def curve_and_derivative(curves: pd.DataFrame, looks: Looks) -> Figure:
    with panels(2) as (figure, both):
        for axes, y, name in zip(both, ("value", "derivative"), ("f(x)", "f'(x)"), strict=True):
            for rule in (axes.axhline, axes.axvline):
                rule(0, color=INK, linewidth=0.5)
            lines(axes, _with_pieces(curves, y), "x", y, looks, units="piece", estimator=None)
            axes.set(xlabel="x", ylabel=name, title=y.capitalize())
        legend(figure, looks)
    return figure


def gallery(curves: pd.DataFrame, looks: Looks, columns: int = 4) -> Figure:
    """A panel for each: the value in its colour, and the derivative in thin black."""
    rows = -(-len(looks) // columns)
    with panels(columns, rows, 1.75 * rows, sharey=True) as (figure, grid):
        for axes, label in zip(grid, looks, strict=False):
            own = curves[curves["label"] == label]
            for y, colour, width in (
                ("value", looks[label].colour, 2),
                ("derivative", "black", 0.8),
            ):
                for _, piece in _with_pieces(own, y).groupby("piece"):
                    axes.plot(piece["x"], piece[y], color=colour, linewidth=width)
            axes.set(ylim=(-2, 3))
            axes.set_title(plain(label).replace(" (", "\n("), fontsize="small")
        for axes in grid[len(looks) :]:
            axes.remove()
        figure.supxlabel("x", fontsize="medium")
        figure.supylabel("f(x) in colour, f'(x) in black", fontsize="medium")
    return figure
