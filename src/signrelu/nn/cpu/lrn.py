"""Local response normalisation over 64 channels: y = x / (1 + SCALE * window sum of x^2)^0.75."""

import math
from typing import Any

import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from signrelu.nn.cpu.lanes import CHANNELS, fma, load, store, window_sum
from signrelu.nn.cpu.launch import kernel, pixels, planes


@kernel
def _normalise(x: Any, y: Any, scale: float) -> None:
    for pixel in prange(x.size // CHANNELS):
        value = load(x, pixel * CHANNELS)
        root = math.sqrt(fma(window_sum(value * value), scale, 1))
        store(y, pixel * CHANNELS, value / (root * math.sqrt(root)))


@kernel
def _gradient(x: Any, grad: Any, grad_x: Any, scale: float) -> None:
    for pixel in prange(x.size // CHANNELS):
        value = load(x, pixel * CHANNELS)
        energy = fma(window_sum(value * value), scale, 1)
        root = math.sqrt(energy)
        shared = load(grad, pixel * CHANNELS) / (energy * root * math.sqrt(root))
        through_neighbours = value * window_sum(shared * value)
        store(grad_x, pixel * CHANNELS, fma(through_neighbours, -1.5 * scale, shared * energy))


class Normalise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, scale: float) -> Tensor:
        ctx.save_for_backward(x)
        ctx.scale = scale
        y = torch.empty_like(x)
        _normalise(x, y, scale)
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (x,) = ctx.saved_tensors
        grad_x = torch.empty_like(x)
        _gradient(x, grad.contiguous(), grad_x, ctx.scale)
        return grad_x, None


def normalise(x: Tensor, scale: float) -> Tensor:
    return planes(Normalise.apply(pixels(x), scale))
