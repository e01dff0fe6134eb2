"""Local response normalisation over 64 channels: y = x / (1 + scale * window sum of x^2)^0.75."""

import math
from typing import Any

from numba import prange

from signrelu.nn.cpu.lanes import CHANNELS, fma, load, store, window_sum
from signrelu.nn.cpu.launch import kernel


@kernel
def normalise(x: Any, y: Any, scale: float) -> None:
    for pixel in prange(x.size // CHANNELS):
        value = load(x, pixel * CHANNELS)
        root = math.sqrt(fma(window_sum(value * value), scale, 1))
        store(y, pixel * CHANNELS, value / (root * math.sqrt(root)))


@kernel
def gradient(x: Any, grad: Any, grad_x: Any, scale: float) -> None:
    for pixel in prange(x.size // CHANNELS):
        value = load(x, pixel * CHANNELS)
        energy = fma(window_sum(value * value), scale, 1)
        root = math.sqrt(energy)
        shared = load(grad, pixel * CHANNELS) / (energy * root * math.sqrt(root))
        through_neighbours = value * window_sum(shared * value)
        store(grad_x, pixel * CHANNELS, fma(through_neighbours, -1.5 * scale, shared * energy))
