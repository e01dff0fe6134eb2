"""Calling Triton kernels on torch tensors."""

from typing import Any

import torch
import triton
import triton.language as tl

CHANNELS = tl.constexpr(64)
PIXELS = tl.constexpr(32)  # in one program's tile


def launch(kernel: Any, count: int, each: tl.constexpr, *args: Any) -> None:
    """Run enough programs for `count` items, on the GPU that holds the first argument."""
    with torch.cuda.device_of(args[0]):
        kernel[(triton.cdiv(count, each.value),)](*args, count)


@triton.jit
def tile() -> tuple[tl.tensor, tl.tensor]:
    """This program's pixels as a column, and the channels as a row."""
    pixel = tl.program_id(0) * PIXELS + tl.arange(0, PIXELS)
    return pixel[:, None], tl.arange(0, CHANNELS)[None, :]
