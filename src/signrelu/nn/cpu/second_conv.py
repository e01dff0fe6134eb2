"""The second convolution (5x5, 64 to 64, on 12x12) in the frequency domain.

Image and filter are each projected on 294 plane waves, cos(frequency . place + phase). There
the convolution is one 64x64 matrix product per wave: 12 times fewer multiplications.

- A period of 14 holds 12 pixels and the padding, so nothing wraps round.
- Frequencies are odd multiples of pi / 14. None is its own mirror image, so the 98 distinct
  ones need no special cases.
- Three phases t, 120 degrees apart, do a complex product in three real ones, because the sum
  over t of cos(a + t) cos(b + t) cos(c + t) is 3/4 cos(a + b + c).
"""

import functools
from typing import Any

import numpy as np
import torch
from numba import prange
from torch import Tensor
from torch.autograd.function import once_differentiable

from signrelu.nn.cpu.lanes import CHANNELS, fma, full, load, scalar, scratch, store
from signrelu.nn.cpu.launch import kernel
from signrelu.nn.layout import pixels, planes

SIDE, PERIOD = 12, 14
HALF = PERIOD // 2
WAVES = HALF * HALF * 2 * 3  # down, across, the sign of across, phase
FREQUENCIES = (2 * np.arange(HALF) + 1) * np.pi / PERIOD
COS = np.cos(np.outer(FREQUENCIES, np.arange(SIDE))).astype(np.float32)
SIN = np.sin(np.outer(FREQUENCIES, np.arange(SIDE))).astype(np.float32)
SIN_120 = float(np.sqrt(0.75))
LINE, LINES, PARTS = 2 * SIDE * CHANNELS, HALF * 2 * SIDE * CHANNELS, 4 * HALF * CHANNELS


@kernel
def _to_waves(x: Any, waves: Any, turn: float) -> None:
    """Sum x cos(frequency . place + phase) over places. `turn` is the second phase's sine."""
    plane = len(x) * CHANNELS
    for image in prange(len(x)):
        line = scratch(LINE)
        for down in range(HALF):
            for column in range(0, SIDE, 2):
                c0 = s0 = c1 = s1 = full(0)
                for row in range(SIDE):
                    at = ((image * SIDE + row) * SIDE + column) * CHANNELS
                    left, right = load(x, at), load(x, at + CHANNELS)
                    cos, sin = scalar(COS, down * SIDE + row), scalar(SIN, down * SIDE + row)
                    c0, s0 = fma(left, cos, c0), fma(left, sin, s0)
                    c1, s1 = fma(right, cos, c1), fma(right, sin, s1)
                store(line, (2 * column) * CHANNELS, c0)
                store(line, (2 * column + 1) * CHANNELS, s0)
                store(line, (2 * column + 2) * CHANNELS, c1)
                store(line, (2 * column + 3) * CHANNELS, s1)
            for across in range(HALF):
                cc = cs = sc = ss = full(0)
                for column in range(SIDE):
                    c, s = (
                        load(line, 2 * column * CHANNELS),
                        load(line, (2 * column + 1) * CHANNELS),
                    )
                    cos, sin = (
                        scalar(COS, across * SIDE + column),
                        scalar(SIN, across * SIDE + column),
                    )
                    cc, cs = fma(c, cos, cc), fma(c, sin, cs)
                    sc, ss = fma(s, cos, sc), fma(s, sin, ss)
                at = (down * HALF + across) * 6 * plane + image * CHANNELS
                for sign in (1.0, -1.0):
                    real, imaginary = fma(ss, -sign, cc), fma(cs, sign, sc)
                    store(waves, at, real)
                    store(waves, at + plane, fma(imaginary, -turn, real * -0.5))
                    store(waves, at + 2 * plane, fma(imaginary, turn, real * -0.5))
                    at += 3 * plane


@kernel
def _from_waves(x: Any, waves: Any, bias: Any, turn: float) -> None:
    """The transpose of `_to_waves`, plus a bias."""
    plane = len(x) * CHANNELS
    for image in prange(len(x)):
        lines, parts = scratch(LINES), scratch(PARTS)
        for down in range(HALF):
            for across in range(HALF):
                cc = cs = sc = ss = full(0)
                at = (down * HALF + across) * 6 * plane + image * CHANNELS
                for sign in (1.0, -1.0):
                    ahead, behind = load(waves, at + plane), load(waves, at + 2 * plane)
                    real = fma(ahead + behind, -0.5, load(waves, at))
                    imaginary = (behind - ahead) * turn
                    cc, ss = cc + real, fma(real, -sign, ss)
                    sc, cs = sc + imaginary, fma(imaginary, sign, cs)
                    at += 3 * plane
                store(parts, (4 * across) * CHANNELS, cc)
                store(parts, (4 * across + 1) * CHANNELS, cs)
                store(parts, (4 * across + 2) * CHANNELS, sc)
                store(parts, (4 * across + 3) * CHANNELS, ss)
            for column in range(SIDE):
                c = s = full(0)
                for across in range(HALF):
                    cos, sin = (
                        scalar(COS, across * SIDE + column),
                        scalar(SIN, across * SIDE + column),
                    )
                    at = 4 * across * CHANNELS
                    c = fma(load(parts, at), cos, fma(load(parts, at + CHANNELS), sin, c))
                    s = fma(
                        load(parts, at + 2 * CHANNELS),
                        cos,
                        fma(load(parts, at + 3 * CHANNELS), sin, s),
                    )
                store(lines, (column * HALF + down) * 2 * CHANNELS, c)
                store(lines, ((column * HALF + down) * 2 + 1) * CHANNELS, s)
        for column in range(SIDE):
            for row in range(0, SIDE, 2):
                upper = lower = load(bias, 0)
                for down in range(HALF):
                    at = (column * HALF + down) * 2 * CHANNELS
                    c, s = load(lines, at), load(lines, at + CHANNELS)
                    at = down * SIDE + row
                    upper = fma(c, scalar(COS, at), fma(s, scalar(SIN, at), upper))
                    lower = fma(c, scalar(COS, at + 1), fma(s, scalar(SIN, at + 1), lower))
                at = ((image * SIDE + row) * SIDE + column) * CHANNELS
                store(x, at, upper)
                store(x, at + SIDE * CHANNELS, lower)


def to_waves(x: Tensor, turn: float) -> Tensor:
    """(N, 12, 12, 64) to (294, N, 64)."""
    waves = x.new_empty(WAVES, len(x), CHANNELS)
    _to_waves(x.contiguous(), waves, turn)
    return waves


def from_waves(waves: Tensor, turn: float, bias: Tensor) -> Tensor:
    """(294, N, 64) to (N, 12, 12, 64)."""
    x = waves.new_empty(waves.shape[1], SIDE, SIDE, CHANNELS)
    _from_waves(x, waves, bias, turn)
    return x


@functools.cache
def filter_basis(dtype: torch.dtype) -> Tensor:
    """(294, 25): each wave at each tap of the filter, with the inverse transform's scale."""
    taps = 2 - np.arange(5)  # a network's "convolution" is a correlation, so they run backwards
    signs, phases = np.array([1, -1]), np.array([0, 2, -2]) * np.pi / 3
    down, across, sign, phase, row, column = np.ix_(
        FREQUENCIES, FREQUENCIES, signs, phases, taps, taps
    )
    basis = np.cos(down * row + sign * across * column + phase) * (4 / 3) * 2 / PERIOD**2
    return torch.from_numpy(basis.reshape(WAVES, 25)).to(dtype)


class Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        taps = weight.permute(2, 3, 0, 1).to(x.dtype, memory_format=torch.contiguous_format)
        filters = (filter_basis(x.dtype) @ taps.reshape(25, -1)).view(WAVES, CHANNELS, CHANNELS)
        waves = to_waves(x, SIN_120)
        ctx.save_for_backward(waves, filters)
        return from_waves(waves @ filters.mT, -SIN_120, bias)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        waves, filters = ctx.saved_tensors
        grad_waves = to_waves(grad, -SIN_120)
        grad_taps = filter_basis(grad.dtype).T @ (grad_waves.mT @ waves).view(WAVES, -1)
        grad_x = from_waves(grad_waves @ filters, SIN_120, torch.zeros(CHANNELS))
        grad_weight = grad_taps.view(5, 5, CHANNELS, CHANNELS).permute(2, 3, 0, 1)
        return grad_x, grad_weight, grad.sum((0, 1, 2))


def convolve(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return planes(Convolve.apply(pixels(x), weight, bias))
