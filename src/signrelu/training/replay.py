"""A step as a CUDA graph: one launch in place of a hundred."""

from collections.abc import Callable

import torch
from torch import Tensor


class Replay:
    """Calls `work` as it is the first time, records it the second, and replays it from then on.

    A replay repeats the GPU's part alone, so `work` must keep all that changes in tensors.
    """

    def __init__(self) -> None:
        self._is_warm = False
        self._graph = torch.cuda.CUDAGraph()
        self._inputs: list[Tensor] = []

    def __call__(self, work: Callable[..., None], *inputs: Tensor) -> None:
        if not self._is_warm:  # compiling and choosing kernels cannot be recorded
            self._is_warm = True
            work(*inputs)
            return
        if not self._inputs:
            self._inputs = [torch.empty_like(tensor) for tensor in inputs]
            # Graphs recorded on one stream would share cuBLAS's scratch memory.
            recording = torch.cuda.Stream()
            with torch.cuda.graph(self._graph, stream=recording):
                work(*self._inputs)
            torch.cuda.current_stream().wait_stream(recording)
        for held, tensor in zip(self._inputs, inputs, strict=True):
            held.copy_(tensor)
        self._graph.replay()
