"""SignReLU's value and gradient, each in one pass over memory."""

from typing import Any

from numba import prange

from signrelu.nn.cpu.lanes import CHANNELS, load, store, where
from signrelu.nn.cpu.launch import kernel

FLOOR = -1e30  # x / (1 - x) is -1 from here down, and would be NaN at -inf


@kernel
def value(x: Any, y: Any, a: float) -> None:
    for block in prange(-(-x.size // CHANNELS)):
        at = min(block * CHANNELS, x.size - CHANNELS)  # the last block may overlap the one before
        value = load(x, at)
        left = where(value <= FLOOR, FLOOR, value)
        store(y, at, where(value <= 0, left / (1 - left) * a, value))


@kernel
def gradient(x: Any, grad: Any, grad_x: Any, a: float) -> None:
    for block in prange(-(-x.size // CHANNELS)):
        at = min(block * CHANNELS, x.size - CHANNELS)
        value, above = load(x, at), load(grad, at)
        shrink = 1 / (1 - value)
        store(grad_x, at, where(value <= 0, above * (shrink * a * shrink), above))
