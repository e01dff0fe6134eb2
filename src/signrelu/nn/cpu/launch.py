"""Calling Numba kernels on torch tensors, with as many threads as torch is using."""

import functools
import types
from collections.abc import Callable
from typing import Any

import numba
import torch
from torch import Tensor

FEW_ELEMENTS = 32_768  # below this, waking other threads costs more than it saves


def _as_array(tensor: Tensor) -> Any:
    if tensor.dtype == torch.bfloat16:
        tensor = tensor.view(torch.uint16)
    return tensor.detach().numpy()


def kernel(function: Callable[..., None]) -> Callable[..., None]:
    """Compile `function` on first use, and cache it on disk. Its tensors must be contiguous.

    Each pass of its `prange` loop writes outputs of its own, so threads change no bit.
    """
    options: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}
    serial = numba.njit(**options)(function)
    # The cache is keyed by name, so the threaded build needs a name of its own.
    twin = types.FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__qualname__}_threaded"
    threaded = numba.njit(parallel=True, **options)(twin)

    @functools.wraps(function)
    def launch(*args: Any) -> None:
        arrays = [_as_array(arg) if isinstance(arg, Tensor) else arg for arg in args]
        threads = torch.get_num_threads()
        if threads == 1 or arrays[0].size < FEW_ELEMENTS:
            serial(*arrays)
        else:
            _use_threads(threads)
            threaded(*arrays)

    return launch


def _use_threads(count: int) -> None:
    numba.set_num_threads(min(count, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != count:  # Numba's start-up resets the OpenMP pool they share
        torch.set_num_threads(count)
