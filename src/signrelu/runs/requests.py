"""From a study to the runs that it needs, and what became of each."""

from dataclasses import dataclass
from typing import Any, Literal

from signrelu.datasets.sources import identify
from signrelu.errors import SignReLUError
from signrelu.record import MEASURES, Record
from signrelu.settings.activations import BUILTINS, Activation
from signrelu.settings.run import RunSpec
from signrelu.settings.study import Study


@dataclass(frozen=True)
class Request:
    spec: RunSpec
    steps: int
    precision: str
    study: str  # the protocol or command that asks


@dataclass(frozen=True)
class Outcome:
    request: Request
    source: Literal["published", "stored", "trained", "failed"]
    record: Record | None = None
    error: str = ""

    @property
    def cached(self) -> bool:
        return self.source in ("published", "stored")

    def summary(self) -> dict[str, Any]:
        """The run as `--json` prints it."""
        spec, record = self.request.spec, self.record
        return {
            "activation": spec.activation.text,
            "seed": spec.seed,
            "steps": self.request.steps,
            "dataset": spec.data.name,
            **{name: record and getattr(record.final, name) for name in MEASURES},
            "status": record.status if record else "failed",
            "cached": self.cached,
            "source": self.source,
            "precision": record and record.arithmetic,
            "hardware": record and record.hardware,
            "run": spec.identity,
            **({"error": self.error} if self.error else {}),
        }


def loaded(activations: tuple[Activation, ...]) -> list[Activation]:
    """Each ready to train, and with a name of its own."""
    ready: dict[str, Activation] = {}
    for activation in activations:
        if not activation.builtin and not activation.fingerprint:
            from signrelu.own_activation.load import load  # needs torch, which is slow to import

            activation = load(activation)
        for other in ready.values():
            if _what(other) == _what(activation):
                raise SignReLUError(f"activations: {activation.text} repeats {other.text}.")
        name, copies = activation.name, 1
        while activation.text in ready or (activation.fingerprint and activation.name in BUILTINS):
            copies += 1
            activation = activation.model_copy(update={"name": f"{name} ({copies})"})
        ready[activation.text] = activation
    return list(ready.values())


def _what(activation: Activation) -> tuple[str, dict[str, Any]]:
    return activation.fingerprint or activation.name, activation.settings


def requests_for(study: Study, name: str = "") -> list[Request]:
    """Seed by seed, so that whole pairs finish first."""
    activations, data, recipe = loaded(study.activations), identify(study.dataset), study.recipe
    if data.name == "digits":
        recipe = recipe.model_copy(update={"flip": False})
    return [
        Request(
            RunSpec(activation=activation, seed=seed, recipe=recipe, data=data),
            study.steps,
            study.precision,
            name,
        )
        for seed in study.seeds
        for activation in activations
    ]
