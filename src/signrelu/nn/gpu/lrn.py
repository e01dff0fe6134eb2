"""Local response normalisation over 64 channels: y = x / (1 + scale * window sum of x^2)^0.75."""

import triton
import triton.language as tl
from torch import Tensor

from signrelu.nn.gpu.launch import CHANNELS, PIXELS, launch, tile


@triton.jit
def _window_sum(values: tl.tensor) -> tl.tensor:
    channel = tl.arange(0, CHANNELS)
    band = tl.where(tl.abs(channel[:, None] - channel[None, :]) <= 4, 1.0, 0.0)
    return tl.dot(values, band, input_precision="tf32x3")  # float32's accuracy, on tensor cores


@triton.jit
def _normalise(x: tl.tensor, y: tl.tensor, scale: tl.tensor, count: tl.tensor) -> None:
    pixel, channel = tile()
    at = pixel * CHANNELS + channel
    value = tl.load(x + at, pixel < count, 0.0).to(tl.float32)
    shrink = tl.rsqrt(1 + scale * _window_sum(value * value))
    tl.store(y + at, value * shrink * tl.sqrt(shrink), pixel < count)


@triton.jit
def _gradient(
    x: tl.tensor, grad: tl.tensor, grad_x: tl.tensor, scale: tl.tensor, count: tl.tensor
) -> None:
    pixel, channel = tile()
    at = pixel * CHANNELS + channel
    value = tl.load(x + at, pixel < count, 0.0).to(tl.float32)
    shrink = tl.rsqrt(1 + scale * _window_sum(value * value))
    direct = tl.load(grad + at, pixel < count, 0.0).to(tl.float32) * shrink * tl.sqrt(shrink)
    through_neighbours = value * _window_sum(direct * shrink * shrink * value)
    tl.store(grad_x + at, direct - 1.5 * scale * through_neighbours, pixel < count)


def normalise(x: Tensor, y: Tensor, scale: float) -> None:
    launch(_normalise, x.shape[:3].numel(), PIXELS, x, y, scale)


def gradient(x: Tensor, grad: Tensor, grad_x: Tensor, scale: float) -> None:
    launch(_gradient, x.shape[:3].numel(), PIXELS, x, grad, grad_x, scale)
