"""Building the book. It is made in a scratch folder, and replaces the last one only when whole."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from html import escape
from pathlib import Path
from typing import Any

import nbformat
import yaml

from signrelu import paths, studies
from signrelu.errors import SignReLUError, unknown
from signrelu.publish import overview, reference
from signrelu.publish.execute import run_notebook
from signrelu.runs.store import runs_kept_apart
from signrelu.settings.notebooks import NOTEBOOKS, parameters

MARK = ".buildinfo"  # Sphinx leaves this in every site that it builds


def build_book(output: Path | None, given: Mapping[str, Any], own_runs: bool) -> Path:
    """From the published runs alone, unless `own_runs` or any parameter is given."""
    output = output or (paths.BOOK if paths.IS_CHECKOUT else Path("book")) / "_build" / "html"
    output = output.resolve()
    if output.exists() and any(output.iterdir()) and not (output / MARK).exists():
        raise SignReLUError(f"{output} holds something other than a book. Choose an empty folder.")
    own_runs = own_runs or bool(given)
    shares = _shared_out(given)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=paths.PARTIAL, dir=output.parent) as scratch:
        source, chapters = Path(scratch, "book"), {}
        shutil.copytree(paths.BOOK, source, ignore=_not_sources)
        for name, notebook in NOTEBOOKS.items():
            with nullcontext() if own_runs and notebook.follows_book else runs_kept_apart():
                if not notebook.study or studies.is_finished(notebook.study, notebook.defaults):
                    chapters[name] = _write_chapter(name, shares[name], source / f"{name}.ipynb")
        _write_around(chapters, source)
        if own_runs:
            _announce(source / "_config.yml", given)
        _run_sphinx(source)
        if output.exists():
            output.rename(Path(scratch, "previous"))
        (source / "_build" / "html").rename(output)
    return output / "index.html"


def _not_sources(_folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name == "_build" or name.startswith(".")]


def _shared_out(given: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Each parameter goes to the notebooks that have it."""
    takes = {name: n.names if n.follows_book else [] for name, n in NOTEBOOKS.items()}
    known = dict.fromkeys(name for names in takes.values() for name in names)
    if strangers := [name for name in given if name not in known]:
        raise unknown("parameter", strangers[0], known)
    shares = {name: {k: v for k, v in given.items() if k in takes[name]} for name in NOTEBOOKS}
    for notebook, values in shares.items():
        parameters(notebook, values)
    return shares


def _write_chapter(name: str, values: Mapping[str, Any], page: Path) -> nbformat.NotebookNode:
    notebook = run_notebook(name, values, page)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.metadata.tags.append("hide-input" if cell.outputs else "remove-cell")
    typed = {k: ",".join(map(str, v)) if isinstance(v, list) else str(v) for k, v in values.items()}
    command = shlex.join(
        ["signrelu", "run", name, *(w for kv in typed.items() for w in ("-p", *kv))]
    )
    remake = f"To remake this chapter and its figures:\n\n    {' '.join(command.splitlines())}"
    notebook.cells.append(nbformat.v4.new_markdown_cell(remake))
    notebook.metadata.pop("papermill")  # it holds this machine's paths
    nbformat.write(notebook, page)
    return notebook


def _write_around(chapters: overview.Chapters, source: Path) -> None:
    """The contents, less the chapters whose studies have not run, and what pages include."""
    if "accuracy" not in chapters:
        raise SignReLUError(f"Published runs are missing from {paths.PUBLISHED_RUNS}.")
    contents = yaml.safe_load((source / "_toc.yml").read_bytes())
    left_out = NOTEBOOKS.keys() - chapters.keys()
    for part in contents["parts"]:
        part["chapters"] = [page for page in part["chapters"] if page["file"] not in left_out]
    generated = {
        "_toc.yml": yaml.safe_dump(contents),
        "answer.html": overview.answer(chapters),
        "claims.html": overview.claims_table(chapters),
        "protocols.html": reference.protocols(),
        "manual/commands.html": reference.commands(),
        "manual/api.html": reference.api(),
        "manual/activations.html": reference.activations(),
    }
    for name, text in generated.items():
        (source / name).write_text(text, encoding="utf-8")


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
