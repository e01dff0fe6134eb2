"""Trying an activation on small tensors, so that its faults are named before any training."""

import torch
from torch import Tensor

from signrelu.datasets.streams import Stream, stream
from signrelu.errors import SignReLUError
from signrelu.nn.networks import Factory


def _fixed(*shape: int) -> Tensor:
    return torch.from_numpy(8 * stream(0, Stream.ACTIVATION).random(shape) - 4).float()


def try_out(make: Factory) -> list[Tensor]:
    """Its outputs and gradients, on the two kinds of input that the network gives it."""
    inputs = [_fixed(2, 64, 2, 2).contiguous(memory_format=torch.channels_last), _fixed(2, 192)]
    with torch.random.fork_rng([]), torch.enable_grad():
        first, second = ([t for x in inputs for t in _response(make, x)] for _ in range(2))
    if not all(map(torch.equal, first, second)):
        raise SignReLUError(
            "gives different results from the same seed. Draw random numbers with torch."
        )
    return first


def _response(make: Factory, x: Tensor) -> tuple[Tensor, Tensor]:
    torch.default_generator.manual_seed(0)
    layer, leaf = make().train(), x.clone().requires_grad_()
    y = layer(leaf.clone())  # a copy, as it may work in place
    if not isinstance(y, Tensor):
        raise SignReLUError(f"returns {type(y).__name__}, not a tensor.")
    if y.shape != x.shape:
        raise SignReLUError(
            f"turns shape {tuple(x.shape)} into {tuple(y.shape)}; it must keep the shape."
        )
    weighted = (y * (5 + x)).sum()  # unevenly, or a softmax would seem to have no gradient
    (slope,) = torch.autograd.grad(weighted, leaf, allow_unused=True) if y.requires_grad else [None]
    if slope is None or not slope.any():
        raise SignReLUError("passes no gradient to its input, so the network could not learn.")
    if not (y.isfinite().all() and slope.isfinite().all()):
        raise SignReLUError("gives a NaN or infinite value or gradient between -4 and 4.")
    if layer.requires_grad_(False).eval()(x.clone()).requires_grad:
        raise SignReLUError(
            "learns a tensor that is not its own parameter. Make it an nn.Module's."
        )
    return y.detach(), slope
