"""What the project says in two places agrees."""

import tomllib

import yaml

from signrelu import paths, studies
from signrelu.bench import readings
from signrelu.bench.result import Benchmark
from signrelu.check.expected import read_expected
from signrelu.runs.store import Store
from signrelu.settings.notebooks import NOTEBOOKS, PUBLISHED_PART
from signrelu.settings.protocols import PROTOCOLS
from support import ROOT

CONDA_NAMES = {"pytorch": "torch", "matplotlib-base": "matplotlib"}


def test_the_conda_environment_lists_the_packages_dependencies():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    environment = yaml.safe_load((ROOT / "environment.yml").read_text())
    _python, *listed, _pip, _ourselves = environment["dependencies"]
    for conda, pip in CONDA_NAMES.items():
        listed = [line.replace(conda, pip) for line in listed]
    assert sorted(listed) == sorted(wanted)
    assert environment["channels"] == ["conda-forge", "nodefaults"]


def test_the_contents_list_every_notebook():
    parts = yaml.safe_load((paths.BOOK / "_toc.yml").read_text())["parts"]
    assert {page["file"] for part in parts for page in part["chapters"]} >= NOTEBOOKS.keys()


def test_every_published_run_is_one_that_a_study_finds():
    asked = [r for name in PROTOCOLS for r in studies.known_requests(name, {})]
    published = [record for _, record in Store.published().records()]
    assert published
    assert {record.spec.identity for record in published} <= {r.spec.identity for r in asked}
    assert all(record.versions.keys() >= {"python", "torch", "numpy"} for record in published)
    assert all(studies.is_finished(name, part) for name, part in PUBLISHED_PART.items())


def test_the_published_data_is_small_and_holds_no_weights():
    files = [path for path in (ROOT / "data").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".json", ".svg"}
    assert sum(path.stat().st_size for path in files) < 25e6


def test_the_readmes_headlines_are_the_books():
    readme = " ".join((ROOT / "README.md").read_text().split())
    for chapter, count in {"accuracy": 2, "rivals": 2, "carry_over": 4, "full_length": 1}.items():
        assert all(line in readme for line in read_expected()["findings"][chapter][:count])
    assert all(line in readme for line in readings.headline(Benchmark.read()))
