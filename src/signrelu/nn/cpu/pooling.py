"""3x3 max pooling with stride 2, on 64 channels of even height and width."""

from typing import Any

from numba import prange

from signrelu.nn.cpu.lanes import CHANNELS, full, load, store, where
from signrelu.nn.cpu.launch import kernel


@kernel
def pool(x: Any, pooled: Any, winners: Any) -> None:
    count, height, width, _ = x.shape
    for image in prange(count):
        for row in range(height // 2):
            for column in range(width // 2):
                corner = ((image * height + 2 * row) * width + 2 * column) * CHANNELS
                best, winner = load(x, corner), full(0)
                for down in range(3):
                    for across in range(3):
                        if 2 * row + down < height and 2 * column + across < width:
                            value = load(x, corner + (down * width + across) * CHANNELS)
                            # The first of equals wins, and a NaN stays, as in torch.
                            keep = (value <= best) | (best != best)
                            best = where(keep, best, value)
                            winner = where(keep, winner, 3 * down + across)
                at = ((image * (height // 2) + row) * (width // 2) + column) * CHANNELS
                store(pooled, at, best)
                store(winners, at, winner)


@kernel
def unpool(grad_x: Any, grad: Any, winners: Any) -> None:
    count, height, width, _ = grad_x.shape
    for image in prange(count):
        for y in range(height):
            for x in range(width):
                total = full(0)
                for row in range(max(y - 1, 0) // 2, y // 2 + 1):  # the windows that hold (y, x)
                    for column in range(max(x - 1, 0) // 2, x // 2 + 1):
                        at = ((image * (height // 2) + row) * (width // 2) + column) * CHANNELS
                        won = load(winners, at) == 3 * (y - 2 * row) + x - 2 * column
                        total = where(won, total + load(grad, at), total)
                store(grad_x, ((image * height + y) * width + x) * CHANNELS, total)
