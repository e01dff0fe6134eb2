"""SignReLU's value and gradient, each in one pass over memory."""

import triton
import triton.language as tl
from torch import Tensor

from signrelu.nn.cpu import sign_relu as on_cpu
from signrelu.nn.gpu.launch import launch

BLOCK, FLOOR = tl.constexpr(1024), tl.constexpr(on_cpu.FLOOR)


@triton.jit
def _value(x: tl.tensor, y: tl.tensor, a: tl.tensor, count: tl.tensor) -> None:
    at = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at, at < count, 0.0).to(tl.float32)
    left = tl.where(value <= FLOOR, FLOOR, value)
    tl.store(y + at, tl.where(value <= 0, tl.div_rn(left, 1 - left) * a, value), at < count)


@triton.jit
def _gradient(
    x: tl.tensor, grad: tl.tensor, grad_x: tl.tensor, a: tl.tensor, count: tl.tensor
) -> None:
    at = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at, at < count, 0.0).to(tl.float32)
    above = tl.load(grad + at, at < count, 0.0).to(tl.float32)
    shrink = 1 / (1 - value)
    tl.store(grad_x + at, tl.where(value <= 0, above * (shrink * a * shrink), above), at < count)


def value(x: Tensor, y: Tensor, a: float) -> None:
    launch(_value, len(x), BLOCK, x, y, a)


def gradient(x: Tensor, grad: Tensor, grad_x: Tensor, a: float) -> None:
    launch(_gradient, len(x), BLOCK, x, grad, grad_x, a)
