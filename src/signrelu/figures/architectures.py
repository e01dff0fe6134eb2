"""Figures 1 and 2, drawn from a table of layer shapes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from signrelu.figures.style import AMBER, BROWN, GREY, INK, PINK, ROSE, SKY, panels

# None of the three colours that stand for the paper's activations.
_FILLS = {
    "input": GREY,
    "convolution": SKY,
    "pooling": AMBER,
    "normalisation": ROSE,
    "fully connected": PINK,
    "softmax": BROWN,
}
_SHEET_OFFSET, _GAP, _NARROWEST = 0.9, 9.0, 15.0


def _block(axes: Any, shape: tuple[int, ...], left: float, fill: str) -> float:
    """Draw feature maps as a stack and a vector as a bar. Returns the width taken."""
    if len(shape) == 3:
        sheets, width, height = min(shape[0], 7), float(shape[2]), float(shape[1])
    else:
        sheets, width, height = 1, 3.0, min(30.0, 1.5 * shape[0] ** 0.5)
    depth = (sheets - 1) * _SHEET_OFFSET
    taken = max(width + depth, _NARROWEST)
    tint = 0.45 + 0.55 * np.array(to_rgba(fill))
    for behind in np.linspace(depth, 0, sheets):
        corner = left + (taken - width - depth) / 2 + behind, behind - (height + depth) / 2
        axes.add_patch(
            Rectangle(corner, width, height, facecolor=tint, edgecolor=INK, linewidth=0.6)
        )
    return taken


def diagram(stages: pd.DataFrame, names: str = "name") -> Figure:
    """`names` is the column that titles each stage."""
    with panels(height=min(2.7, 19 / len(stages))) as (figure, (axes,)):
        left, small = 0.0, "small" if len(stages) < 8 else "x-small"
        for name, kind, shape in zip(stages[names], stages["kind"], stages["shape"], strict=True):
            if left:
                arrow = {"arrowstyle": "->", "color": INK, "shrinkA": 1, "shrinkB": 1}
                axes.annotate("", (left, 0), (left - _GAP, 0), arrowprops=arrow)
            width = _block(axes, shape, left, _FILLS[kind])
            size = "\N{MULTIPLICATION SIGN}".join(map(str, (*shape[1:], shape[0])))
            axes.text(left + width / 2, 18, name, ha="center", va="bottom", fontsize="medium")
            axes.text(left + width / 2, -18, size, ha="center", va="top", fontsize=small)
            left += width + _GAP
        axes.set(xlim=(-2, left - _GAP + 2), ylim=(-25, 25), aspect="equal")
        axes.axis("off")
    return figure
