"""A question to put to the store: which activations, seeds and recipe, and how to run them."""

import numbers
from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from signrelu.settings.activations import Activation, parse_activations
from signrelu.settings.base import AnyCase, Real, Settings, Whole, as_typed, items
from signrelu.settings.recipe import Recipe

MOST_SEEDS = 1000
MOST_STEPS = 10_000_000
Precision = Literal["float32", "bfloat16"]
Seed = Annotated[Whole, Field(ge=0, lt=2**63)]
Activations = Annotated[
    tuple[Activation, ...], BeforeValidator(parse_activations), Field(min_length=1)
]


def _count_or_list(value: Any) -> Any:
    text = str(value).strip()
    if not (isinstance(value, numbers.Number) or text.lstrip("-+").replace("_", "").isdigit()):
        return items(value)
    if isinstance(value, bool) or not (1 <= float(text) <= MOST_SEEDS and float(text) % 1 == 0):
        raise ValueError(f"should be a count from 1 to {MOST_SEEDS}, or a list such as 0,1,2")
    return range(int(float(text)))


def _distinct(seeds: tuple[int, ...]) -> tuple[int, ...]:
    if not 1 <= len(seeds) <= MOST_SEEDS:
        raise ValueError(f"should list from 1 to {MOST_SEEDS} seeds")
    seed, times = Counter(seeds).most_common(1)[0]
    if times > 1:
        raise ValueError(f"seed {seed} is repeated")
    return seeds


Seeds = Annotated[tuple[Seed, ...], BeforeValidator(_count_or_list), AfterValidator(_distinct)]


class Execution(Settings):
    """Where and how runs are trained. None of this is part of a run's identity."""

    device: Annotated[str, AnyCase] = Field("auto", description="auto, cpu, cuda or cuda:N.")
    precision: Annotated[Literal["auto", "float32", "bfloat16"], AnyCase] = Field(
        "auto", description="auto (bfloat16 where the hardware has it), float32 or bfloat16."
    )
    workers: Whole = Field(
        0, ge=0, le=1024, description="Processes that train; 0 means one a core, or three a GPU."
    )
    scheduler: str = Field("", description="Address of a Dask scheduler to train on.")
    checkpoint_seconds: Real = Field(15, gt=0, le=60, description="Time between checkpoints.")
    fresh: bool = Field(False, description="Train even if a result is stored.")

    @field_validator("device")
    @classmethod
    def _known_device(cls, device: str) -> str:
        if device not in ("auto", "cpu", "cuda") and not (
            device.startswith("cuda:") and device[5:].isdigit()
        ):
            raise ValueError("should be auto, cpu, cuda or cuda:N")
        return device


class Study(Execution, Recipe):
    """Each activation is trained with each seed."""

    activations: Activations = as_typed(
        "relu,softsign,signrelu", description="Activations; the first is the baseline."
    )
    seeds: Seeds = as_typed(5, description="A count, or a list such as 0,1,2.")
    steps: Whole = Field(5000, ge=1, le=MOST_STEPS, description="Training steps in each run.")
    dataset: Annotated[str, BeforeValidator(str)] = Field(
        "cifar10", description="cifar10, fashion_mnist, digits, an image folder or an .npz file."
    )

    @property
    def recipe(self) -> Recipe:
        return Recipe(**{name: getattr(self, name) for name in Recipe.model_fields})

    def but(self, **changes: Any) -> "Study":
        """This study with some settings changed."""
        return Study.checked({name: getattr(self, name) for name in Study.model_fields} | changes)
