"""Every study's chapter runs, here on toy runs, whether or not its study is published yet."""

import nbformat
import pytest

from signrelu import paths
from signrelu.datasets import builtin
from signrelu.publish import notebook
from signrelu.settings.notebooks import NOTEBOOKS
from signrelu.training import hardware, loop
from support import SMALL, loaded_digits

TOY = SMALL | {"steps": 4, "seeds": 2, "workers": 1}
# Each of the others has published runs, so the book's own test runs it.
UNPUBLISHED = [name for name, entry in NOTEBOOKS.items() if entry.study not in ("", "headline")]


def shown_by(name, monkeypatch, **given):
    shown, namespace = [], {}
    monkeypatch.setattr(notebook, "display", lambda data, **_: shown.append(data["text/html"]))
    for cell in nbformat.read(paths.NOTEBOOKS / f"{name}.ipynb", 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, namespace)
        if "parameters" in cell.metadata.get("tags", []):
            namespace |= given
    return "".join(shown)


@pytest.mark.parametrize("name", [*UNPUBLISHED, "faults"])
def test_a_chapter_answers_and_draws(name, monkeypatch):
    for data in ("digits", "fashion_mnist"):
        monkeypatch.setitem(builtin.SOURCES, data, builtin.Source(data, loaded_digits, data))
    monkeypatch.setattr(loop, "FAULTS_EVERY", 4 if name == "faults" else 5)
    monkeypatch.setattr(
        hardware, "precisions", lambda _, wanted: [wanted.replace("auto", "float32")]
    )
    fewer = {"activations": "tanh,heaviside"} if name == "leaderboard" else {}
    page = shown_by(name, monkeypatch, **TOY, **fewer)
    assert 'answer">' in page
    assert "<figure" in page
    assert "Provisional" in page or "No outside figure" in page
