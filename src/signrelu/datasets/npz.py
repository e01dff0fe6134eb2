"""A user's `.npz` file of images and labels."""

import hashlib
import zipfile
import zlib
from pathlib import Path

import numpy as np

from signrelu.datasets.images import HELD_OUT_NOTE, MOST_IMAGES, Dataset, all_resized, labelled
from signrelu.errors import SignReLUError, one_line

MOST_BYTES = 4 << 30  # unpacked
PAIRS = (("x", "y"), ("images", "labels"), ("data", "labels"), ("images", "target"))
CHANNEL_COUNTS = (1, 3, 4)


def _keys(path: Path) -> list[tuple[str, str]]:
    """The names of the training arrays, then of the test arrays. Reads only the file's index."""
    if not zipfile.is_zipfile(path):
        raise SignReLUError(f"{path} is neither a folder of images nor a whole .npz file.")
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
            raise SignReLUError(f"{path} unpacks to more than {MOST_BYTES >> 30} GiB, the limit.")
        names = [name.removesuffix(".npy") for name in archive.namelist()]
    by_lower_case = {name.lower(): name for name in names}

    def pair(*patterns: str) -> list[tuple[str, str]]:
        spellings = [(p.format(x), p.format(y)) for p in patterns for x, y in PAIRS]
        found = [(x, y) for x, y in spellings if x in by_lower_case and y in by_lower_case]
        return [(by_lower_case[x], by_lower_case[y]) for x, y in found[:1]]

    train = pair("{}_train", "train_{}", "{}")
    test = pair("{}_test", "test_{}", "{}_val", "val_{}")
    if not train or (not test and any("test" in name for name in by_lower_case)):
        raise SignReLUError(
            f"{path} holds {', '.join(names) or 'nothing'}. It needs x_train and y_train "
            "(with x_test and y_test, or neither), or images and labels."
        )
    return train + test


def survey(path: Path) -> tuple[str, list[str]]:
    """Its checksum, and what the user should know about it."""
    keys = _keys(path)
    with zipfile.ZipFile(path) as archive:
        if sum(_length(archive, images) for images, _ in keys) > MOST_IMAGES:
            raise SignReLUError(f"{path} has more than {MOST_IMAGES:,} images, which is the limit.")
    notes = [HELD_OUT_NOTE] if len(keys) == 1 else []
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest(), notes


def _length(archive: zipfile.ZipFile, key: str) -> int:
    try:
        with archive.open(f"{key}.npy") as file:
            np.lib.format.read_magic(file)
            shape, _, _ = np.lib.format.read_array_header_1_0(file)
    except (KeyError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise SignReLUError(f"{archive.filename}: {key} is damaged ({one_line(error)}).") from None
    return shape[0] if shape else 0


def load(path: Path) -> Dataset:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            pairs = [(_channels_last(arrays[x]), _labels(arrays[y])) for x, y in _keys(path)]
        for images, labels in pairs:
            if len(images) != len(labels):
                raise ValueError(f"it has {len(images)} images but {len(labels)} labels")
        scale = _scale([images for images, _ in pairs])
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise SignReLUError(f"{path} cannot be used: {str(error).rstrip('.')}.") from None
    return labelled(path, [(all_resized(images, scale), labels) for images, labels in pairs])


def _channels_last(images: np.ndarray) -> np.ndarray:
    if images.dtype.kind not in "buif" or images.ndim not in (3, 4) or not images.size:
        raise ValueError(
            f"its images are {images.dtype} {images.shape}, not numbers (N, H, W[, C])"
        )
    if images.ndim == 3:
        return images
    first, last = (images.shape[axis] in CHANNEL_COUNTS for axis in (1, 3))
    if first == last:
        raise ValueError(f"in shape {images.shape}, it is not clear which axis is the channels")
    images = np.moveaxis(images, 1, 3) if first else images
    return images[..., 0] if images.shape[3] == 1 else images


def _scale(splits: list[np.ndarray]) -> float:
    """What takes the pixels to 0 to 255: one factor for both splits."""
    low, high = np.min([x.min() for x in splits]), np.max([x.max() for x in splits])
    if low >= 0 and high <= 255:
        return 255 if high <= 1 else 1
    if all(images.dtype == np.uint16 for images in splits):
        return 1 / 257
    raise ValueError(f"its pixels run from {low:g} to {high:g}, not 0 to 1 or 0 to 255")


def _labels(labels: np.ndarray) -> np.ndarray:
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and (labels.sum(1) == 1).all():
        labels = labels.argmax(1)
    if labels.ndim != 1 or (labels.dtype.kind == "f" and not (labels % 1 == 0).all()):
        raise ValueError("its labels should be one whole number, name or one-hot row per image")
    return labels.astype(str if labels.dtype.kind in "SU" else np.int64)
