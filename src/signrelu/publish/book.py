"""Building the book. It is made in a scratch folder, and replaces the last one only when whole."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any
from unittest.mock import patch

import nbformat
import yaml

from signrelu import paths
from signrelu.errors import SignReLUError, unknown
from signrelu.publish.execute import run_notebook
from signrelu.settings.notebooks import NOTEBOOKS, parameters

DEMONSTRATION = "try_it"
MARK = ".buildinfo"  # Sphinx leaves this in every site that it builds


def build_book(output: Path | None, given: Mapping[str, Any], own_runs: bool) -> Path:
    """From the published runs alone, unless `own_runs` or any parameter is given."""
    output = output or (paths.BOOK if paths.IS_CHECKOUT else Path("book")) / "_build" / "html"
    output = output.resolve()
    if output.exists() and any(output.iterdir()) and not (output / MARK).exists():
        raise SignReLUError(f"{output} holds something other than a book. Choose an empty folder.")
    own_runs = own_runs or bool(given)
    by_notebook = _shared_out(given)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=paths.PARTIAL, dir=output.parent) as scratch:
        source, store = Path(scratch, "book"), Path(scratch, "runs")
        shutil.copytree(paths.BOOK, source, ignore=shutil.ignore_patterns("_build", ".*"))
        for name, values in by_notebook.items():
            is_users = own_runs and name != DEMONSTRATION
            with patch.dict(os.environ, {} if is_users else {"SIGNRELU_RUNS": str(store)}):
                _write_chapter(name, values, source / f"{name}.ipynb")
        if own_runs:
            _announce(source / "_config.yml", given)
        _run_sphinx(source)
        if output.exists():
            output.rename(Path(scratch, "previous"))
        (source / "_build" / "html").rename(output)
    return output / "index.html"


def _shared_out(given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each parameter goes to the notebooks that have it. The demonstration keeps its own."""
    fields = {name: model.model_fields for name, (model, _) in NOTEBOOKS.items()}
    known = {field: None for names in fields.values() for field in names}
    if strangers := [name for name in given if name not in known]:
        raise unknown("parameter", strangers[0], known)
    shares = {
        notebook: {k: v for k, v in given.items() if k in names and notebook != DEMONSTRATION}
        for notebook, names in fields.items()
    }
    for notebook, values in shares.items():
        parameters(notebook, values)
    return shares


def _write_chapter(name: str, values: Mapping[str, Any], page: Path) -> None:
    notebook = run_notebook(name, values, page)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.metadata.tags.append("hide-input" if cell.outputs else "remove-cell")
    notebook.metadata.pop("papermill")  # it holds this machine's paths
    nbformat.write(notebook, page)


def _announce(config_file: Path, given: Mapping[str, Any]) -> None:
    changes = "".join(f", {name} = {value}" for name, value in given.items())
    config = yaml.safe_load(config_file.read_bytes())
    text = f"Rebuilt from a reader's own runs{changes}. These are not the published results."
    config["html"]["announcement"] = f"<span>{escape(text)}</span>"
    config_file.write_text(yaml.safe_dump(config), encoding="utf-8")


def _run_sphinx(source: Path) -> None:
    print("Building the pages", file=sys.stderr)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    strict = ["--warningiserror", "--nitpick", "--keep-going", "--quiet"]
    done = subprocess.run([*command, source, *strict], capture_output=True, text=True)
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        problems = [line for line in lines if "WARNING" in line or "ERROR" in line] or lines[-1:]
        raise SignReLUError("The pages did not build:\n" + "\n".join(problems))
