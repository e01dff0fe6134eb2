"""The book's first page, quoted from the executed chapters so that it cannot disagree with them."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd
from nbformat import NotebookNode

from signrelu.publish import html
from signrelu.settings.notebooks import NOTEBOOKS

CLAIMS = {  # by the chapter that tests it
    "accuracy": "1. SignReLU is more accurate",
    "full_length": "1. It still is, at full length",
    "convergence": "2. SignReLU converges faster",
    "parameter": "3. With a = 0 it is ReLU",
    "dead_units": "4. ReLU's neurons die for good",
    "mean_shift": "5. SignReLU corrects the mean shift",
    "sparsity": "6. Too much sparsity hurts",
    "depth": "7. ReLU keeps gradients from vanishing",
    "saturation": "8. Softsign is gentler than tanh",
    "faults": "9. SignReLU tolerates faults better",
    "tanh": "10. ReLU trains six times faster than tanh",
}
_COLUMNS = ["Verdict", "Comparison", "Pairs (n)", "Effect", "95% interval", "Other comparisons"]
Chapters = Mapping[str, NotebookNode]


def _first(chapter: NotebookNode, role: str) -> Any:
    outputs = (output for cell in chapter.cells for output in cell.get("outputs", []))
    return next((o for o in outputs if role in o.get("metadata", {}).get("signrelu", {})), None)


def answer(chapters: Chapters) -> str:
    quoted = [_first(chapters["accuracy"], role) for role in ("answer", "provisional", "figure")]
    return "\n".join(output.data["text/html"] for output in quoted if output)


def claims_table(chapters: Chapters) -> str:
    rows = []
    for name, claim in CLAIMS.items():
        if name in chapters:
            shown = _first(chapters[name], "verdicts")
            facts = shown.metadata.signrelu.verdicts if shown else {"Verdict": "not tested"}
            cells = {column: escape(facts.get(column, "")) for column in _COLUMNS}
            if shown and _first(chapters[name], "provisional"):
                cells["Verdict"] += " (provisional)"
            rows.append({"Claim": f'<a href="{name}.html">{claim}</a>', **cells})
    table = pd.DataFrame(rows).to_html(
        index=False, border=0, classes="table", justify="left", escape=False
    )
    return f'<div class="result claims">{table}</div>{_still_to_run(chapters)}'


def _still_to_run(chapters: Chapters) -> str:
    claims = [claim for name, claim in CLAIMS.items() if name not in chapters]
    studies = dict.fromkeys(n.study for name, n in NOTEBOOKS.items() if name not in chapters)
    untested = f"Not tested yet: {'; '.join(claims)}. " if claims else ""
    told = (
        f"{untested}A chapter joins the book when its study has run. "
        f"These have still to: {', '.join(studies)}."
    )
    return html.paragraph(told, "provisional") if studies else ""
