"""Stored runs as flat tables, for other tools and for `signrelu runs`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from signrelu.record import MEASURES, Record
from signrelu.runs.store import Store
from signrelu.settings.recipe import Recipe

_ABOUT = "activation seed steps dataset study status source precision hardware run"


def _described(stores: Sequence[Store]) -> Iterator[tuple[dict[str, Any], Record]]:
    for store in stores:
        for _, record in store.records():
            spec = record.spec
            source = "published" if store.is_published else "stored"
            facts = (
                spec.activation.text, spec.seed, record.steps, spec.data.name, record.study,
                record.status, source, record.arithmetic, record.hardware, spec.identity,
            )  # fmt: skip
            yield dict(zip(_ABOUT.split(), facts, strict=True)), record


def _points(record: Record) -> Iterable[Any]:
    """A run that diverged ends with a row at that step, which scores chance."""
    ended = record.at(record.diverged_at) if record.diverged_at else None
    return [*record.evaluations, ended.final] if ended else record.evaluations


def every_step(stores: Sequence[Store]) -> pd.DataFrame:
    """A row for each run and evaluated step. Of a run's repeats, the one `compare` would use."""
    rows = [
        (*about.values(), point.step, *(getattr(point, name) for name in MEASURES), *recipe)
        for about, record in _described(stores)
        for recipe in [tuple(vars(record.spec.recipe).values())]
        for point in _points(record)
    ]
    table = pd.DataFrame(rows, columns=[*_ABOUT.split(), "step", *MEASURES, *Recipe.model_fields])
    table = table.drop_duplicates(["run", "precision", "step"])
    return table.sort_values(["dataset", "study", "activation", "seed", "run", "precision", "step"])


def every_run(stores: Sequence[Store]) -> pd.DataFrame:
    """A row for each record, with the recipe settings that are not the defaults."""
    default = vars(Recipe())
    rows = [
        {
            **about,
            "test_accuracy": next((p.test_accuracy for p in list(_points(record))[-1:]), None),
            "recipe": " ".join(
                f"{k}={v}" for k, v in vars(record.spec.recipe).items() if v != default[k]
            ),
        }
        for about, record in _described(stores)
    ]
    table = pd.DataFrame(rows, columns=[*_ABOUT.split(), "test_accuracy", "recipe"])
    return table.sort_values(["dataset", "recipe", "activation", "seed", "steps"])


def as_csv(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    safe = table.copy()
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        spelling = {
            text: f"'{text}"
            for text in safe[column].dropna().unique()
            if isinstance(text, str) and text.startswith(("=", "+", "-", "@", "\t", "\r"))
        }
        safe[column] = safe[column].replace(spelling)
    return safe.to_csv(index=False, lineterminator="\n")
