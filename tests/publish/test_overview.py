import pytest
from nbformat import v4

from signrelu.publish import notebook, overview


@pytest.mark.parametrize(
    ("same", "seeds", "is_supported"), [(5, 5, True), (4, 5, False), (0, 0, False)]
)
def test_the_first_page_supports_an_identity_only_if_every_seed_shows_it(
    same, seeds, is_supported, monkeypatch
):
    cell = v4.new_code_cell()

    def display(data, metadata, **_):
        cell.outputs.append(v4.new_output("display_data", data, metadata=metadata))

    monkeypatch.setattr(notebook, "display", display)
    notebook.show_identity("A vs B", same, seeds)
    table = overview.claims_table({"parameter": v4.new_notebook(cells=[cell])})
    assert ("supported" in table) == ("identical curves" in table) == is_supported
