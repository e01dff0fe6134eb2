"""Every study's chapter runs, here on toy runs, whether or not its study is published yet."""

import pytest

from signrelu.datasets import builtin
from signrelu.publish import notebook
from signrelu.settings.notebooks import NOTEBOOKS
from signrelu.training import hardware, loop
from support import SMALL, loaded_digits

TOY = SMALL | {"steps": 4, "seeds": 2, "workers": 1}
# The book's own test runs the rest.
CHAPTERS = [name for name, entry in NOTEBOOKS.items() if entry.study not in ("", "headline")]


@pytest.mark.parametrize("name", [*CHAPTERS, "faults"])
def test_a_chapter_answers_and_draws(name, monkeypatch):
    for data in ("digits", "fashion_mnist"):
        monkeypatch.setitem(builtin.SOURCES, data, builtin.Source(data, loaded_digits, data))
    monkeypatch.setattr(loop, "FAULTS_EVERY", 4 if name == "faults" else 5)
    monkeypatch.setattr(
        hardware, "precisions", lambda _, wanted: [wanted.replace("auto", "float32")]
    )
    fewer = {"activations": "tanh,heaviside"} if name == "leaderboard" else {}
    page = notebook.text_of(name, **TOY, **fewer)
    assert "4 steps, 2 seeds" in page
    assert "Provisional" in page or "No outside figure" in page
