"""Level 1: the curves and the network, where a fault too small to move accuracy still shows."""

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F

from signrelu.anatomy import activation_curves, ready
from signrelu.check.result import Row
from signrelu.datasets.builtin import digits
from signrelu.datasets.streams import Stream, stream
from signrelu.runs.requests import requests_for
from signrelu.settings.study import Study
from signrelu.training.trainer import Trainer

CURVE_TOLERANCE = 1e-6
NETWORK_TOLERANCE = 2e-4  # relative; float32's rounding comes to about a hundredth of this


def curve_rows() -> Iterator[Row]:
    """Each of the paper's curves is a x / (|x| + 1) on the left."""
    left_scales = {"relu": 0, "softsign": 1, "signrelu": 1, "signrelu:a=0.25": 0.25}
    for text, a in left_scales.items():
        (activation,) = ready(text)
        curve = activation_curves([activation])
        x = curve["x"].to_numpy(float)
        is_straight = (x > 0) & (text != "softsign")
        closed = {
            "value": np.where(is_straight, x, a * x / (abs(x) + 1)),
            "derivative": np.where(is_straight, 1, a / (abs(x) + 1) ** 2),
        }
        error = float(np.max([abs(curve[name] - form) for name, form in closed.items()]))
        yield Row(f"{activation.label}: largest error in f and f'", 0, error, CURVE_TOLERANCE)


def measures() -> dict[str, float]:
    """SignReLU's first step in float32, on a fixed batch of the bundled digits."""
    study = Study.checked({"activations": "signrelu", "dataset": "digits", "batch_size": 16})
    trainer = Trainer(requests_for(study)[0].spec, digits(), torch.device("cpu"), torch.float32)
    network, (x, labels), found = trainer.network, trainer.batches[0], {}
    for name, layer in network.hidden.items():
        x = layer(x)
        # Uneven weights, so that outputs in the wrong places change the sum.
        weights = torch.from_numpy(stream(0, Stream.WEIGHTS).random(tuple(x.shape))) ** 8
        found[f"{name}: weighted norm of the output"] = (x * weights).norm()
    loss = F.cross_entropy(network.logits(x), labels)
    gradients = torch.autograd.grad(loss, [*(h.weight for h in network.layers()), network.weight])
    for name, gradient in zip([*network.hidden, "logits"], gradients, strict=True):
        found[f"{name}: norm of the gradient"] = gradient.double().norm()
    before = torch.nn.utils.parameters_to_vector(network.decayed())
    trainer.step()
    moved = torch.nn.utils.parameters_to_vector(network.decayed()) - before
    found["Norm of the first update"] = moved.double().norm()
    return {name: float(f"{value.item():.7g}") for name, value in found.items()}


def network_rows(expected: dict[str, float]) -> Iterator[Row]:
    found = measures()
    for name, value in expected.items():
        yield Row(name, value, found[name], NETWORK_TOLERANCE * value)
