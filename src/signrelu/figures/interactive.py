"""Charts that a reader can move, as Vega-Lite specifications."""

from typing import Any

import altair as alt
import pandas as pd

from signrelu.figures.style import Look, Looks

Chart = dict[str, Any]
_SIZE: dict[str, Any] = {"width": "container", "height": 280}
_LEGEND: dict[str, Any] = {"orient": "top", "title": None, "labelFontSize": 13}


def _rows(table: pd.DataFrame) -> alt.InlineData:
    return alt.InlineData(
        table.to_csv(index=False, float_format="%.5g"), alt.DataFormat(type="csv")
    )


def slider(curves: pd.DataFrame, look: Look) -> Chart:
    """`curves` has a curve for each of some evenly spaced values of `a`."""
    values = sorted(curves["a"].unique())
    ends = {"min": values[0], "max": values[-1], "step": round(values[1] - values[0], 6)}
    chosen = alt.param("chosen", value=1, bind=alt.binding_range(name="a ", **ends))
    names = {"value": "f(x)", "derivative": "f'(x)"}
    long = curves.rename(columns=names).melt(["a", "x"], list(names.values()), "curve", "y")
    # The derivative jumps at 0, so each side is a line of its own.
    chart = alt.Chart(_rows(long.assign(side=long["x"] > 0)), **_SIZE).mark_line(clip=True)
    shown = chart.add_params(chosen).transform_filter("abs(datum.a - chosen) < 1e-6")
    colours = alt.Scale(domain=list(names.values()), range=[look.colour, "black"])
    return shown.encode(
        alt.X("x:Q", axis=alt.Axis(tickCount=8)),
        alt.Y("y:Q", title="f(x) and f'(x)", scale=alt.Scale(domain=[-2, 3])),
        alt.Color("curve:N", scale=colours, legend=alt.Legend(**_LEGEND)),
        alt.Detail("side:N"),
    ).to_dict()


def picker(means: pd.DataFrame, looks: Looks, score_name: str) -> Chart:
    """`means` has a row for each label and step, with the mean accuracy and its interval."""
    picked = alt.selection_point("picked", fields=["label"], bind="legend", toggle="true")
    colours = alt.Scale(domain=list(looks), range=[look.colour for look in looks.values()])
    chart = alt.Chart(_rows(means), **_SIZE).mark_line(point=alt.OverlayMarkDef(size=70))
    titles = {"mean": f"{score_name} (%)", "low": "95% interval from", "high": "to"}
    hover = [alt.Tooltip(f"{name}:Q", title=title, format=".2f") for name, title in titles.items()]
    return (
        chart.add_params(picked)
        .encode(
            alt.X("step:Q", title="Training step", scale=alt.Scale(type="log", nice=False)),
            alt.Y("mean:Q", title=titles["mean"], scale=alt.Scale(zero=False)),
            alt.Color("label:N", scale=colours, legend=alt.Legend(**_LEGEND)),
            opacity=alt.when(picked).then(alt.value(1)).otherwise(alt.value(0.1)),
            tooltip=[alt.Tooltip("label:N", title="Activation"), "step:Q", *hover],
        )
        .to_dict()
    )
