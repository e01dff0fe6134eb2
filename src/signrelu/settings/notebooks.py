"""Each notebook's parameters and their defaults, and the YAML files that set them."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BeforeValidator, Field

from signrelu.errors import SignReLUError, unknown
from signrelu.settings.base import AnyCase, Real, Settings, Whole, items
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
    a: Annotated[tuple[Real, ...], BeforeValidator(items)] = Field(
        "0,0.25,0.5,1,2", min_length=1, max_length=8, description="The values of a to draw."
    )


class Gallery(Curve):
    activations: Activations = Field(
        PROTOCOLS["leaderboard"].shared["activations"], description="The activations to draw."
    )
    seed: Whole = Field(0, ge=0, description="Seed of the worked examples' points.")


class Speed(Settings):
    benchmark: str = Field(
        "", description="A file from signrelu bench; empty for the published one."
    )


def _of(protocol: str) -> tuple[type[Settings], dict[str, Any]]:
    return Study, PROTOCOLS[protocol].shared


NOTEBOOKS: dict[str, tuple[type[Settings], dict[str, Any]]] = {
    "index": _of("headline"),
    "architectures": (Architecture, {}),
    "relu": (Curve, {}),
    "softsign": (Curve, {}),
    "signrelu": (SignReLUCurve, {}),
    "accuracy": _of("headline"),
    "try_it": (
        Study,
        {
            "activations": "relu,signrelu",
            "dataset": "digits",
            "seeds": 3,
            "steps": 250,
            "batch_size": 32,
            "lr": 0.05,
            "workers": 1,
        },
    ),
}


def parameters(notebook: str, given: Mapping[str, Any]) -> Any:
    """The notebook's settings, validated, with `given` in place of their defaults."""
    if notebook not in NOTEBOOKS:
        raise unknown("notebook", notebook, NOTEBOOKS)
    model, defaults = NOTEBOOKS[notebook]
    return model.checked({**defaults, **given})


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
    keys = [key.value for key, _ in yaml.compose(content, yaml.BaseLoader).value] if values else []
    for name, times in Counter(map(parameter_name, keys)).items():
        if times > 1:
            raise SignReLUError(f"{path} sets {name} {times} times.")
    return {parameter_name(key): value for key, value in values.items()}
