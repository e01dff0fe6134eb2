"""A user's folder of images: `class/image`, or `train/class/image` and `test/class/image`."""

import hashlib
import os
import unicodedata
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from signrelu.datasets.images import (
    HELD_OUT_NOTE,
    MOST_IMAGES,
    SIDE,
    Dataset,
    Pixels,
    labelled,
    resized,
)
from signrelu.errors import SignReLUError, one_line

EXTENSIONS = ".avif .bmp .gif .jfif .jpeg .jpg .pgm .png .ppm .tif .tiff .webp"
TRAIN_NAMES = ("train", "training")
TEST_NAMES = ("test", "testing", "val", "valid", "validation")  # the first present is used
Listing = list[tuple[str, Path]]  # class and file


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in ("__macosx", "thumbs.db", "desktop.ini")


def _folders(root: Path) -> list[Path]:
    return sorted(path for path in root.iterdir() if path.is_dir() and _is_visible(path.name))


def _files(root: Path) -> Iterator[tuple[str, Path]]:
    for folder in _folders(root):
        for parent, inner, names in os.walk(folder, followlinks=True):
            inner[:] = sorted(filter(_is_visible, inner))
            for name in sorted(filter(_is_visible, names)):
                yield unicodedata.normalize("NFC", folder.name), Path(parent, name)


def _listings(root: Path) -> tuple[list[Listing], list[Path]]:
    """The training images, then the test images if there are any; and the files left out."""
    by_name = {folder.name.lower(): folder for folder in _folders(root)}
    train = [by_name[name] for name in TRAIN_NAMES if name in by_name and _folders(by_name[name])]
    test = [by_name[name] for name in TEST_NAMES if name in by_name]
    splits = train[:1] + test[:1] if train else [root]
    files = [list(islice(_files(split), MOST_IMAGES + 1)) for split in splits]
    if sum(map(len, files)) > MOST_IMAGES:
        raise SignReLUError(f"{root} has more than {MOST_IMAGES:,} files, which is the limit.")
    wanted = set(EXTENSIONS.split())
    listings = [[(label, p) for label, p in part if p.suffix.lower() in wanted] for part in files]
    for split, listing in zip(splits, listings, strict=True):
        if not listing:
            raise SignReLUError(f"{split} has no images in class folders, such as cat/1.png.")
    return listings, [p for part in files for _, p in part if p.suffix.lower() not in wanted]


def survey(root: Path) -> tuple[str, list[str]]:
    """The checksum of its classes and images, and what the user should know about them."""
    listings, strays = _listings(root)
    notes = [HELD_OUT_NOTE] if len(listings) == 1 else []
    if strays:
        notes.append(f"left out {len(strays)} not of an image type, such as {strays[0].name}.")
    digest = hashlib.sha256()
    for split, listing in enumerate(listings):
        for label, path in listing:
            digest.update(
                f"{split}/{label!a}/".encode() + hashlib.sha256(path.read_bytes()).digest()
            )
    return digest.hexdigest(), notes


def _decoded(path: Path) -> Pixels:
    try:
        with Image.open(path) as image:
            image.draft(
                None, (4 * SIDE, 4 * SIDE)
            )  # a JPEG decodes faster at a fraction of its size
            return resized(ImageOps.exif_transpose(image))
    except Exception as error:  # Pillow's decoders raise many kinds
        raise SignReLUError(f"{path} cannot be read as an image ({one_line(error)}).") from None


def load(root: Path) -> Dataset:
    listings, _ = _listings(root)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        splits = [
            (np.stack(list(pool.map(_decoded, paths))), np.array(labels))
            for labels, paths in (zip(*listing, strict=True) for listing in listings)
        ]
    return labelled(root, splits)
