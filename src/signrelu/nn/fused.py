"""The layers that have kernels both in `cpu/` and in `gpu/`, joined to autograd."""

import shutil
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from signrelu.nn.layout import pixels, planes

FEWEST_ELEMENTS = 64  # a CPU kernel works on this many at a time


@cache
def _runs_triton(device: torch.device) -> bool:
    """Triton comes with torch on Linux alone, and builds its launchers with a C compiler."""
    has_tools = find_spec("triton") and (shutil.which("gcc") or shutil.which("clang"))
    return bool(has_tools) and torch.cuda.get_device_capability(device) >= (8, 0)


def has_kernels(x: Tensor) -> bool:
    is_usual = type(x) is Tensor and x.dtype in (torch.float32, torch.bfloat16)
    return is_usual and (x.is_cpu or (x.is_cuda and _runs_triton(x.device)))


def kernels(layer: str, x: Tensor) -> ModuleType:
    """Imported when first needed, as most machines need only one kind."""
    return import_module(f"signrelu.nn.{'cpu' if x.is_cpu else 'gpu'}.{layer}")


def elementwise(kernel: Any, a: float, x: Tensor, *others: Tensor) -> Tensor:
    if not x.is_contiguous() and x.is_contiguous(memory_format=torch.channels_last):
        return planes(elementwise(kernel, a, *map(pixels, (x, *others))))
    out = torch.empty_like(x, memory_format=torch.contiguous_format)
    kernel(*(tensor.contiguous().view(-1) for tensor in (x, *others, out)), a)
    return out


def pool_with_winners(x: Tensor) -> tuple[Tensor, Tensor]:
    """Each window's maximum and its place (0 to 8) in the window, both as (N, H/2, W/2, 64)."""
    count, channels, height, width = x.shape
    pooled = x.new_empty(count, height // 2, width // 2, channels)
    winners = torch.empty_like(pooled, dtype=torch.uint8)
    kernels("pooling", x).pool(pixels(x), pooled, winners)
    return pooled, winners


class MaxPool(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        pooled, winners = pool_with_winners(x)
        ctx.save_for_backward(winners)
        return pooled

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        count, rows, columns, channels = grad.shape
        grad_x = grad.new_empty(count, 2 * rows, 2 * columns, channels)
        kernels("pooling", grad).unpool(grad_x, grad.contiguous(), *ctx.saved_tensors)
        return planes(grad_x)


def max_pool(x: Tensor) -> Tensor:
    return planes(MaxPool.apply(x))


class Normalise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, scale: float) -> Tensor:
        ctx.save_for_backward(x)
        ctx.scale = scale
        y = torch.empty_like(x)
        kernels("lrn", x).normalise(x, y, scale)
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        (x,) = ctx.saved_tensors
        grad_x = torch.empty_like(x)
        kernels("lrn", x).gradient(x, grad.contiguous(), grad_x, ctx.scale)
        return grad_x, None


def normalise(x: Tensor, scale: float) -> Tensor:
    return planes(Normalise.apply(pixels(x), scale))
