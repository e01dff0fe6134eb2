"""A data set in memory."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from signrelu.errors import SignReLUError

SIDE = 32
TEST_SHARE = 0.2  # held out where a data set has no test split
HELD_OUT_NOTE = f"no test split, so {TEST_SHARE:.0%} of each class is held out, by a fixed seed."
MOST_IMAGES, MOST_CLASSES = 250_000, 10_000
Pixels = NDArray[np.uint8]
Labels = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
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


def labelled(source: Path, splits: list[tuple[Pixels, np.ndarray]]) -> Dataset:
    """From a user's (images, labels) for training and, if they gave them, for testing."""
    classes = np.unique(splits[0][1])
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise SignReLUError(f"{source} needs 2 to {MOST_CLASSES:,} classes; it has {len(classes)}.")
    if len(unseen := splits[-1][1][~np.isin(splits[-1][1], classes)]):
        raise SignReLUError(f"{source}: test class '{unseen[0]}' has no training images.")
    parts = [
        Split(np.ascontiguousarray(images), classes.searchsorted(labels).astype(np.int64))
        for images, labels in splits
    ]
    train, test = parts if len(parts) == 2 else hold_out(parts[0], TEST_SHARE)
    return Dataset(train, test, [str(name) for name in classes])


def resized(image: Image.Image) -> Pixels:
    """Any image as (3, 32, 32) RGB."""
    if image.mode.startswith("I"):  # 16 bits, which `convert` would clip
        image = Image.fromarray((np.asarray(image) / 257).round().clip(0, 255).astype(np.uint8))
    if image.mode == "F":
        raise ValueError("floating-point pixels have no fixed range")
    if image.has_transparency_data:  # over grey, on which both black and white drawings show
        image = Image.alpha_composite(Image.new("RGBA", image.size, "grey"), image.convert("RGBA"))
    small = image.convert("RGB").resize((SIDE, SIDE), Image.Resampling.BILINEAR)
    return np.asarray(small).transpose(2, 0, 1)


def all_resized(images: np.ndarray, scale: float = 1) -> Pixels:
    """(N, H, W) or (N, H, W, C) as (N, 3, 32, 32). `scale` takes the pixels to 0 to 255."""
    out = np.empty((len(images), 3, SIDE, SIDE), np.uint8)
    for at, image in enumerate(images):
        out[at] = resized(Image.fromarray(np.rint(image * np.float32(scale)).astype(np.uint8)))
    return out
