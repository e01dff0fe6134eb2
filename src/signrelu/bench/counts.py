"""What can be counted rather than timed: arithmetic, and bytes kept for the backward pass."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from signrelu.bench.result import OURS, PLAIN, RELU, WHERE
from signrelu.bench.torch_peers import as_usually_written
from signrelu.nn.networks import INPUT
from signrelu.nn.plain import plain_network
from signrelu.nn.sign_relu import signrelu
from signrelu.settings.recipe import Recipe
from signrelu.training.build import build_network


def _operations(network: nn.Module) -> float:
    """In a step's convolutions and matrix products."""
    with FlopCounterMode(display=False) as counter:
        network(torch.zeros(Recipe().batch_size, *INPUT)).sum().backward()
    return counter.get_total_flops()


def kept_bytes(function: Callable[[Tensor], Tensor]) -> float:
    """For each float32 element."""
    x, kept = torch.randn(1000, requires_grad=True), dict[int, Tensor]()

    def keep(tensor: Tensor) -> Tensor:
        return kept.setdefault(tensor.data_ptr(), tensor)

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        function(x)
    return sum(tensor.nbytes for tensor in kept.values()) / x.numel()


def counts(device: str) -> dict[str, float]:
    functions = {OURS: signrelu, WHERE: as_usually_written("signrelu"), RELU: torch.relu}
    plain = plain_network(nn.ReLU)
    ours = build_network(nn.ReLU, Recipe(), 0) if device == "cpu" else plain  # a GPU saves none
    return {
        f"Operations: {PLAIN}": _operations(plain),
        f"Operations: {OURS}": _operations(ours),
        **{f"Kept: {name}": kept_bytes(function) for name, function in functions.items()},
    }
