"""A data set in memory."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from signrelu.errors import SignReLUError

SIDE = 32
Pixels = NDArray[np.uint8]
Labels = NDArray[np.int64]


@dataclass(frozen=True)
class Split:
    images: Pixels  # (N, 3, 32, 32)
    labels: Labels

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, which: NDArray[np.intp]) -> "Split":
        return Split(self.images[which], self.labels[which])


@dataclass(frozen=True)
class Dataset:
    train: Split
    test: Split
    classes: list[str]

    def held_out(self) -> "Dataset":
        """Leave the test set alone, and score on a tenth of the training images."""
        train, test = hold_out(self.train, 0.1)
        return replace(self, train=train, test=test)


def fixed_shuffle(count: int) -> NDArray[np.intp]:
    return np.random.default_rng(0).random(count).argsort(kind="stable")


def hold_out(split: Split, share: float) -> tuple[Split, Split]:
    """Set aside `share` of each class: the same images every time, whatever a run's seed."""
    order = fixed_shuffle(len(split))
    by_class = order[split.labels[order].argsort(kind="stable")]
    is_held = np.zeros(len(split), bool)
    for members in np.split(by_class, np.bincount(split.labels).cumsum()[:-1]):
        if len(members) > 1:
            is_held[members[: max(1, round(share * len(members)))]] = True
    if not is_held.any():
        raise SignReLUError("There are too few images to hold any out: each class has just one.")
    return split.take(np.flatnonzero(~is_held)), split.take(np.flatnonzero(is_held))


def resized(image: Image.Image) -> Pixels:
    """Any 8-bit image as (3, 32, 32) RGB."""
    small = image.convert("RGB").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    return np.asarray(small).transpose(2, 0, 1)


def all_resized(images: Pixels) -> Pixels:
    """(N, H, W) or (N, H, W, 3) as (N, 3, 32, 32)."""
    out = np.empty((len(images), 3, SIDE, SIDE), np.uint8)
    for at, image in enumerate(images):
        out[at] = resized(Image.fromarray(image))
    return out
