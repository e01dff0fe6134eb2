"""3x3 max pooling with stride 2, on 64 channels of even height and width."""

import triton
import triton.language as tl
from torch import Tensor

from signrelu.nn.gpu.launch import CHANNELS, PIXELS, launch, tile


@triton.jit
def _window(rows: tl.constexpr, columns: tl.constexpr) -> tuple[tl.tensor, ...]:
    """Each pooled pixel's row and column, and where its window starts in the input."""
    pixel, channel = tile()
    row, column = pixel // columns % rows, pixel % columns
    return row, column, (4 * pixel - 2 * column) * CHANNELS + channel


@triton.jit
def _pool(
    x: tl.tensor,
    pooled: tl.tensor,
    winners: tl.tensor,
    rows: tl.constexpr,
    columns: tl.constexpr,
    count: tl.tensor,
) -> None:
    pixel, channel = tile()
    row, column, corner = _window(rows, columns)
    best = tl.load(x + corner, pixel < count).to(tl.float32)
    winner = tl.zeros((PIXELS, CHANNELS), tl.int32)
    for down in tl.static_range(3):
        for across in tl.static_range(3):
            inside = (2 * row + down < 2 * rows) & (2 * column + across < 2 * columns)
            at = corner + (down * 2 * columns + across) * CHANNELS
            value = tl.load(x + at, inside & (pixel < count), float("-inf")).to(tl.float32)
            # The first of equals wins, and a NaN stays, as in torch.
            keep = (value <= best) | (best != best)
            best = tl.where(keep, best, value)
            winner = tl.where(keep, winner, 3 * down + across)
    tl.store(pooled + pixel * CHANNELS + channel, best, pixel < count)
    tl.store(winners + pixel * CHANNELS + channel, winner, pixel < count)


@triton.jit
def _unpool(
    grad_x: tl.tensor,
    grad: tl.tensor,
    winners: tl.tensor,
    rows: tl.constexpr,
    columns: tl.constexpr,
    count: tl.tensor,
) -> None:
    """Each pooled pixel fills the 2x2 inputs at its corner, from the windows that hold them."""
    pixel, channel = tile()
    row, column, corner = _window(rows, columns)
    for down in tl.static_range(2):
        for across in tl.static_range(2):
            total = tl.zeros((PIXELS, CHANNELS), tl.float32)
            for up in tl.static_range(2 - down):
                for left in tl.static_range(2 - across):
                    inside = (row >= up) & (column >= left) & (pixel < count)
                    at = (pixel - up * columns - left) * CHANNELS + channel
                    place = 3 * (down + 2 * up) + across + 2 * left
                    won = tl.load(winners + at, inside, 0) == place
                    total += tl.where(won, tl.load(grad + at, inside, 0.0).to(tl.float32), 0.0)
            filled = corner + (down * 2 * columns + across) * CHANNELS
            tl.store(grad_x + filled, total, pixel < count)


def pool(x: Tensor, pooled: Tensor, winners: Tensor) -> None:
    launch(_pool, pooled.shape[:3].numel(), PIXELS, x, pooled, winners, *pooled.shape[1:3])


def unpool(grad_x: Tensor, grad: Tensor, winners: Tensor) -> None:
    launch(_unpool, grad.shape[:3].numel(), PIXELS, grad_x, grad, winners, *grad.shape[1:3])
