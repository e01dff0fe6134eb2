"""Running a notebook with Papermill, with its traps shut."""

import logging
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from signrelu import paths
from signrelu.errors import SignReLUError
from signrelu.settings.notebooks import parameters


class ThisPython(AsyncKernelManager):
    """An installed kernel called python3 could be any interpreter, so look for none."""

    def __init__(self, **options: Any) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)

    def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
        return [*super().format_kernel_cmd(extra_arguments), "--log-level=CRITICAL"]


def run_notebook(notebook: str, given: Mapping[str, Any], output: Path) -> NotebookNode:
    """`notebook` is one of the book's, by name, or the path of an edited copy."""
    copy = Path(notebook)
    is_copy = copy.suffix == ".ipynb" and copy.is_file()
    source = copy if is_copy else paths.NOTEBOOKS / f"{copy.stem}.ipynb"
    if not is_copy:
        parameters(copy.stem, given)  # fail now, not once a kernel has started
    if output.resolve() == source.resolve() or output.resolve().parent == paths.NOTEBOOKS:
        raise SignReLUError(f"The output {output} would overwrite a source notebook.")
    if output.suffix != ".ipynb":
        raise SignReLUError(f"The output {output} should end in .ipynb.")
    output.parent.mkdir(parents=True, exist_ok=True)
    logging.getLogger("papermill").setLevel(logging.ERROR)
    # Ctrl-C abandons nbclient's tasks, whose errors asyncio would print beside our own message.
    ensure_event_loop().set_exception_handler(lambda *_: None)
    print(f"Running {source.name}", file=sys.stderr)
    try:
        executed: NotebookNode = papermill.execute_notebook(
            source,
            output,
            dict(given),
            kernel_name="python3",
            progress_bar=False,
            kernel_manager_class=ThisPython,
        )
    except papermill.PapermillExecutionError as error:
        if error.ename == "KeyboardInterrupt":
            raise KeyboardInterrupt from None
        kind = "" if error.ename == "SignReLUError" else f"{error.ename}: "
        raise SignReLUError(f"{source.name} failed. {kind}{error.evalue}") from None
    except DeadKernelError:
        raise SignReLUError(f"{source.name} did not finish: its kernel was stopped.") from None
    # Papermill swallows Ctrl-C, and marks the cells that it never ran as completed.
    code = [cell for cell in executed.cells if cell.cell_type == "code" and cell.source.strip()]
    if any(cell.execution_count is None for cell in code):
        raise KeyboardInterrupt
    return executed
