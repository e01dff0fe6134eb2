import base64
import re
from pathlib import Path

import pandas as pd
import pytest

from signrelu import compare
from signrelu.analysis import wording
from signrelu.analysis.export import as_csv
from signrelu.analysis.tables import finals
from signrelu.publish.notebook import show_verdicts
from signrelu.runs.requests import Outcome, Request
from signrelu.settings.notebooks import NOTEBOOKS
from support import made_up, made_up_comparison, small


def test_a_report_is_self_contained_and_ranks_the_published_runs(cli):
    assert cli("compare relu signrelu --seeds 2 --steps 1000 --report out.html").status == 0
    page = Path("out.html").read_text()
    assert page.count("<img") == 3
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]+)', page)} == {"data:"}
    published = compare(["softsign"], seeds=NOTEBOOKS["accuracy"].defaults["seeds"], steps=1000)
    softsign = finals(published.records)["test_accuracy"].mean()
    assert f"{softsign:.2f}" in page.partition("Among the published runs")[2]


def test_held_out_accuracy_is_never_called_test_accuracy(cli):
    status, said, _ = cli("compare relu signrelu --holdout --seeds 2 --report out.html")
    page = Path("out.html").read_text()
    figures = re.findall(r"svg\+xml;base64,([^\"]+)", page)
    drawn = "".join(base64.b64decode(figure).decode() for figure in figures)
    assert status == 0
    for text in (said, page, drawn):
        assert "Held-out accuracy" in text
        assert "test accuracy" not in text.lower()


def test_a_users_name_stays_text():
    def own(x):
        return x.tanh()

    own.__name__ = r"=<b>$\oops$</b>"
    result = small(["relu", own], seeds=2)
    result.report("out.html")
    page = Path("out.html").read_text()
    assert "<b>$" not in page + result._repr_html_()
    assert r"=&lt;b&gt;$\oops$&lt;/b&gt;" in page
    first_csv = base64.b64decode(re.search(r"text/csv;base64,([^\"]+)", page)[1]).decode()
    assert r",'=<b>$\oops$</b>" in first_csv


def test_csv_keeps_negative_numbers_as_numbers():
    assert as_csv(pd.DataFrame({"name": ["-x"], "lead": [-1.5]})) == "name,lead\n'-x,-1.5\n"


def test_reused_runs_are_named_with_their_hardware():
    records = [made_up("relu", 0, {100: 50}, hardware=name) for name in ("GPU A", "CPU B")]
    request = Request(records[0].spec, 100, "auto", "test")
    outcomes = [
        Outcome(request, *both) for both in zip(("published", "trained"), records, strict=True)
    ]
    assert wording.provenance(outcomes) == [
        "Reused 1 run from the published runs: GPU A, float32.",
        "Trained 1 run: CPU B, float32.",
        "The runs differ in hardware or precision, so their seconds do not compare.",
    ]


@pytest.mark.parametrize(
    ("rivals", "verdict", "is_explained"),
    [([], "supported", False), (["elu", "gelu"], "inconclusive", True)],
)
def test_an_interval_that_clears_0_and_settles_nothing_is_explained(
    rivals, verdict, is_explained, capsys
):
    # These gains have p = 0.035 alone, and three times that in a table of three.
    level = {name: [48, 50, 52] for name in rivals}
    result = made_up_comparison("digits", relu=[50, 50, 50], signrelu=[52, 53, 54], **level)
    assert result.differences["low"][0] > 0
    assert result.differences["verdict"][0] == verdict
    show_verdicts(result.differences, "")
    for text in (repr(result), result._repr_html_(), capsys.readouterr().out):
        assert ("corrected for these 3 comparisons" in text) == is_explained
        assert ("corrected" in text) == is_explained
