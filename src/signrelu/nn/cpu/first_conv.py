"""The first convolution and its pooling, as one layer with a sparse backward pass.

Only each window's winner has a gradient, so a filter's gradient is a weighted sum of 144
patches per image, where the dense form spreads the gradient out and sums 576.
"""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from signrelu.nn.cpu.lanes import CHANNELS, fma, load, load16, scalar, scratch, store
from signrelu.nn.cpu.launch import kernel
from signrelu.nn.fused import pool_with_winners
from signrelu.nn.layout import pixels, planes

SIDE, PADDED, POOLED = 24, 28, 12
STRIP = 16  # five RGB pixels of one row, and one lane that is thrown away
PATCH, STRIPS = 5 * STRIP, SIDE * PADDED * STRIP
GROUP = 8  # images in one partial sum; fixed, so that the thread count changes no bit
WINNER_OFFSET = np.array([(at % 3 * PADDED + at // 3) * STRIP for at in range(9)], np.uint32)


@kernel
def _filter_gradients(grad: Any, winners: Any, padded: Any, sums: Any, bias_sums: Any) -> None:
    for group in prange(len(sums)):
        # Strips are laid out column by column, so a 5x5 patch is 80 adjacent floats.
        strips = scratch(STRIPS)
        for image in range(group * GROUP, min(len(grad), (group + 1) * GROUP)):
            for x in range(SIDE):
                for y in range(PADDED):
                    strip = load16(padded, ((image * PADDED + y) * (PADDED + 1) + x) * 3)
                    store(strips, (x * PADDED + y) * STRIP, strip)
            for channel in range(CHANNELS):
                at = (group * CHANNELS + channel) * PATCH
                upper_rows, last_row = load(sums, at), load16(sums, at + 4 * STRIP)
                for row in range(POOLED):
                    for column in range(POOLED):
                        cell = ((image * POOLED + row) * POOLED + column) * CHANNELS + channel
                        patch = (2 * column * PADDED + 2 * row) * STRIP
                        patch += scalar(WINNER_OFFSET, scalar(winners, cell))
                        weight = scalar(grad, cell)
                        upper_rows = fma(load(strips, patch), weight, upper_rows)
                        last_row = fma(load16(strips, patch + 4 * STRIP), weight, last_row)
                store(sums, at, upper_rows)
                store(sums, at + 4 * STRIP, last_row)
            total = load(bias_sums, group * CHANNELS)
            for cell in range(image * POOLED * POOLED, (image + 1) * POOLED * POOLED):
                total = total + load(grad, cell * CHANNELS)
            store(bias_sums, group * CHANNELS, total)


class ConvPool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, images: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        features = F.conv2d(images, weight.to(images.dtype), bias.to(images.dtype), padding=2)
        pooled, winners = pool_with_winners(features)
        ctx.save_for_backward(images, winners)
        return pooled

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        images, winners = ctx.saved_tensors
        padded = F.pad(pixels(images), (0, 0, 2, 3, 2, 2))  # one more column, for the spare lane
        groups = -(-len(images) // GROUP)
        sums, bias_sums = torch.zeros(groups, CHANNELS, 5, STRIP), torch.zeros(groups, CHANNELS)
        _filter_gradients(grad.contiguous(), winners, padded, sums, bias_sums)
        # NumPy adds in a fixed order; torch's order depends on the thread count.
        filters, biases = (torch.from_numpy(part.numpy().sum(0)) for part in (sums, bias_sums))
        return None, planes(filters[..., :-1].reshape(CHANNELS, 5, 5, 3)), biases


def conv_pool(images: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """(N, 3, 24, 24) to (N, 64, 12, 12). The images get no gradient."""
    return planes(ConvPool.apply(images, weight, bias))
