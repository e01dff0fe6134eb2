"""bfloat16 on a CPU that has no instructions for it."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

_aten = torch.ops.aten
PRODUCTS = (_aten.mm, _aten.bmm, _aten.addmm, _aten.convolution, _aten.convolution_backward)


class SimulatedBfloat16(TorchDispatchMode):
    """Products as bfloat16 hardware makes them: summed in float32, and rounded once.

    torch's own stand-in for that hardware makes a step ten times slower.
    """

    def __torch_dispatch__(
        self,
        func: Any,
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        if func.overloadpacket not in PRODUCTS or args[0].dtype != torch.bfloat16:
            return func(*args, **(kwargs or {}))
        sums = func(*_cast(args, torch.float32), **(kwargs or {}))
        return sums.bfloat16() if isinstance(sums, Tensor) else _cast(sums, torch.bfloat16)


def _cast(values: Sequence[Any], dtype: torch.dtype) -> tuple[Any, ...]:
    return tuple(value.to(dtype) if isinstance(value, Tensor) else value for value in values)
