import re

import pandas as pd
import pytest
from nbformat import v4

from signrelu.analysis.contrasts import against_first
from signrelu.publish import notebook, overview
from signrelu.settings.notebooks import NOTEBOOKS


@pytest.fixture
def chapter(monkeypatch):
    """An executed notebook, which holds whatever the test shows."""
    cell = v4.new_code_cell()

    def display(data, metadata, **_):
        cell.outputs.append(v4.new_output("display_data", data, metadata=metadata))

    monkeypatch.setattr(notebook, "display", display)
    return lambda: v4.new_notebook(cells=[cell])


@pytest.mark.parametrize(
    ("same", "seeds", "is_supported"), [(5, 5, True), (4, 5, False), (0, 0, False)]
)
def test_the_first_page_supports_an_identity_only_if_every_seed_shows_it(
    same, seeds, is_supported, chapter
):
    notebook.show_identity("A vs B", same, seeds)
    table = overview.claims_table({"parameter": chapter()})
    assert ("supported" in table) == ("identical curves" in table) == is_supported


def test_the_first_page_quotes_an_answer_with_its_standing_and_links_only_to_chapters(chapter):
    notebook.answer("A is level with B.")
    notebook.say("Only two seeds.", role="provisional")
    notebook.note("A detail.")
    page = overview.further_answers({"rivals": chapter()})
    assert re.findall(r'href="(.*?)"', page) == ["rivals.html"]
    assert "A is level with B." in page
    assert "Only two seeds." in page
    assert "A detail." not in page


@pytest.mark.parametrize(
    ("subject", "lead", "is_provisional", "advice"),
    [
        ("SignReLU", 2, False, "On this network, yes"),
        ("SignReLU", -2, False, "On this network, no"),
        ("SignReLU", 0, False, "Only for a short training"),
        ("SignReLU", 2, True, "That is not settled"),
        ("Swish", 2, False, "That is not settled"),
    ],
)
def test_advice_comes_only_from_the_whole_study_at_full_length(
    subject, lead, is_provisional, advice, chapter
):
    scores = pd.DataFrame({"ReLU": [80.1, 80, 79.9], subject: 80 + lead})
    notebook.show_verdicts(against_first(scores), "")
    if is_provisional:
        notebook.say("Only three seeds.", role="provisional")
    page = overview.answer({"full_length": chapter(), "accuracy": v4.new_notebook()})
    assert f"Should you use it? {advice}" in page


def test_a_study_published_in_part_is_still_to_run(monkeypatch):
    chapters = dict.fromkeys(NOTEBOOKS, v4.new_notebook())
    monkeypatch.setattr(overview, "PUBLISHED_PART", {})
    assert "Still to run" not in overview.claims_table(chapters)
    monkeypatch.setattr(overview, "PUBLISHED_PART", {"rivals": {"seeds": 1}})
    assert "Still to run: the rest of rivals." in overview.claims_table(chapters)
