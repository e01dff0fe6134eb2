"""One run, and the identity under which it is stored."""

import hashlib
import json
from functools import cached_property

from signrelu.settings.activations import Activation
from signrelu.settings.base import Settings
from signrelu.settings.recipe import Recipe

# Raise this when the same settings would train a different function; tests/training/test_golden.py
# notices. A change of rounding alone does not count.
NUMERICS = 1


class DataName(Settings):
    name: str  # a built-in name, or a path as the user gave it
    checksum: str


class RunSpec(Settings):
    activation: Activation
    seed: int
    recipe: Recipe
    data: DataName
    numerics: int = NUMERICS

    @cached_property
    def identity(self) -> str:
        """A digest of all that decides the result. Length, device and precision are left out.

        A recipe setting added later must be left out of this while it has the value that
        older records were trained with, or every stored run is orphaned.
        """
        facts = {
            "activation": self.activation.fingerprint or self.activation.name,
            "settings": self.activation.settings,
            "seed": self.seed,
            "recipe": self.recipe.model_dump(),
            "data": self.data.checksum,
            "numerics": self.numerics,
        }
        text = json.dumps(facts, sort_keys=True, default=repr)
        return hashlib.sha256(text.encode()).hexdigest()[:20]

    def __str__(self) -> str:
        return f"{self.activation.text} (seed {self.seed})"
