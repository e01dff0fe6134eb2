"""The first convolution, whose three channels leave cuDNN's tensor-core kernels mostly idle.

A pixel's 5x5x3 patch and a 1 for the bias are one row of a matrix, gathered as it is needed.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.autograd.function import once_differentiable

from signrelu.nn.gpu.launch import CHANNELS, launch
from signrelu.nn.layout import pixels, planes

SIDE, AREA, ROWS = tl.constexpr(24), tl.constexpr(24 * 24), tl.constexpr(64)
TAPS, WIDTH = tl.constexpr(75), tl.constexpr(128)  # a tile's sides are powers of two
GROUP = tl.constexpr(3 * 64)  # pixels in one program: a third of an image


@triton.jit
def _patches(images: tl.tensor, pixel: tl.tensor) -> tl.tensor:
    tap = tl.arange(0, WIDTH)[None, :]
    down, along = tap // 15 - 2, tap % 15 - 6  # in rows, and in numbers along a row
    row, place = pixel % AREA // SIDE + down, pixel % SIDE * 3 + along
    inside = (tap < TAPS) & (row >= 0) & (row < SIDE) & (place >= 0) & (place < 3 * SIDE)
    patches = tl.load(images + pixel * 3 + (down * 3 * SIDE + along), inside, 0.0)
    return tl.where(tap == TAPS, 1.0, patches).to(patches.dtype)


@triton.jit
def _convolve(
    images: tl.tensor, weight: tl.tensor, bias: tl.tensor, features: tl.tensor, count: tl.tensor
) -> None:
    tap, channel = tl.arange(0, WIDTH)[:, None], tl.arange(0, CHANNELS)[None, :]
    filters = tl.load(weight + channel * TAPS + tap, tap < TAPS, 0.0)
    filters = tl.where(tap == TAPS, tl.load(bias + channel), filters).to(images.dtype.element_ty)
    for start in range(0, GROUP, ROWS):
        pixel = tl.program_id(0) * GROUP + start + tl.arange(0, ROWS)[:, None]
        tl.store(features + pixel * CHANNELS + channel, tl.dot(_patches(images, pixel), filters))


@triton.jit
def _filter_gradients(
    images: tl.tensor, grad: tl.tensor, sums: tl.tensor, count: tl.tensor
) -> None:
    tap, channel = tl.arange(0, WIDTH)[None, :], tl.arange(0, CHANNELS)[:, None]
    total = tl.zeros((CHANNELS, WIDTH), tl.float32)
    for start in range(0, GROUP, ROWS):
        pixel = tl.program_id(0) * GROUP + start + tl.arange(0, ROWS)
        above = tl.load(grad + pixel[None, :] * CHANNELS + channel)
        total = tl.dot(above, _patches(images, pixel[:, None]), total)
    at = (tl.program_id(0) * CHANNELS + channel) * (TAPS + 1) + tap
    tl.store(sums + at, total, tap <= TAPS)


class Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, images: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(images)
        features = images.new_empty(*images.shape[:3], len(bias))
        launch(_convolve, images.shape[:3].numel(), GROUP, images, pixels(weight), bias, features)
        return features

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        count = grad.shape[:3].numel()
        # A sum for each program, since atomic additions would not repeat bit for bit.
        sums = grad.new_empty(count // GROUP.value, 64, TAPS.value + 1, dtype=torch.float32)
        launch(_filter_gradients, count, GROUP, *ctx.saved_tensors, grad.contiguous(), sums)
        total = sums.sum(0)
        return None, planes(total[:, :-1].view(64, 5, 5, 3)), total[:, -1]


def convolve(images: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """(N, 3, 24, 24) to (N, 64, 24, 24). The images get no gradient."""
    return planes(Convolve.apply(pixels(images), weight, bias))
