"""SignReLU, Equation 1 of Lin and Shen (2018)."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from signrelu.nn import fused
from signrelu.nn.cpu.sign_relu import FLOOR


def signrelu(x: Tensor, a: float | Tensor = 1.0) -> Tensor:
    """x where x >= 0, and a x / (|x| + 1) where x < 0.

    At 0 the derivative is the left slope `a`, as in `leaky_relu`, so a = 0 is `relu` in value
    and gradient. `a` may be a tensor that broadcasts to `x`, and gets a gradient.
    """
    if torch.overrides.has_torch_function((x,)):  # lets torch.fx trace a model that uses it
        return torch.overrides.handle_torch_function(signrelu, (x,), x, a)
    if not x.is_floating_point():
        x = x.to(torch.get_default_dtype())
    if torch.compiler.is_compiling() or torch.jit.is_tracing() or _under_torch_func():
        return _traceable(x, a)
    return _SignReLU.apply(x, a)


class SignReLU(nn.Module):
    """SignReLU as a layer. With `learnable=True`, `a` is a parameter that starts at that value."""

    a: float | nn.Parameter

    def __init__(self, a: float = 1.0, learnable: bool = False) -> None:
        super().__init__()
        if not math.isfinite(a):
            raise ValueError(f"a must be finite, not {a}")
        self.a = nn.Parameter(torch.tensor(float(a))) if learnable else float(a)

    def forward(self, x: Tensor) -> Tensor:
        return signrelu(x, self.a)

    def extra_repr(self) -> str:
        return (
            f"a={self.a.item():g}, learnable=True"
            if isinstance(self.a, Tensor)
            else f"a={self.a:g}"
        )


_under_torch_func = torch._C._are_functorch_transforms_active


def _widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))  # so that halves are rounded once


def _traceable(x: Tensor, a: float | Tensor) -> Tensor:
    """In stock operations whose own derivatives are right, for compilers and `torch.func`."""
    wide = _widened(x)
    is_left, is_far = wide <= 0, wide < -1
    # One curve in two forms: autograd's derivative of the first cancels far from 0, and the
    # value of the second cancels near it. Each sees only safe inputs, or its NaNs would leak.
    near, far = torch.where(is_left & ~is_far, wide, 0), torch.where(is_far, wide, 0)
    soft = torch.where(is_far, 1 / (1 - far) - 1, near / (1 - near))
    return torch.where(is_left, a * soft, wide).to(x.dtype)


def _is_fused(x: Tensor) -> bool:
    return fused.has_kernels(x) and x.numel() >= fused.FEWEST_ELEMENTS


def _value(x: Tensor, a: float | Tensor) -> Tensor:
    if _is_fused(x) and not isinstance(a, Tensor):
        return fused.elementwise(fused.kernels("sign_relu", x).value, float(a), x)
    wide = _widened(x)
    left = wide.clamp(FLOOR, 0)
    return (wide.relu() + a * (left / (1 - left))).to(x.dtype)


def _times_slope(x: Tensor, change: Tensor, a: float | Tensor) -> Tensor:
    if _is_fused(x) and not isinstance(a, Tensor) and _is_plain(change):
        return fused.elementwise(fused.kernels("sign_relu", x).gradient, float(a), x, change)
    is_left = x <= 0
    shrink = 1 / (1 - torch.where(is_left, _widened(x), 0))
    return torch.where(is_left, change * (a * shrink * shrink), change).to(x.dtype)


def _is_plain(change: Tensor) -> bool:
    """Whether nothing will differentiate or batch the backward pass itself."""
    return not torch.is_grad_enabled() and torch._C._has_storage(change)


def _number_if_free(a: float | Tensor) -> float | Tensor:
    """A lone CPU `a` as a number, which the fused kernels need, unless a graph is being built."""
    if isinstance(a, Tensor) and a.is_cpu and a.dim() == 0 and not torch.is_grad_enabled():
        return float(a.detach())
    return a


class _SignReLU(torch.autograd.Function):
    """Keeps only its input for the backward pass: as much memory as ReLU."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, a: float | Tensor) -> Tensor:
        saved, ctx.a = ((x, a), None) if isinstance(a, Tensor) else ((x,), a)
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*saved)
        return _value(x, _number_if_free(a))

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None]:
        x, a = (*ctx.saved_tensors, ctx.a)[:2]
        grad_x = _times_slope(x, grad, _number_if_free(a))
        if not ctx.needs_input_grad[1]:
            return grad_x, None
        return grad_x, (_widened(grad) * signrelu(x.clamp(max=0))).sum_to_size(a.shape)

    @staticmethod
    def jvp(ctx: Any, change: Tensor, change_in_a: Tensor | None) -> Tensor:
        x, a = (*ctx.saved_tensors, ctx.a)[:2]
        through_x = _times_slope(x, change, a)
        return (
            through_x if change_in_a is None else through_x + change_in_a * signrelu(x.clamp(max=0))
        )
