"""The book's first page, quoted from the executed chapters so that it cannot disagree with them."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd
from nbformat import NotebookNode

from signrelu.analysis.statistics import CONTRADICTED, NO_DIFFERENCE, SUPPORTED
from signrelu.publish import html
from signrelu.settings.notebooks import NOTEBOOKS, PUBLISHED_PART

CLAIMS = {  # by the chapter that tests it
    "accuracy": "1. SignReLU is more accurate",
    "full_length": "1. SignReLU is more accurate at full length",
    "convergence": "2. SignReLU converges faster",
    "parameter": "3. With a = 0 it is ReLU",
    "dead_units": "4. ReLU's neurons die, and SignReLU's do not",
    "mean_shift": "5. SignReLU corrects the mean shift",
    "sparsity": "6. Too much sparsity hurts",
    "depth": "7. ReLU keeps gradients from vanishing",
    "saturation": "8. Softsign is gentler than tanh",
    "faults": "9. SignReLU tolerates faults better",
    "tanh": "10. ReLU trains six times faster than tanh",
}
QUESTIONS = {  # those that bear on the choice, by the chapter that answers each
    "learning_rate": "Is it only the learning rate?",
    "rivals": "Is it any different from its nearest rivals?",
    "carry_over": "Does it carry over to other recipes and data?",
}
ADVICE = {  # by the verdict at full length; a provisional one gives none
    SUPPORTED: "On this network, yes: it is more accurate than ReLU at the end of training.",
    CONTRADICTED: "On this network, no: it is less accurate than ReLU at the end of training.",
    NO_DIFFERENCE: "Only for a short training, if at all: at full length it is level with ReLU.",
}
UNSETTLED = "That is not settled, since no result yet shows whether a difference lasts."
_COLUMNS = ["Verdict", "Effect", "95% interval", "Pairs (n)", "Comparison", "Other comparisons"]
Chapters = Mapping[str, NotebookNode]


def _first(chapter: NotebookNode, role: str) -> Any:
    outputs = (output for cell in chapter.cells for output in cell.get("outputs", []))
    return next((o for o in outputs if role in o.get("metadata", {}).get("signrelu", {})), None)


def _main_comparison(chapters: Chapters, name: str) -> dict[str, str]:
    shown = _first(chapters[name], "verdicts") if name in chapters else None
    if not shown:
        return {"Verdict": "not tested yet"}
    facts = dict(shown.metadata.signrelu.verdicts)
    if _first(chapters[name], "provisional"):
        facts["Verdict"] += " (provisional)"
    return facts


def _quoted(chapter: NotebookNode, *roles: str) -> list[str]:
    return [output.data["text/html"] for role in roles if (output := _first(chapter, role))]


def answer(chapters: Chapters) -> str:
    lasting = _main_comparison(chapters, "full_length")
    is_ours = lasting.get("Comparison") == "SignReLU vs ReLU"
    advice = ADVICE.get(lasting["Verdict"] if is_ours else "", UNSETTLED)
    shown = _quoted(chapters["accuracy"], "answer", "provisional", "figure")
    return "\n".join([html.paragraph(f"Should you use it? {advice}"), *shown])


def further_answers(chapters: Chapters) -> str:
    parts = []
    for name, question in QUESTIONS.items():
        if name in chapters:
            parts.append(f'<p><a href="{name}.html">{question}</a></p>')
            parts += _quoted(chapters[name], "answer", "provisional")
    return "\n".join(parts)


def claims_table(chapters: Chapters) -> str:
    rows = []
    for name, claim in CLAIMS.items():
        facts = _main_comparison(chapters, name)
        cells = {column: escape(facts.get(column, "")) for column in _COLUMNS}
        linked = f'<a href="{name}.html">{claim}</a>' if name in chapters else claim
        rows.append({"Claim": linked, **cells})
    table = pd.DataFrame(rows).to_html(
        index=False, border=0, classes="table", justify="left", escape=False
    )
    return f'<div class="result claims">{table}</div>{_still_to_run(chapters)}'


def _still_to_run(chapters: Chapters) -> str:
    absent = dict.fromkeys(n.study for name, n in NOTEBOOKS.items() if name not in chapters)
    studies = [*absent, *(f"the rest of {study}" for study in PUBLISHED_PART)]
    told = f"A chapter joins the book when its study has run. Still to run: {', '.join(studies)}."
    return html.paragraph(told, "provisional") if studies else ""
