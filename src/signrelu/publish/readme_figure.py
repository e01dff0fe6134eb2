"""The README's figure, redrawn whenever runs are published."""

from signrelu import paths, studies
from signrelu.figures.style import rendered
from signrelu.publish.exhibits import learning_curves
from signrelu.runs.store import runs_kept_apart
from signrelu.settings.notebooks import NOTEBOOKS


def write_readme_figure() -> None:
    chapter = NOTEBOOKS["accuracy"]
    with runs_kept_apart():
        if studies.is_finished(chapter.study, chapter.defaults):
            (result,) = studies.run_study(chapter.study, chapter.defaults).values()
            paths.write_whole(paths.README_FIGURE, rendered(learning_curves(result).figure, "svg"))
