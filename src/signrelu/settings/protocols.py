"""The book's studies: arms, seeds, endpoints and margins, each fixed before its first run.

Where a claim is about one activation, that is the last one listed.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from signrelu.settings.activations import BUILTINS

POINTS_MARGIN = 0.5  # of accuracy, or of any other percentage
RATIO_MARGIN = 1.1
TARGETS = (60, 70, 75, 80)  # percent test accuracy


@dataclass(frozen=True)
class Tuning:
    """Each activation takes the rate that does best with seed 0, away from the test set."""

    rates: tuple[float, ...]
    steps: int
    by: Literal["test_accuracy", "train_accuracy"]


@dataclass(frozen=True)
class Protocol:
    question: str
    endpoint: str
    groups: dict[str, dict[str, Any]]  # by label; each overrides `shared`
    shared: dict[str, Any]
    tuning: Tuning | None = None
    fewer_seeds: dict[str, int] = field(default_factory=dict)  # arms with only the first few

    @property
    def varied(self) -> set[str]:
        """The settings that the study itself decides, in every group."""
        return set.intersection(*map(set, self.groups.values())) | (
            {"lr"} if self.tuning else set()
        )


_PAIR = "relu,signrelu"
_UNREGULARISED = {"weight_decay": 0, "crop": False, "flip": False, "contrast": 0}

PROTOCOLS = {
    "headline": Protocol(
        "Is SignReLU more accurate than ReLU and Softsign, and does it get there sooner?",
        "Test accuracy at the last step; steps and seconds to each target. For the mechanisms, at "
        "the last step: each layer's distance of the mean output from 0 (claim 5), and accuracy "
        "lost to each fault at level 0.2 (claim 9).",
        {"": {}},
        {"activations": "relu,softsign,signrelu", "seeds": 10, "steps": 10_000},
    ),
    "full_length": Protocol(
        "Does any lead last to the tutorial's full length?",
        "Test accuracy at the last step.",
        {"": {}},
        {"activations": "relu,softsign,signrelu", "seeds": 8, "steps": 60_000},
        fewer_seeds={"softsign": 3},
    ),
    "rivals": Protocol(
        "Is SignReLU any different from ELU or leaky ReLU?",
        "Test accuracy at the last step.",
        {"": {}},
        {"activations": "elu,leaky_relu,signrelu", "seeds": 10, "steps": 5000},
    ),
    "learning_rate": Protocol(
        "Is SignReLU's lead only a better-suited learning rate?",
        "Held-out accuracy at the last step, at each rate and at each activation's best. For "
        "claim 4, at 0.1 and 0.2: the share of channels dead at the last step, and the share of "
        "those ever dead that came back.",
        {f"lr = {lr}": {"lr": lr} for lr in (0.03, 0.1, 0.2)},
        {"activations": _PAIR, "seeds": 5, "steps": 5000, "holdout": True},
    ),
    "parameter": Protocol(
        "Which a is best, and is a = 0 ReLU?",
        "Held-out accuracy at the last step, against ReLU.",
        {"": {}},
        {
            "activations": [
                "relu",
                *(f"signrelu:a={a}" for a in (0, 0.1, 0.25, 0.5, 1, 2)),
                "signrelu:learnable=true",
            ],
            "seeds": 5,
            "steps": 5000,
            "holdout": True,
        },
    ),
    "leaderboard": Protocol(
        "How do all the activations rank?",
        "Test accuracy at the last step. Descriptive: no verdicts.",
        {"": {}},
        {
            "activations": [name for name in BUILTINS if name != "sparse_relu"],
            "seeds": 3,
            "steps": 5000,
        },
        Tuning((0.02, 0.1, 0.3), 2000, "test_accuracy"),
    ),
    "carry_over": Protocol(
        "Does the result carry over to other networks, optimisers and data?",
        "Test accuracy at the last step.",
        {
            "the tutorial's order": {"order": "tutorial"},
            "BatchNorm for LRN": {"norm": "batch"},
            "Adam at 0.001": {"optimizer": "adam", "lr": 0.001},
            "Fashion-MNIST": {"dataset": "fashion_mnist"},
        },
        {"activations": _PAIR, "seeds": 5, "steps": 3000},
    ),
    "sparsity": Protocol(
        "Does too much sparsity hurt? (claim 6)",
        "Test accuracy at the last step, sparsest arm against ReLU.",
        {"": {}},
        {
            "activations": ["relu", *(f"sparse_relu:z={z}" for z in (1, 2, 3))],
            "seeds": 3,
            "steps": 3000,
        },
    ),
    "depth": Protocol(
        "Does ReLU keep gradients from vanishing, where sigmoid squeezes them? (claim 7)",
        "The first layer's gradient norm over the last's, before training.",
        {"": {}},
        {
            "activations": "sigmoid,tanh,softsign,signrelu,relu",
            "seeds": 5,
            "steps": 1000,
            "network": "deep",
            "lr": 0.03,
        },
    ),
    "softsign": Protocol(
        "Is Softsign gentler, more robust and quicker than tanh? (claim 8)",
        "At scale 1: the saturated share at the last step, and steps to 60%. Robustness: the "
        "accuracy lost from a seed's best scale to its worst.",
        {f"scale {scale}": {"init_scale": scale} for scale in (0.25, 1, 4, 16)},
        {"activations": "tanh,softsign", "seeds": 3, "steps": 3000},
    ),
    "tanh": Protocol(
        "Does ReLU train six times faster than tanh? (claim 10)",
        "Steps to 25% training error, with no regularisation; the ratio is held against 6.",
        {"": {}},
        {"activations": "tanh,relu", "seeds": 3, "steps": 3000, **_UNREGULARISED},
        Tuning((0.03, 0.1, 0.3), 1500, "train_accuracy"),
    ),
    "tutorial": Protocol(
        "Does ReLU match the outside figure for the tutorial's own network?",
        "Test accuracy at the last step, which should be within a point of 77.5%.",
        {"": {}},
        {"activations": "relu", "seeds": 3, "steps": 5000, "order": "tutorial"},
    ),
    "precision": Protocol(
        "Does bfloat16 change the result?",
        "Test accuracy at the last step, against float32.",
        {precision: {"precision": precision} for precision in ("float32", "bfloat16")},
        {"activations": _PAIR, "seeds": 5, "steps": 2000},
    ),
}
