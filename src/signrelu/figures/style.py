"""The one style, and the one colour and line of each activation."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from signrelu.settings.activations import BUILTINS, Activation

WIDTH = 7.5  # inches
INK = "#333333"
BLUE, AMBER, GREEN, VERMILION, PINK, BROWN, ROSE, GREY, _, SKY = sns.color_palette(
    "colorblind"
).as_hex()
INDIGO = "#332288"  # on a thin line, amber is too near SignReLU's vermilion
_COLOURS = (BLUE, VERMILION, GREEN, PINK, INDIGO, SKY, GREY, BROWN)
_LINES: tuple[Any, ...] = (
    "-",
    (0, (4, 1.5)),
    (0, (1, 1.2)),
    (0, (5, 1.2, 1, 1.2)),
    (0, (8, 2)),
    (0, (2, 3)),
    (0, (6, 1, 1, 1, 1, 1)),
    (0, (1, 3)),
)
_RC = {
    **sns.axes_style("whitegrid", {"grid.color": "#e6e6e6", "font.sans-serif": ["DejaVu Sans"]}),
    **sns.plotting_context("paper", font_scale=1.15),
    "lines.linewidth": 1.8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "savefig.facecolor": "white",  # a transparent figure loses its grid on a dark page
    "svg.hashsalt": "signrelu",
}


@dataclass(frozen=True)
class Look:
    colour: str
    line: Any = "-"

    @property
    def marker(self) -> str:
        """What stands for the line in a plot of points."""
        return "osD^vPX*"[_LINES.index(self.line)]


Looks = dict[str, Look]  # by label


def looks(activations: Iterable[Activation]) -> Looks:
    """A built-in keeps its colour everywhere; its variants differ in line. A user's is black."""
    found, variant_lines = {}, dict[str, Iterator[Any]]()
    own_lines = cycle(_LINES)
    for activation in activations:
        if activation.builtin:
            lap, at = divmod(list(BUILTINS).index(activation.name), len(_COLOURS))
            others = variant_lines.setdefault(
                activation.name, cycle(_LINES[lap + 1 :] + _LINES[:lap])
            )
            line = _LINES[lap] if activation.text == activation.name else next(others)
            found[activation.label] = Look(_COLOURS[at], line)
        else:
            found[activation.label] = Look("black", next(own_lines))
    return found


def palette(by_label: Looks) -> dict[str, str]:
    return {label: look.colour for label, look in by_label.items()}


def plain(text: str) -> str:
    """A user's text, kept from being read as mathematics."""
    return text.replace("$", r"\$")


@contextmanager
def panels(
    columns: int = 1, rows: int = 1, height: float = 3.2, **sharing: Any
) -> Iterator[tuple[Figure, Sequence[Any]]]:
    with mpl.rc_context(_RC):
        figure = Figure(figsize=(WIDTH, height), layout="constrained")
        yield figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def lines(axes: Any, table: pd.DataFrame, x: str, y: str, by_label: Looks, **options: Any) -> None:
    for label, rows in table.groupby("label", sort=False):
        look = by_label[str(label)]
        sns.lineplot(rows, x=x, y=y, color=look.colour, linestyle=look.line, ax=axes, **options)


def legend(figure: Figure, by_label: Looks, as_markers: bool = False) -> None:
    handles = [
        Line2D([], [], color=look.colour, linestyle="", marker=look.marker)
        if as_markers
        else Line2D([], [], color=look.colour, linestyle=look.line)
        for look in by_label.values()
    ]
    columns = max(1, min(len(handles), 72 // (max(map(len, by_label)) + 6)))
    labels = [f" {plain(label)}" for label in by_label]  # a leading underscore would hide it
    figure.legend(handles, labels, loc="outside upper center", ncols=columns, handletextpad=0.3)


def rendered(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    with mpl.rc_context(_RC):
        figure.savefig(
            buffer, format=kind, dpi=130, metadata={"Date": None} if kind == "svg" else {}
        )
    return buffer.getvalue()
