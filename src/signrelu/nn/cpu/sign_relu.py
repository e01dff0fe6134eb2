"""SignReLU's value and gradient, each in one pass over memory."""

from typing import Any

import torch
from numba import prange
from torch import Tensor

from signrelu.nn.cpu.lanes import CHANNELS, load, store, where
from signrelu.nn.cpu.launch import DTYPES, kernel, pixels, planes

FLOOR = -1e30  # x / (1 - x) is -1 from here down, and would be NaN at -inf


@kernel
def _value(x: Any, y: Any, a: float) -> None:
    for block in prange(-(-x.size // CHANNELS)):
        at = min(block * CHANNELS, x.size - CHANNELS)  # the last block may overlap the one before
        value = load(x, at)
        left = where(value <= FLOOR, FLOOR, value)
        store(y, at, where(value <= 0, left / (1 - left) * a, value))


@kernel
def _gradient(x: Any, grad: Any, grad_x: Any, a: float) -> None:
    for block in prange(-(-x.size // CHANNELS)):
        at = min(block * CHANNELS, x.size - CHANNELS)
        value, above = load(x, at), load(grad, at)
        shrink = 1 / (1 - value)
        store(grad_x, at, where(value <= 0, above * (shrink * a * shrink), above))


def accepts(x: Tensor) -> bool:
    return type(x) is Tensor and x.is_cpu and x.dtype in DTYPES and x.numel() >= CHANNELS


def _elementwise(launch: Any, a: float, x: Tensor, *others: Tensor) -> Tensor:
    if not x.is_contiguous() and x.is_contiguous(memory_format=torch.channels_last):
        return planes(_elementwise(launch, a, *map(pixels, (x, *others))))
    out = torch.empty_like(x, memory_format=torch.contiguous_format)
    launch(*(tensor.contiguous().view(-1) for tensor in (x, *others, out)), a)
    return out


def value(x: Tensor, a: float) -> Tensor:
    return _elementwise(_value, a, x)


def gradient(x: Tensor, grad: Tensor, a: float) -> Tensor:
    return _elementwise(_gradient, a, x, grad)
