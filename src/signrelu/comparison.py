"""`compare`: the one call behind the command, the notebooks and the Python interface."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, Self

import pandas as pd

from signrelu.analysis import contrasts, tables, wording
from signrelu.datasets import sources
from signrelu.errors import SignReLUError
from signrelu.record import Record
from signrelu.runs.obtain import obtain
from signrelu.runs.requests import Outcome, requests_for
from signrelu.settings.activations import Activation
from signrelu.settings.study import Study


def compare(activations: Any, **settings: Any) -> "Comparison":
    """Train each activation with each seed, unless it is stored, and test each against the first.

    An activation is a built-in name (`"leaky_relu:alpha=0.1"`), an import path,
    `"file.py:Name"`, or a function, module class or module. `settings` are the options of
    `signrelu compare`, such as `steps`, `seeds`, `lr` and `dataset`.
    """
    return Comparison.of(Study.checked({"activations": activations, **settings}), "compare")


@dataclass(frozen=True, repr=False)
class Comparison:
    """The runs of one study, and their paired differences. It shows itself in a notebook."""

    study: Study
    outcomes: Sequence[Outcome]

    @classmethod
    def of(cls, study: Study, name: str) -> Self:
        return cls(study, obtain(requests_for(study, name), study))

    def complete(self) -> Self:
        """Itself, or an error if a run failed. A run that diverged has not failed."""
        if failed := [outcome for outcome in self.outcomes if outcome.error]:
            raise SignReLUError(
                f"{len(failed)} of {len(self.outcomes)} runs failed. "
                f"{failed[0].request.spec}: {failed[0].error}"
            )
        return self

    @property
    def records(self) -> list[Record]:
        return [outcome.record for outcome in self.outcomes if outcome.record]

    @property
    def activations(self) -> list[Activation]:
        used = [outcome.request.spec.activation for outcome in self.outcomes]
        return list({activation.text: activation for activation in used}.values())

    def to_frame(self) -> pd.DataFrame:
        """A row for each run, with the fields of `--json`."""
        return pd.DataFrame(outcome.summary() for outcome in self.outcomes)

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row for each run and evaluated step."""
        return tables.curves(self.records)

    def scores(self, measure: str = "test_accuracy") -> pd.DataFrame:
        """`measure` at the last step: a row for each seed, and a column for each activation."""
        found = tables.scores(self.records, measure)
        return found.reindex(columns=[activation.label for activation in self.activations])

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each activation's gain over the first, with its interval, p and verdict."""
        judged = contrasts.against_first(self.scores())
        return judged.assign(verdict=judged["verdict"].where(judged["n"] > 0, "no runs"))

    @property
    def title(self) -> str:
        used = dict.fromkeys(outcome.request.spec.data for outcome in self.outcomes)
        data = " and ".join(map(sources.label, used))
        scored = " (held-out training images)" if self.study.holdout else ""
        steps, seeds = self.study.steps, len(self.study.seeds)
        return f"{data}{scored}, {wording.counted(steps, 'step')}, {wording.counted(seeds, 'seed')}"

    @property
    def score_name(self) -> str:
        """What the records' `test_accuracy` is, in these runs."""
        return "Held-out accuracy" if self.study.holdout else "Test accuracy"

    def tables(self) -> list[pd.DataFrame]:
        """The means and, with more than one activation, the differences, worded for reading."""
        means = wording.mean_table(contrasts.means(self.scores()), self.score_name)
        return [means, wording.contrast_table(self.differences)][: len(self.activations)]

    def notes(self) -> list[str]:
        claim = "Each verdict is on the claim that the first named is the more accurate."
        reading = [claim, *wording.correction_notes(self.differences)]
        return reading * (len(self.activations) > 1) + wording.provenance(self.outcomes)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        typed = {activation.label: activation.text for activation in self.activations}
        differences = self.differences.drop(columns=["where", "is_ratio", "more", "less"]).assign(
            subject=lambda table: table["subject"].map(typed),
            rival=lambda table: table["rival"].map(typed),
        )
        names = {"subject": "activation", "rival": "baseline", "effect": "difference"}
        return {
            "runs": [outcome.summary() for outcome in self.outcomes],
            "differences": json.loads(differences.rename(columns=names).to_json(orient="records")),
        }

    def report(self, path: str | Path) -> None:
        """Write one self-contained HTML page."""
        from signrelu.publish.report import write_report  # plotting is slow to import

        write_report(self, Path(path))

    def __repr__(self) -> str:
        shown = [table.to_string(index=False) for table in self.tables()]
        return "\n\n".join([self.title, *shown, "\n".join(self.notes())])

    def _repr_html_(self) -> str:
        shown = "".join(table.to_html(index=False, border=0) for table in self.tables())
        notes = "<br>".join(map(escape, self.notes()))
        title = f"<p><b>{escape(self.title)}</b></p>"
        return f'<div class="tex2jax_ignore">{title}{shown}<p>{notes}</p></div>'
