"""What a notebook calls: to read its parameters, and to show prose, tables and figures."""

import ast
import sys
from typing import Any

import pandas as pd
from IPython.display import display

from signrelu.figures.style import rendered
from signrelu.publish import html
from signrelu.settings.notebooks import NOTEBOOKS, parameters

PARAMETER_CELL = "# Parameters"  # how ours starts, and the one that Papermill injects


def defaults(notebook: str) -> Any:
    return parameters(notebook, {})


def read_parameters(notebook: str, namespace: dict[str, Any]) -> Any:
    """Validate the notebook's parameters. Papermill itself only warns of a misspelt one."""
    names = set(NOTEBOOKS[notebook][0].model_fields) & set(namespace)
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


def _show(markup: str, text: str, **others: Any) -> None:
    display({"text/html": markup, "text/plain": text, **others}, raw=True)


def say(*sentences: str, role: str = "") -> None:
    text = " ".join(s if s.endswith((".", ":")) else f"{s}." for s in sentences)
    _show(html.paragraph(text, role), text)


def answer(*sentences: str) -> None:
    """The chapter's answer to its question."""
    say(*sentences, role="answer")


def note(*sentences: str) -> None:
    say(*sentences, role="note")


def show_table(rows: pd.DataFrame, caption: str = "") -> None:
    _show(html.table(rows, caption), rows.to_string(index=False))


def show(exhibit: html.Exhibit) -> None:
    picture = {"image/png": rendered(exhibit.figure, "png")}
    _show(html.figure(exhibit), exhibit.caption, **picture)
