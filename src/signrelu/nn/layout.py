"""Torch indexes images by plane, and the kernels by pixel. Channels-last, the memory is one."""

from torch import Tensor


def pixels(images: Tensor) -> Tensor:
    """(N, C, H, W) as contiguous (N, H, W, C); no copy if it is channels-last."""
    return images.permute(0, 2, 3, 1).contiguous()


def planes(images: Tensor) -> Tensor:
    """(N, H, W, C) as channels-last (N, C, H, W)."""
    return images.permute(0, 3, 1, 2)
