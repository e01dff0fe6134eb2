"""One self-contained page about a comparison."""

from html import escape
from pathlib import Path

import pandas as pd

from signrelu.analysis import contrasts, tables, wording
from signrelu.comparison import Comparison
from signrelu.paths import write_whole
from signrelu.publish import exhibits, html
from signrelu.record import Record, evaluated_steps
from signrelu.runs.store import Store

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: white;
       max-width: 52rem; margin: 2rem auto; padding: 0 1rem; }
figure { margin: 1.5rem 0; } figcaption, .note { color: #555; font-size: 0.9em; }
.result { overflow-x: auto; } table { border-collapse: collapse; margin: 1rem 0; }
th, td { padding: 0.3rem 0.8rem; border-bottom: 1px solid #ddd; text-align: left; }
"""


def write_report(result: Comparison, path: Path) -> None:
    title = escape(" vs ".join(activation.label for activation in result.activations))
    shapes = "Each activation and its derivative, before any training."
    parts = [
        f"<h1>{title}</h1>",
        html.paragraph(f"{result.title}."),
        *(html.table(table) for table in result.tables()),
        *(html.paragraph(line, "note") for line in result.notes()),
        "<h2>Curve and derivative</h2>",
        html.figure(exhibits.curves(result.activations, 5, "curves", shapes)),
    ]
    if result.records:
        parts += [
            "<h2>Learning curves</h2>",
            html.figure(exhibits.learning_curves(result)),
            "<h2>Dead units</h2>",
            html.figure(exhibits.dead_units(result)),
            "<h2>Among the published runs</h2>",
            _ranking(result),
        ]
    head = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>{STYLE}</style>"
    )
    write_whole(path, "\n".join([head, *parts, "</html>"]).encode())


def _ranking(result: Comparison) -> str:
    """At the latest step that both these runs and the published ones of their recipe evaluated."""
    ours, store = result.records[0].spec, Store.published()
    alike = [
        spec
        for spec in store.specs()
        if (spec.recipe, spec.data.checksum) == (ours.recipe, ours.data.checksum)
    ]
    for step in reversed(evaluated_steps(result.study.steps)):
        if published := [found for spec in alike if (found := store.find(spec, step))]:
            here = [at for record in result.records if (at := record.at(step))]
            parts = [_means(here, "this comparison"), _means(published, "published")]
            ranked = pd.concat(parts, ignore_index=True).sort_values("mean", ascending=False)
            caption = f"At step {step:,}, with the same recipe and data; not paired."
            table = wording.mean_table(ranked, result.score_name)
            return html.table(table.assign(Runs=ranked["runs"]), caption)
    return html.paragraph("No published run has this recipe and data at a step evaluated here.")


def _means(records: list[Record], source: str) -> pd.DataFrame:
    return contrasts.means(tables.scores(records)).assign(runs=source)
