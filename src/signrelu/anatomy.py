"""Tables that describe the real modules: an activation's curve, and the network's shapes."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import torch

from signrelu.nn.layers import Conv, max_pool
from signrelu.nn.networks import INPUT
from signrelu.runs.requests import loaded
from signrelu.settings.activations import Activation, parse_activations
from signrelu.settings.recipe import Recipe
from signrelu.training.build import build_network, factory

POINTS = 1001  # odd, so that 0 is among them


def ready(activations: Any) -> list[Activation]:
    return loaded(parse_activations(activations))


def activation_curves(activations: Iterable[Activation], reach: float = 5) -> pd.DataFrame:
    """Each activation's value, and its derivative by autograd, as it acts in evaluation."""
    parts = []
    for activation in activations:
        x = (reach * torch.arange(1 - POINTS, POINTS, 2) / (POINTS - 1))[None].requires_grad_()
        y = factory(activation)().eval()(x.clone())
        (slope,) = torch.autograd.grad(y.sum(), x)
        columns = {"x": x, "value": y, "derivative": slope}
        table = pd.DataFrame({name: t.detach()[0].numpy() for name, t in columns.items()})
        parts.append(table.assign(label=activation.label))
    return pd.concat(parts, ignore_index=True)


@torch.no_grad()
def layer_shapes(classes: int = 10, order: str = "paper") -> pd.DataFrame:
    """Each stage of the network: its kind, the shape of its output, and its parameters."""
    network = build_network(torch.nn.ReLU, Recipe.checked({"order": order}), 0, classes)
    x = torch.zeros(1, *INPUT)
    rows = [("input", "input", tuple[int, ...](INPUT), 0)]

    def note(name: str, kind: str, *parameters: torch.Tensor) -> None:
        rows.append((name, kind, tuple(x.shape[1:]), sum(p.numel() for p in parameters)))

    for name, layer in zip(network.hidden, network.layers(), strict=True):
        x = layer.weigh(x)
        is_conv = isinstance(layer, Conv)
        note(name, "convolution" if is_conv else "fully connected", layer.weight, layer.bias)
        if isinstance(layer, Conv):
            stages = [("pool", "pooling"), ("norm", "normalisation")]
            for prefix, kind in stages[:: -1 if layer.norm_first else 1]:
                x = max_pool(x) if prefix == "pool" else layer.norm(x)
                note(prefix + name[-1], kind)
    x = network.logits(x)
    note("softmax", "softmax", network.weight, network.bias)
    return pd.DataFrame(rows, columns=["name", "kind", "shape", "parameters"])
