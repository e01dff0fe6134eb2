"""Each notebook's parameters and their defaults, and the YAML files that set them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field

from signrelu.errors import SignReLUError, unknown
from signrelu.settings.base import AnyCase, Real, Settings, Whole, as_typed, items
from signrelu.settings.protocols import PROTOCOLS
from signrelu.settings.study import Activations, Study


class Architecture(Settings):
    classes: Whole = Field(10, ge=2, le=10_000, description="Outputs of the softmax.")
    order: Annotated[Literal["paper", "tutorial"], AnyCase] = Field(
        "paper", description=Study.model_fields["order"].description
    )


class Curve(Settings):
    reach: Real = Field(5, gt=0, le=1e6, description="Curves run from -reach to reach.")


class SignReLUCurve(Curve):
    a: Annotated[tuple[Real, ...], BeforeValidator(items)] = as_typed(
        "0,0.25,0.5,1,2", min_length=1, max_length=8, description="The values of a to draw."
    )


class Gallery(Curve):
    activations: Activations = as_typed(
        PROTOCOLS["leaderboard"].shared["activations"], description="The activations to draw."
    )
    seed: Whole = Field(0, ge=0, description="Seed of the worked examples' points.")


class Boundaries(Settings):
    units: Whole = Field(4, ge=1, le=256, description="Hidden units in the drawn networks.")
    seed: Whole = Field(0, ge=0, description="Seed of their weights.")


class Speed(Settings):
    benchmark: str = Field(
        "", description="A file from signrelu bench; empty for the published one."
    )


@dataclass(frozen=True)
class Notebook:
    model: type[Settings]
    defaults: dict[str, Any] = field(default_factory=dict)
    study: str = ""  # the protocol whose runs it shows
    follows_book: bool = True  # whether `signrelu book -p` reaches it

    @property
    def names(self) -> list[str]:
        """Its parameters, those that readers change most first."""
        varied = PROTOCOLS[self.study].varied if self.study else set()
        order = dict.fromkeys(
            ["activations", "seeds", "steps", "dataset", *self.model.model_fields]
        )
        return [name for name in order if name in self.model.model_fields and name not in varied]


# The part of a study that is published, while the rest has still to run.
PUBLISHED_PART: dict[str, dict[str, Any]] = {
    "full_length": {"seeds": 1},
}


def _of(study: str, follows_book: bool = True) -> Notebook:
    defaults = PROTOCOLS[study].shared | PUBLISHED_PART.get(study, {})
    return Notebook(Study, defaults, study, follows_book)


_DEMONSTRATION = {
    "activations": "signrelu",
    "dataset": "digits",
    "seeds": 1,
    "steps": 150,
    "batch_size": 16,
    "lr": 0.05,
    "workers": 1,
}
NOTEBOOKS = {
    "architectures": Notebook(Architecture),
    "relu": Notebook(Curve),
    "softsign": Notebook(Curve),
    "signrelu": Notebook(SignReLUCurve),
    "accuracy": _of("headline"),
    "full_length": _of("full_length"),
    "convergence": _of("headline"),
    "parameter": _of("parameter"),
    "dead_units": _of("learning_rate"),
    "mean_shift": _of("headline"),
    "sparsity": _of("sparsity"),
    "depth": _of("depth"),
    "saturation": _of("softsign"),
    "faults": _of("headline"),
    "tanh": _of("tanh"),
    "mathematics": Notebook(Boundaries),
    "neurons": Notebook(Gallery, follows_book=False),
    "learning_rate": _of("learning_rate"),
    "rivals": _of("rivals"),
    "carry_over": _of("carry_over"),
    "leaderboard": _of("leaderboard"),
    "try_it": Notebook(Study, _DEMONSTRATION, follows_book=False),
    "baseline": _of("tutorial", follows_book=False),
    "precision": _of("precision", follows_book=False),
    "speed": Notebook(Speed),
}


def parameters(notebook: str, given: Mapping[str, Any]) -> Any:
    """The notebook's settings, validated, with `given` in place of their defaults."""
    if notebook not in NOTEBOOKS:
        raise unknown("notebook", notebook, NOTEBOOKS)
    entry = NOTEBOOKS[notebook]
    for name in given.keys() & entry.model.model_fields.keys() - set(entry.names):
        raise SignReLUError(f"{name} is what the {notebook} notebook varies, so it cannot be set.")
    return entry.model.checked({**entry.defaults, **given})


def parameter_name(typed: str) -> str:
    return typed.strip().replace("-", "_")


def read_yaml(path: Path) -> dict[str, Any]:
    """Values stay text, so that they mean what they would on the command line."""
    content = path.read_bytes()
    try:
        values = yaml.load(content, yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise SignReLUError(
            f"{path} is not valid YAML: {' '.join(str(error).split())[:200]}"
        ) from None
    if not isinstance(values, dict):
        raise SignReLUError(f"{path} should hold lines such as 'steps: 2000'.")
    tree = yaml.compose(content, yaml.BaseLoader)  # loading keeps only the last of a repeated key
    keys = [key.value for key, _ in tree.value] if tree and values else []
    for name, times in Counter(map(parameter_name, keys)).items():
        if times > 1:
            raise SignReLUError(f"{path} sets {name} {times} times.")
    return {parameter_name(key): value for key, value in values.items()}
