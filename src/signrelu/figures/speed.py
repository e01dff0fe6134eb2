"""The benchmark's step times."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from signrelu.figures.style import Looks, legend, palette, panels


def step_times(rounds: pd.DataFrame, looks: Looks) -> Figure:
    """Bars are medians, and lines span the rounds."""
    with panels() as (figure, (axes,)):
        sns.barplot(
            rounds, x="milliseconds", y="contender", hue="label", palette=palette(looks),
            saturation=1, estimator="median", errorbar=("pi", 100), err_kws={"linewidth": 1},
            legend=False, ax=axes,
        )  # fmt: skip
        axes.set(xlabel="Time for a training step (ms)", ylabel="")
        legend(figure, looks)
    return figure
