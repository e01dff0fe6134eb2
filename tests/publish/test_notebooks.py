import json
import signal
import subprocess
import sys
from pathlib import Path

import nbformat
import papermill
import pytest

from signrelu import paths
from signrelu.runs.store import Store
from signrelu.settings.notebooks import NOTEBOOKS
from support import SMALL, start, wait_until

TOY = [word for name, value in SMALL.items() for word in ("-p", name, str(value))]


def said_by(path):
    cells = nbformat.read(path, 4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return " ".join(output.data["text/plain"] for output in outputs if "data" in output)


def stock_papermill(*words):
    command = [sys.executable, "-m", "papermill", paths.NOTEBOOKS / "accuracy.ipynb", "out.ipynb"]
    return subprocess.run([*command, *words], capture_output=True, text=True)


def test_every_notebook_is_listed():
    assert {path.stem for path in paths.NOTEBOOKS.glob("*.ipynb")} == NOTEBOOKS.keys()


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_has_no_outputs_and_papermill_sees_each_parameter(name):
    path, entry = paths.NOTEBOOKS / f"{name}.ipynb", NOTEBOOKS[name]
    assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)
    found = {key: (p["default"], p["help"]) for key, p in papermill.inspect_notebook(path).items()}
    fields = entry.model.model_fields
    assert found == {key: (f"default.{key}", fields[key].description) for key in entry.names}


def test_stock_papermill_trains_with_values_as_it_passes_them():
    values = "-p seeds 1,2 -p activations tanh,ReLU -p steps 1e1 -p fresh false -p workers 1"
    done = stock_papermill(*TOY, *values.split(), "-y", "weight_decay: 1e-3")
    assert done.returncode == 0, done.stderr
    assert "Training 4 runs" in done.stderr  # as it goes, not only in the notebook
    assert "10 steps, 2 seeds: ReLU" in said_by("out.ipynb")
    specs = [record.spec for _, record in Store.own().records()]
    assert {(spec.seed, spec.recipe.weight_decay) for spec in specs} == {(1, 0.001), (2, 0.001)}


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("stpes", "5", "Did you mean 'steps'"), ("lr", "fast", "lr: should")],
)
def test_stock_papermill_stops_at_a_bad_parameter(name, value, cause):
    done = stock_papermill("-p", "dataset", "digits", "-p", name, value)
    assert done.returncode != 0
    assert cause in done.stderr.strip().splitlines()[-1]
    assert not Path("store").exists()


def test_run_uses_its_own_python_and_makes_the_output_folder(cli, monkeypatch):
    (kernel := Path("jupyter/kernels/python3")).mkdir(parents=True)
    other = {"argv": ["false"], "display_name": "Another Python", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(other))
    monkeypatch.setenv("JUPYTER_PATH", str(Path("jupyter").resolve()))
    said = cli("run accuracy -p activations relu,signrelu -p steps 2000 -o new/out.ipynb")
    assert said.status == 0, said.err
    assert "On CIFAR-10, 2,000 steps" in said_by("new/out.ipynb")


# As on a busy machine, the abandoned cell has time to find that its kernel has gone.
SLOW_TO_STOP = """
import asyncio, sys
from signrelu.cli import main
from signrelu.publish.execute import ThisPython

shut_down = ThisPython.shutdown_kernel

async def slowly(self, **options):
    await shut_down(self, **options)
    await asyncio.sleep(1.5)

ThisPython.shutdown_kernel = slowly
sys.exit(main())
"""


def test_an_interrupted_notebook_is_no_success():
    long = ["-p", "steps", 10**6, "-p", "checkpoint_seconds", 0.1]
    process = start("run", "try_it", *TOY, *long, program=[sys.executable, "-c", SLOW_TO_STOP])
    wait_until(Store.own().checkpoints, process)
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=120)[1]
    assert process.returncode == 130
    assert "Traceback" not in said
