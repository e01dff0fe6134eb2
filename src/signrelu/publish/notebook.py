"""What a notebook calls: to read its parameters, and to show prose, tables and figures."""

import ast
import sys
from typing import Any
from unittest.mock import patch

import nbformat
import pandas as pd
from IPython.display import display

from signrelu import paths, studies
from signrelu.analysis import wording
from signrelu.analysis.statistics import SUPPORTED
from signrelu.comparison import Comparison
from signrelu.figures.style import rendered
from signrelu.publish import html, reference
from signrelu.settings.notebooks import NOTEBOOKS, parameters
from signrelu.settings.study import Study

PARAMETER_CELL = "# Parameters"  # how ours starts, and the one that Papermill injects


def defaults(notebook: str) -> Any:
    return parameters(notebook, {})


def read_parameters(notebook: str, namespace: dict[str, Any]) -> Any:
    """Validate the notebook's parameters. Papermill itself only warns of a misspelt one."""
    names = set(NOTEBOOKS[notebook].names) & set(namespace)
    for cell in [c for c in namespace.get("In", []) if c.startswith(PARAMETER_CELL)][-1:]:
        assignments = [line for line in ast.parse(cell).body if isinstance(line, ast.Assign)]
        names |= {ast.unparse(target) for line in assignments for target in line.targets}
    _show_progress_in_terminal(namespace)
    return parameters(notebook, {name: namespace.get(name) for name in sorted(names)})


def _show_progress_in_terminal(namespace: dict[str, Any]) -> None:
    """Papermill shows nothing while a cell runs, so a long training would look hung."""
    kernel = getattr(namespace.get("get_ipython", lambda: None)(), "kernel", None)
    if kernel and not kernel.get_parent()["content"].get("allow_stdin"):  # nobody is at the keys
        # ipykernel has put a pipe in place of the terminal, and keeps the real one here.
        terminal = getattr(sys.stderr, "_original_stdstream_copy", None) or 2
        sys.stderr = open(terminal, "w", buffering=1, encoding="utf-8", closefd=False)  # noqa: SIM115


def groups_of(notebook: str, settings: Study) -> dict[str, Comparison]:
    """The runs of the notebook's study, by group. Whatever is missing is trained."""
    return studies.run_study(NOTEBOOKS[notebook].study, dict(settings))


def runs_of(notebook: str, settings: Study) -> Comparison:
    (result,) = groups_of(notebook, settings).values()
    return result


def _show(markup: str, text: str, role: str = "", facts: Any = True, **others: Any) -> None:
    """`role` and `facts` let the book's first page quote a chapter."""
    shown = {"text/html": markup, "text/plain": text, **others}
    display(shown, raw=True, metadata={"signrelu": {role: facts}} if role else {})


def text_of(notebook: str, **given: Any) -> str:
    """All that a notebook shows, as text. It runs in this process, which is quicker by far."""
    shown: list[str] = []
    namespace: dict[str, Any] = {}
    with patch.multiple(
        __name__,
        display=lambda data, **_: shown.append(data["text/plain"]),
        show=lambda exhibit: shown.append(exhibit.caption),  # rendering is most of the time
    ):
        for cell in nbformat.read(paths.NOTEBOOKS / f"{notebook}.ipynb", 4).cells:
            if cell.cell_type == "code":
                exec(cell.source, namespace)
            if cell.source.startswith(PARAMETER_CELL):
                namespace |= given
    return "\n".join(shown)


def say(*sentences: str, role: str = "") -> None:
    text = " ".join(sentences).strip()
    _show(html.paragraph(text, role), text, role)


def answer(*sentences: str) -> None:
    """The chapter's answer to its question."""
    say(*sentences, role="answer")


def note(*sentences: str) -> None:
    say(*sentences, role="note")


def show_standing(notebook: str, settings: Study) -> None:
    """Say so if these runs are not the ones that the protocol fixed."""
    if changes := studies.departures(NOTEBOOKS[notebook].study, settings):
        told = f"Provisional: these runs are not the study as it was fixed ({'; '.join(changes)})."
        say(told, role="provisional")


def show_sources(*results: Comparison) -> None:
    note(*wording.provenance([outcome for result in results for outcome in result.outcomes]))


def show_table(rows: pd.DataFrame, caption: str = "") -> None:
    _show(html.table(rows, caption), rows.to_string(index=False))


def show_formulas() -> None:
    _show(reference.activations(), "Each activation's formula")


def show_verdicts(judged: pd.DataFrame, caption: str) -> None:
    if len(judged):
        rows = wording.contrast_table(judged)
        main = rows.iloc[0].astype(str).to_dict() | {"Effect": wording.size(judged.iloc[0])}
        facts = main | {"Other comparisons": wording.tally(judged[1:])}
        _show(html.table(rows, caption), rows.to_string(index=False), "verdicts", facts)
        for sentence in wording.correction_notes(judged):
            note(sentence)


def show_identity(comparison: str, same: int, seeds: int) -> None:
    """The verdict on a claim that two activations are one function, if no seed tells them apart.

    Otherwise rounding may be the cause, so the verdict is left to the paired differences.
    """
    if same == seeds > 0:
        row = {"Comparison": comparison, "Pairs (n)": str(seeds), "Effect": "identical curves"}
        row["Verdict"] = SUPPORTED
        rows = pd.DataFrame([row])
        _show(html.table(rows, ""), rows.to_string(index=False), "verdicts", row)


def show_chart(markup: str) -> None:
    _show(markup, "An interactive chart")


def show(exhibit: html.Exhibit) -> None:
    picture = {"image/png": rendered(exhibit.figure, "png")}
    _show(html.figure(exhibit), exhibit.caption, "figure", **picture)
