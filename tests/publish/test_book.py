"""The book, built once from the wheel, outside the checkout and with no data set."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlparse

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from signrelu import SignReLUError, compare, paths
from signrelu.publish import book, chapters, printing
from signrelu.settings.notebooks import NOTEBOOKS
from support import ROOT, SMALL_OPTIONS, SWISH


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs the installed command. It takes its libraries from this environment."""
    folder = tmp_path_factory.mktemp("installed")
    offline = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    install = [sys.executable, "-m", "pip", "install", *offline, "--target", folder / "site", ROOT]
    subprocess.run(install, check=True)
    own = {"PYTHONPATH": "site", "SIGNRELU_RUNS": "runs", "SIGNRELU_DATA": "no-data"}
    env = os.environ | {name: str(folder / part) for name, part in own.items()}

    def run(*words):
        command = [folder / "site" / "bin" / "signrelu", *words]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    run.folder = folder
    return run


@pytest.fixture(scope="module")
def site(installed):
    return Path(installed("book")).parent


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=printing.browser())


def test_the_wheel_compares_a_users_activation(installed):
    (installed.folder / "mine.py").write_text(SWISH)
    options = ["--steps", "5", "--seeds", "2", "--json", *SMALL_OPTIONS]
    printed = json.loads(installed("compare", "relu", "mine.py:Swish", *options))
    assert [run["source"] for run in printed["runs"]] == ["trained"] * 4


def test_the_first_page_gives_the_published_result(site, installed):
    assert site == installed.folder / "book" / "_build" / "html"
    published = {name: NOTEBOOKS["accuracy"].defaults[name] for name in ("seeds", "steps")}
    gain = compare(["relu", "signrelu"], **published).differences["effect"].item()
    assert f"{gain:+.2f} points" in (site / "index.html").read_text()
    assert "Trained 1 run" in (site / "try_it.html").read_text()
    assert not (installed.folder / "no-data").exists()


def test_a_book_from_a_readers_runs_says_so(site, monkeypatch):
    kept = (site.parent / book.CACHE).iterdir()
    made = {path.name.partition("-")[0]: nbformat.read(path, 4) for path in kept}
    monkeypatch.setattr(book, "from_own_runs", lambda *_: made)
    page = book.build_book(Path("mine"), {"dataset": "<i>"}, own_runs=False).read_text()
    assert "own runs, dataset = &lt;i&gt;. These are not the published results." in page
    assert "own runs" not in (site / "index.html").read_text()


def test_no_page_shows_a_path_of_this_machine(site):
    assert [p.name for p in site.rglob("*.html") if site.parts[2] in p.read_text()] == []


@pytest.mark.browser
def test_every_page_is_sound_on_a_phone(site, browser):
    page, problems = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("console", lambda said: said.type == "error" and problems.append(said.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url))
    for path in {*site.glob("*.html"), *site.glob("manual/*.html")} - {site / "genindex.html"}:
        page.goto(path.as_uri())
        text = page.locator("main").inner_text()
        problems += re.findall(r"\\frac|\\lvert|\$[a-z]\$|\bnan\b|only in the built book", text)
        for link in page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)"):
            if link.startswith("file:"):
                address, anchor = urldefrag(link)
                target = Path(unquote(urlparse(address).path))
                if not target.exists() or (anchor and f'id="{anchor}"' not in target.read_text()):
                    problems.append(link)
        assert page.locator("article img:not([alt]), article img[alt='']").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path.name
        assert problems == [], path.name


@pytest.mark.browser
def test_an_answer_takes_the_pages_colours_in_dark_mode(site, browser):
    page = browser.new_page(color_scheme="dark")
    page.goto((site / "accuracy.html").as_uri())
    prose = page.locator("article section > p").first.evaluate("p => getComputedStyle(p).color")
    expect(page.locator(".answer")).to_have_css("color", prose)


@pytest.mark.browser
def test_search_finds_a_term(site, browser):
    page = browser.new_page()
    page.goto(f"{(site / 'search.html').as_uri()}?q=perceptron")
    expect(page.locator("#search-results")).to_contain_text("rectified linear neuron")


@pytest.mark.browser
def test_the_slider_moves_the_curve(site, browser):
    page = browser.new_page()
    page.goto((site / "signrelu.html").as_uri())
    left_half = page.locator("#slider .mark-line path").first
    before = left_half.get_attribute("d")
    page.locator("#slider input").fill("0")
    expect(left_half).not_to_have_attribute("d", before)
    assert len(set(re.findall(r",([\d.]+)", left_half.get_attribute("d")))) == 1  # flat, as ReLU is


@pytest.mark.browser
def test_a_reader_picks_a_curve_and_hovers_for_values(site, browser):
    page = browser.new_page()
    page.goto((site / "accuracy.html").as_uri())
    page.locator("#picker .mark-symbol.role-mark path").first.hover(force=True)
    expect(page.locator("#vg-tooltip-element")).to_contain_text("95% interval")
    page.locator("#picker .role-legend-label text").first.click(force=True)
    expect(page.locator("#picker .mark-line path[opacity='0.1']")).to_have_count(2)


@pytest.mark.browser
def test_a_page_prints(site):
    printing.print_page(printing.browser(), site / "index.html", Path("book.pdf"))
    assert Path("book.pdf").read_bytes().startswith(b"%PDF")


@pytest.fixture
def one_notebook(monkeypatch):
    """The book's notebooks become one, whose only cell is the code given."""

    def write(code):
        cells = [nbformat.v4.new_code_cell(code)]
        kernel = {"name": "python3", "display_name": "Python", "language": "python"}
        made = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        paths.write_whole(paths.NOTEBOOKS / "relu.ipynb", nbformat.writes(made).encode())

    monkeypatch.setattr(paths, "NOTEBOOKS", Path("notebooks").resolve())
    monkeypatch.setattr(chapters, "NOTEBOOKS", {"relu": NOTEBOOKS["relu"]})
    return write


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("1 / 0", SignReLUError),
        ("import os; os._exit(1)", SignReLUError),
        ("raise KeyboardInterrupt", KeyboardInterrupt),
    ],
)
def test_a_failed_build_leaves_the_last_book(code, error, one_notebook):
    one_notebook(code)
    paths.write_whole(Path("out/site", book.MARK), b"the last good book")
    with pytest.raises(error):
        book.build_book(Path("out/site"), {}, own_runs=False)
    assert [path.read_bytes() for path in Path("out").rglob("*.*")] == [b"the last good book"]


def test_a_chapter_is_run_again_only_when_what_it_depends_on_changes(one_notebook, monkeypatch):
    def shown():
        made = chapters.from_published_runs(Path("scratch"), Path("cache"))
        return made["relu"].cells[0].outputs[0].data["text/plain"]

    monkeypatch.setattr(paths, "PUBLISHED_RUNS", Path("published").resolve())
    one_notebook("import uuid; uuid.uuid4()")
    first, again = shown(), shown()
    one_notebook("import uuid; uuid.uuid4()  # edited")
    edited = shown()
    paths.write_whole(paths.PUBLISHED_RUNS / "a" / "run.json", b"{}")
    assert first == again
    assert len({first, edited, shown()}) == 3
