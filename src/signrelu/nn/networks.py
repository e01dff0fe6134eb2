"""The network of the paper's Figure 2, and a deep, narrow one for watching gradients vanish."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from signrelu.nn.layers import Conv, Hidden, Local

INPUT = (3, 24, 24)
Factory = Callable[[], nn.Module]


@dataclass(frozen=True)
class Start:
    """A layer's first weights are normal with this sd, cut at 2 sd; its biases are constant."""

    sd: float
    bias: float = 0.0


class Network(nn.Module):
    """Hidden layers, then a linear layer whose outputs are the softmax's logits."""

    def __init__(self, hidden: dict[str, tuple[Hidden, Start]], classes: int, last: Start) -> None:
        super().__init__()
        self.hidden = nn.ModuleDict({name: layer for name, (layer, _) in hidden.items()})
        self.starts = [*(start for _, start in hidden.values()), last]
        self.weight = nn.Parameter(torch.zeros(classes, len(self.layers()[-1].bias)))
        self.bias = nn.Parameter(torch.zeros(classes))

    def layers(self) -> list[Hidden]:
        return [layer for layer in self.hidden.values() if isinstance(layer, Hidden)]

    def logits(self, features: Tensor) -> Tensor:
        return F.linear(features.to(self.weight.dtype), self.weight, self.bias)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.hidden.values():
            x = layer(x)
        return self.logits(x)

    def decayed(self) -> list[nn.Parameter]:
        return [layer.weight for layer in self.layers() if isinstance(layer, Local)]

    @torch.no_grad()
    def initialise(self, uniforms: Callable[[int], Tensor], scale: float = 1.0) -> None:
        """Draw the weights by inverse CDF from `uniforms(count)`, float64 numbers in [0, 1)."""
        inside = math.erf(math.sqrt(2))  # the share of a normal within 2 sd
        layers: list[Hidden | Network] = [*self.layers(), self]
        for layer, start in zip(layers, self.starts, strict=True):
            normal = math.sqrt(2) * torch.erfinv((2 * uniforms(layer.weight.numel()) - 1) * inside)
            layer.weight.copy_((scale * start.sd * normal).view(layer.weight.shape))
            layer.bias.fill_(start.bias)


def paper_network(
    activation: Factory, norm: Factory, classes: int = 10, tutorial_order: bool = False
) -> Network:
    hidden: dict[str, tuple[Hidden, Start]] = {
        "conv1": (Conv(3, activation(), norm(), False), Start(0.05)),  # to 64 x 12 x 12
        "conv2": (Conv(64, activation(), norm(), tutorial_order), Start(0.05, 0.1)),  # 64 x 6 x 6
        "local3": (Local((384, 64 * 6 * 6), activation()), Start(0.04, 0.1)),
        "local4": (Local((192, 384), activation()), Start(0.04, 0.1)),
    }
    return Network(hidden, classes, Start(1 / 192))


def deep_network(
    activation: Factory, classes: int = 10, depth: int = 12, width: int = 64
) -> Network:
    """Every activation starts from the same weights, of variance 1 / fan-in (LeCun's rule)."""
    uncut = 1 / 0.87962566  # cutting a normal at 2 sd shrinks its sd by that much
    fan_ins = [math.prod(INPUT)] + [width] * (depth - 1)
    hidden: dict[str, tuple[Hidden, Start]] = {
        f"layer{at}": (Local((width, fan_in), activation()), Start(uncut / math.sqrt(fan_in)))
        for at, fan_in in enumerate(fan_ins, 1)
    }
    return Network(hidden, classes, Start(uncut / math.sqrt(width)))
