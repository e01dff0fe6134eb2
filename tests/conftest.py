import os
import shutil
import signal
from typing import NamedTuple

import signrelu.settings  # noqa: F401  before torch, as in a command

# isort: split
import pytest
import torch
from hypothesis import HealthCheck, settings

from signrelu.cli import main
from signrelu.datasets import builtin
from signrelu.paths import data_folder
from signrelu.publish.printing import BROWSERS

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")
REAL_DATA = data_folder().resolve()

if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # so that the GPU's kernels are tested without one
# Threads gain nothing on work this small, and stall each other on a busy machine.
os.environ["OMP_NUM_THREADS"] = "1"
torch.set_num_threads(1)
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption(
        "--require-all", action="store_true", help="Never skip for lack of data or Chromium."
    )


def pytest_runtest_setup(item):
    stop = pytest.fail if item.config.getoption("--require-all") else pytest.skip
    if item.get_closest_marker("cifar") and not (REAL_DATA / builtin.CIFAR_FOLDER).is_dir():
        stop(f"CIFAR-10 is not in {REAL_DATA}. Set SIGNRELU_DATA.")
    if item.get_closest_marker("browser") and not any(map(shutil.which, BROWSERS)):
        stop("Chromium is not on the PATH.")


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, monkeypatch):
    """Each test has its own working folder and store, and no mirror to download from."""
    data = REAL_DATA if request.node.get_closest_marker("cifar") else tmp_path / "data"
    monkeypatch.setenv("SIGNRELU_DATA", str(data))
    monkeypatch.setenv("SIGNRELU_RUNS", str(tmp_path / "store"))
    monkeypatch.setattr(builtin, "CIFAR_MIRRORS", [])
    monkeypatch.setattr(builtin, "FASHION_MIRRORS", [])
    monkeypatch.chdir(tmp_path)


class Said(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """The command, in this process. A string is split at its spaces; a list is taken as it is."""

    def run(*parts):
        capsys.readouterr()
        words = [w for part in parts for w in (part.split() if isinstance(part, str) else part)]
        return Said(main([str(word) for word in words]), *capsys.readouterr())

    return run
