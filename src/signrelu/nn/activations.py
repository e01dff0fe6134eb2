"""The activations in the sources that torch lacks, and what the network may assume of any."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from signrelu.nn.sign_relu import SignReLU


class SShapedReLU(nn.Module):
    """Jin et al. (2016): slope 1 between two learnt thresholds, and learnt slopes outside them."""

    def __init__(self, left: float, left_slope: float, right: float, right_slope: float) -> None:
        super().__init__()
        self.left = nn.Parameter(torch.tensor(left))
        self.left_slope = nn.Parameter(torch.tensor(left_slope))
        self.right = nn.Parameter(torch.tensor(right))
        self.right_slope = nn.Parameter(torch.tensor(right_slope))

    def forward(self, x: Tensor) -> Tensor:
        below, above = (self.left - x).relu(), (x - self.right).relu()
        return x - (self.left_slope - 1) * below + (self.right_slope - 1) * above


class BentIdentity(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x + ((x * x + 1).sqrt() - 1) / 2


def _straight_through(value: Tensor, surrogate: Tensor) -> Tensor:
    """`value` on the way forward, and the gradient of `surrogate` on the way back."""
    return value.to(surrogate.dtype) + (surrogate - surrogate.detach())


class Heaviside(nn.Module):
    """A step. Its true gradient is 0, so it trains as if its slope were 1 on [-1, 1]."""

    def forward(self, x: Tensor) -> Tensor:
        return _straight_through(x >= 0, x.clamp(-1, 1))


class StochasticBinary(nn.Module):
    """Fires with probability sigmoid(x), with the sigmoid's gradient. Evaluates to its mean."""

    def forward(self, x: Tensor) -> Tensor:
        chance = x.sigmoid()
        return _straight_through(torch.rand_like(x) < chance, chance) if self.training else chance


class SparseReLU(nn.Module):
    """ReLU that also silences whatever is not `z` standard deviations above its image's mean.

    A fixed threshold would not vary sparsity, because the biases learn to undo it.
    """

    def __init__(self, z: float) -> None:
        super().__init__()
        self.z = z

    def forward(self, x: Tensor) -> Tensor:
        values, within_image = x.detach(), tuple(range(1, x.dim()))
        mean = values.mean(within_image, keepdim=True)
        variance = values.square().mean(within_image, keepdim=True) - mean.square()
        threshold = (mean + self.z * variance.relu().sqrt()).relu()
        return x * (values - threshold).relu_().sign_()


class Function(nn.Module):
    """A plain function as a layer."""

    def __init__(self, function: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x)


def commutes_with_pooling(activation: nn.Module) -> bool:
    """Whether it is known to be fixed, elementwise and non-decreasing, with its true gradient.

    Types are matched exactly, since a subclass could be anything.
    """
    slopes = {SignReLU: "a", nn.LeakyReLU: "negative_slope", nn.ELU: "alpha"}
    if type(activation) in slopes:
        slope = getattr(activation, slopes[type(activation)])
        return not isinstance(slope, Tensor) and slope >= 0
    rising = (nn.ReLU, nn.Softsign, nn.Tanh, nn.Sigmoid, nn.SELU, nn.Softplus, nn.Identity)
    return type(activation) in (*rising, BentIdentity)


def is_safe_in_bfloat16(activation: nn.Module) -> bool:
    """Whether it rounds only once each way, and finds its gradient from its input or a sign.

    Others lose their small gradients to rounding (Softsign's, by 5% at x = 10).
    """
    single = (nn.ReLU, nn.LeakyReLU, nn.ELU, nn.SELU, nn.Softplus, nn.GELU, nn.SiLU, nn.Mish)
    return type(activation) in (*single, nn.Identity, SignReLU)
