"""Building the book. It is made in a scratch folder, and replaces the last one only when whole."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from html import escape
from pathlib import Path
from typing import Any

import nbformat
import yaml

from signrelu import paths
from signrelu.errors import SignReLUError
from signrelu.publish import charts, overview, printing, reference
from signrelu.publish.chapters import from_own_runs, from_published_runs
from signrelu.settings.notebooks import NOTEBOOKS

MARK = ".buildinfo"  # Sphinx leaves this in every site that it builds
CACHE = ".chapters"


def build_book(
    output: Path | None, given: Mapping[str, Any], own_runs: bool, pdf: Path | None = None
) -> Path:
    """From the published runs alone, unless `own_runs` or any parameter is given."""
    output = output or (paths.BOOK if paths.IS_CHECKOUT else Path("book")) / "_build" / "html"
    output = output.resolve()
    if output.exists() and any(output.iterdir()) and not (output / MARK).exists():
        raise SignReLUError(f"{output} holds something other than a book. Choose an empty folder.")
    browser = printing.browser() if pdf else ""
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=paths.PARTIAL, dir=output.parent) as scratch:
        source = shutil.copytree(paths.BOOK, Path(scratch, "book"), ignore=_not_sources)
        if own_runs or given:
            chapters = from_own_runs(source, given)
            _announce(source / "_config.yml", given)
        else:
            chapters = from_published_runs(source, output.parent / CACHE)
        _write_sources(chapters, source)
        with ThreadPoolExecutor(1) as beside:  # each takes seconds, on one core
            pages = beside.submit(_run_sphinx, source, "html")
            script, site = charts.script(), pages.result()
        (site / charts.SCRIPT).write_text(script, encoding="utf-8")
        if pdf:
            printing.print_page(browser, _run_sphinx(source, "singlehtml") / "index.html", pdf)
        if output.exists():
            output.rename(Path(scratch, "previous"))
        site.rename(output)
    return output / "index.html"


def _not_sources(_folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name == "_build" or name.startswith(".")]


def _write_sources(chapters: overview.Chapters, source: Path) -> None:
    """The chapters, the contents less those whose studies have not run, and what pages include."""
    if "accuracy" not in chapters:
        raise SignReLUError(f"Published runs are missing from {paths.PUBLISHED_RUNS}.")
    contents = yaml.safe_load((source / "_toc.yml").read_bytes())
    left_out = NOTEBOOKS.keys() - chapters.keys()
    for part in contents["parts"]:
        part["chapters"] = [page for page in part["chapters"] if page["file"] not in left_out]
    generated = {
        **{f"{name}.ipynb": nbformat.writes(chapter) for name, chapter in chapters.items()},
        "_toc.yml": yaml.safe_dump(contents),
        "answer.html": overview.answer(chapters),
        "claims.html": overview.claims_table(chapters),
        "questions.html": overview.further_answers(chapters),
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


def _run_sphinx(source: Path, builder: str) -> Path:
    print("Building the pages", file=sys.stderr)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    options = ["--builder", builder, "--warningiserror", "--nitpick", "--keep-going", "--quiet"]
    plain = os.environ | {"NO_COLOR": "1"}
    done = subprocess.run([*command, source, *options], capture_output=True, text=True, env=plain)
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        problems = [line for line in lines if "WARNING" in line or "ERROR" in line] or lines[-1:]
        raise SignReLUError("The pages did not build:\n" + "\n".join(problems))
    return source / "_build" / builder
