"""Running the book's notebooks, each unless nothing that it depends on has changed."""

import hashlib
import os
import shlex
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from importlib.metadata import distributions
from pathlib import Path
from typing import Any
from unittest.mock import patch

import loky
import nbformat
from nbformat import NotebookNode

from signrelu import paths, studies
from signrelu.errors import unknown
from signrelu.publish.execute import run_notebook
from signrelu.runs.store import runs_kept_apart
from signrelu.settings.notebooks import NOTEBOOKS, parameters

ALWAYS_RUN = "try_it"  # it is there to show that training works
Values = Mapping[str, Any]


def from_published_runs(scratch: Path, cache: Path) -> dict[str, NotebookNode]:
    """Side by side, since only one of them trains."""
    surroundings = _surroundings()

    def chapter(name: str) -> NotebookNode:
        digest = _digest([paths.NOTEBOOKS / f"{name}.ipynb"], surroundings)
        kept = cache / f"{name}-{digest}.ipynb"
        if name == ALWAYS_RUN or not kept.exists():
            made = _chapter(name, {}, scratch)
            for stale in cache.glob(f"{name}-*.ipynb"):
                stale.unlink()
            paths.write_whole(kept, nbformat.writes(made).encode())
        return NotebookNode(nbformat.read(kept, 4))

    with (
        runs_kept_apart(),
        patch.dict(os.environ, OMP_NUM_THREADS="1"),  # on shared cores, threads stall each other
        ThreadPoolExecutor(min(4, loky.cpu_count())) as pool,
    ):
        names = sorted(filter(_has_its_runs, NOTEBOOKS), key=lambda name: name != ALWAYS_RUN)
        return dict(zip(names, pool.map(chapter, names), strict=True))


def from_own_runs(scratch: Path, given: Values) -> dict[str, NotebookNode]:
    shares, chapters = _shared_out(given), {}
    for name, notebook in NOTEBOOKS.items():
        with nullcontext() if notebook.follows_book else runs_kept_apart():
            if _has_its_runs(name):
                chapters[name] = _chapter(name, shares[name], scratch)
    return chapters


def _has_its_runs(name: str) -> bool:
    notebook = NOTEBOOKS[name]
    return not notebook.study or studies.is_finished(notebook.study, notebook.defaults)


def _digest(files: Iterable[Path], more: str) -> str:
    parts = [hashlib.sha256(file.read_bytes()).hexdigest() for file in sorted(files)]
    return hashlib.sha256("".join([more, *parts]).encode()).hexdigest()[:16]


def _surroundings() -> str:
    """All that a chapter depends on but its notebook: our code, our data, and the libraries."""
    code = Path(paths.__file__).parent.rglob("*.py")
    libraries = sorted(f"{each.name} {each.version}" for each in distributions())
    data = [paths.PUBLISHED_BENCHMARK, *paths.PUBLISHED_RUNS.glob("*/*.json")]
    return _digest([*code, *data], str(libraries))


def _shared_out(given: Values) -> dict[str, dict[str, Any]]:
    """Each parameter goes to the notebooks that have it."""
    takes = {name: n.names if n.follows_book else [] for name, n in NOTEBOOKS.items()}
    known = dict.fromkeys(name for names in takes.values() for name in names)
    if strangers := [name for name in given if name not in known]:
        raise unknown("parameter", strangers[0], known)
    shares = {name: {k: v for k, v in given.items() if k in takes[name]} for name in NOTEBOOKS}
    for notebook, values in shares.items():
        parameters(notebook, values)
    return shares


def _chapter(name: str, values: Values, scratch: Path) -> NotebookNode:
    notebook = run_notebook(name, values, scratch / f"{name}.ipynb")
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
    return notebook
