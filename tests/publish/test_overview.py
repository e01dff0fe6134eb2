import re

import pytest
from nbformat import v4

from signrelu.publish import notebook, overview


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
