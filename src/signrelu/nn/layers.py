"""The network's hidden layers. Each takes the fastest route that computes its definition."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from signrelu.nn import fused
from signrelu.nn.activations import commutes_with_pooling, is_safe_in_bfloat16
from signrelu.nn.cpu import first_conv, second_conv
from signrelu.nn.fused import has_kernels

CHANNELS = 64


def _is_input(x: Tensor) -> bool:
    return x.shape[1:] == (3, 24, 24) and not x.requires_grad


def max_pool(x: Tensor) -> Tensor:
    """3x3, stride 2, SAME. `padding=1` would give the same shape from the wrong windows."""
    return fused.max_pool(x) if has_kernels(x) else F.max_pool2d(x, 3, 2, ceil_mode=True)


class LRN(nn.Module):
    """x / (bias + alpha * the sum of x^2 over channels within `radius`)^beta."""

    band: Tensor

    def __init__(self, radius: int, bias: float, alpha: float, beta: float) -> None:
        super().__init__()
        self.radius, self.bias, self.alpha, self.beta = radius, bias, alpha, beta
        band = torch.ones(CHANNELS, CHANNELS).triu(-radius).tril(radius)
        self.register_buffer("band", band, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        if has_kernels(x) and (self.radius, self.bias, self.beta) == (4, 1, 0.75):
            return fused.normalise(x, self.alpha)
        # A banded product, as torch's own LRN is slow and its CUDA backward is not repeatable.
        wide = x.permute(0, 2, 3, 1).to(self.band.dtype)
        energy = self.bias + self.alpha * (wide.square() @ self.band)
        return (wide * energy**-self.beta).to(x.dtype).permute(0, 3, 1, 2)


class Hidden(nn.Module):
    """Weigh, activate, finish. Weights stay float32; arithmetic is in the input's precision."""

    def __init__(self, shape: tuple[int, ...], activation: nn.Module) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(shape))
        self.bias = nn.Parameter(torch.zeros(shape[0]))
        self.activation = activation

    def weigh(self, x: Tensor) -> Tensor:
        raise NotImplementedError

    def activate(self, x: Tensor) -> Tensor:
        if is_safe_in_bfloat16(self.activation) and not getattr(self.activation, "inplace", False):
            return self.activation(x)
        # A copy, which an in-place activation is free to overwrite.
        return self.activation(x.to(self.weight.dtype, copy=True)).to(x.dtype)

    def finish(self, x: Tensor) -> Tensor:
        return x

    def forward(self, x: Tensor) -> Tensor:
        return self.finish(self.activate(self.weigh(x)))


class Local(Hidden):
    """A fully connected layer. Images are flattened channels-last, as in TensorFlow."""

    def weigh(self, x: Tensor) -> Tensor:
        flat = x.permute(0, 2, 3, 1).flatten(1) if x.dim() == 4 else x
        return F.linear(flat, self.weight.to(x.dtype), self.bias.to(x.dtype))


class Conv(Hidden):
    """A 5x5 convolution and its activation, then pooling and `norm` in either order."""

    def __init__(
        self, inputs: int, activation: nn.Module, norm: nn.Module, norm_first: bool
    ) -> None:
        super().__init__((CHANNELS, inputs, 5, 5), activation)
        self.weight.data = self.weight.data.contiguous(memory_format=torch.channels_last)
        self.norm, self.norm_first = norm, norm_first

    def weigh(self, x: Tensor) -> Tensor:
        if has_kernels(x) and x.is_cpu and x.shape[1:] == (CHANNELS, 12, 12):
            return second_conv.convolve(x, self.weight, self.bias)
        if has_kernels(x) and x.is_cuda and _is_input(x) and x.dtype == torch.bfloat16:
            return fused.kernels("first_conv", x).convolve(x, self.weight, self.bias)
        return F.conv2d(x, self.weight.to(x.dtype), self.bias.to(x.dtype), padding=2)

    def finish(self, x: Tensor) -> Tensor:
        return max_pool(self.norm(x)) if self.norm_first else self.norm(max_pool(x))

    def forward(self, x: Tensor) -> Tensor:
        if self.norm_first or not commutes_with_pooling(self.activation):
            return super().forward(x)
        # Pooling first leaves the activation a quarter of the work.
        if has_kernels(x) and x.is_cpu and _is_input(x):
            pooled = first_conv.conv_pool(x, self.weight, self.bias)
        else:
            pooled = max_pool(self.weigh(x))
        return self.norm(self.activate(pooled))
