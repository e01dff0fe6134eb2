"""What a run leaves behind, and the steps at which it is measured."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from signrelu.settings.run import RunSpec
from signrelu.settings.study import Precision

FORMAT = 1
WINDOW = 100  # training loss and accuracy are means over this many steps
EARLY_EVALUATIONS = (100, 250, 500, 1000, 1500, 2000, 3000, 4000, 5000, 7500)
LATER_EVALUATIONS = 5000
MEASURES = ("test_accuracy", "raw_test_accuracy", "train_loss", "train_accuracy", "train_seconds")
HISTOGRAM_RANGE, HISTOGRAM_BINS = (-2.0, 4.0), 24


def is_scheduled(step: int) -> bool:
    """Whether every run evaluates here. It ignores length, so long runs contain short ones."""
    return step in EARLY_EVALUATIONS or step % LATER_EVALUATIONS == 0


def evaluated_steps(steps: int) -> list[int]:
    later = range(LATER_EVALUATIONS, steps, LATER_EVALUATIONS)
    return sorted({*(step for step in EARLY_EVALUATIONS if step < steps), *later, steps})


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", ser_json_inf_nan="constants", defer_build=True)


class LayerProbe(Part):
    """One hidden layer's activation, on the probe images."""

    name: str
    channels: int
    dead: str  # a bit for each channel, in hexadecimal: |f'| < 0.01 on every probe image
    mean: float
    zeros: float  # percent of outputs
    saturated: float  # percent of outputs with |f'| < 0.01
    histogram: list[int]  # parts per 10,000; the end bins hold all beyond them
    gradient: float  # norm of the loss's gradient at the activation's input
    weight_gradient: float
    learnt: list[float] = []  # the mean of each of the activation's own parameters


class Evaluation(Part):
    step: int
    test_accuracy: float  # percent, with the averaged weights
    raw_test_accuracy: float
    class_accuracy: list[float | None] = []
    train_loss: float | None = None  # cross-entropy, without the decay term
    train_accuracy: float | None = None
    train_seconds: float  # so far, with evaluation
    evaluation_seconds: float
    layers: list[LayerProbe] = []
    faults: dict[str, float] = {}  # accuracy under each "kind:level"


class Record(Part):
    format: Literal[1] = 1
    spec: RunSpec
    study: str  # the one that first asked for the run
    precision: Precision
    simulated: bool = False  # bfloat16, on a CPU that has no instructions for it
    hardware: str = ""
    versions: dict[str, str] = {}
    classes: list[str] = []
    steps: int = 0
    seconds: float = 0
    evaluation_seconds: float = 0
    diverged_at: int | None = None
    initial_layers: list[LayerProbe] = []
    losses: list[float] = []  # one for each WINDOW steps
    accuracies: list[float] = []
    evaluations: list[Evaluation] = []

    @property
    def status(self) -> str:
        if self.diverged_at is not None:
            return "diverged"
        return "completed" if self.evaluations and self.final.step == self.steps else "unfinished"

    @property
    def arithmetic(self) -> str:
        return f"simulated {self.precision}" if self.simulated else self.precision

    @property
    def final(self) -> Evaluation:
        return self.evaluations[-1]

    def at(self, steps: int) -> "Record | None":
        """The record that a run of `steps` steps would have left, if this one can tell."""
        diverged = self.diverged_at is not None and self.diverged_at <= steps
        measured = {point.step: point for point in self.evaluations}
        if not diverged and steps not in measured:
            return None
        points = [measured.get(step) or self._chance(step) for step in evaluated_steps(steps)]
        return self.model_copy(
            update={
                "steps": steps,
                "seconds": points[-1].train_seconds,
                "evaluation_seconds": points[-1].evaluation_seconds,
                "diverged_at": self.diverged_at if diverged else None,
                "losses": self.losses[: steps // WINDOW],
                "accuracies": self.accuracies[: steps // WINDOW],
                "evaluations": points,
            }
        )

    def _chance(self, step: int) -> Evaluation:
        return Evaluation(
            step=step,
            test_accuracy=100 / len(self.classes),
            raw_test_accuracy=100 / len(self.classes),
            train_seconds=self.seconds,
            evaluation_seconds=self.evaluation_seconds,
        )
