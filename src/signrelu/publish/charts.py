"""The book's interactive charts, and the one script that draws them from any folder."""

import json
from html import escape

import pandas as pd

from signrelu.analysis import contrasts, tables
from signrelu.comparison import Comparison
from signrelu.figures import interactive
from signrelu.figures.style import looks

SCRIPT = "charts.js"
_DRAW = """
for (const place of document.querySelectorAll("[data-chart]")) {
  vegaEmbed(place, JSON.parse(place.dataset.chart), { actions: false, renderer: "svg" });
}
"""


def script() -> str:
    import vl_convert

    # Inside a function, or the bundle's globals clash with the theme's.
    return f"(function () {{{vl_convert.javascript_bundle(_DRAW)}\n}})();"


def _figure(chart: interactive.Chart, name: str, caption: str) -> str:
    return (
        f'<figure id="{name}" class="result chart"><div data-chart="{escape(json.dumps(chart))}">'
        f"This chart is drawn only in the built book.</div><figcaption>{escape(caption)}"
        f'</figcaption></figure><script defer src="{SCRIPT}"></script>'
    )


def slider_for_a(reach: float) -> str:
    from signrelu.anatomy import activation_curves, ready  # needs torch, which is slow to import

    drawn = ready([f"signrelu:a={tenths / 10}" for tenths in range(21)])
    curves = activation_curves(drawn, reach)
    curves["a"] = curves["label"].map({each.label: each.settings["a"] for each in drawn})
    points = curves.groupby("a").cumcount()
    thinned = curves[(points % 10 == 0) | (curves["x"].shift() == 0)]  # keeping both sides of 0
    chart = interactive.slider(thinned, looks(drawn)["SignReLU"])
    return _figure(chart, "slider", "Move the slider to change a.")


def learning_curves(result: Comparison) -> str:
    means = pd.concat(
        contrasts.means(tables.by_seed(rows, "test_accuracy")).assign(step=step)
        for step, rows in result.curves.groupby("step")
    )
    caption = f"{result.title}. Pick activations in the legend, and hover for values."
    chart = interactive.picker(means, looks(result.activations), result.score_name)
    return _figure(chart, "picker", caption)
