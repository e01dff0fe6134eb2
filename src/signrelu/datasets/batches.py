"""Batches as a function of seed and step, made on the device that holds the images."""

from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from signrelu.datasets.images import SIDE, Split
from signrelu.datasets.streams import Stream, stream
from signrelu.settings.recipe import Recipe

CROP = 24
SHIFTS = SIDE - CROP + 1
CENTRE = SHIFTS // 2
GPU_BLOCK = 2560  # images augmented at once on a GPU, where a launch costs more than its work
_resident: WeakKeyDictionary[Split, dict[torch.device, tuple[Tensor, Tensor]]] = WeakKeyDictionary()


def resident(split: Split, device: torch.device) -> tuple[Tensor, Tensor]:
    """The images and labels on `device`: one copy for all runs, for as long as `split` lives."""
    copies = _resident.setdefault(split, {})
    if device not in copies:
        images, labels = (torch.from_numpy(part) for part in (split.images, split.labels))
        copies[device] = images.to(device), labels.to(device)
    return copies[device]


def standardised(crops: Tensor, contrast: Tensor | float = 1.0) -> Tensor:
    """Scale each channel about its mean, then give each image mean 0 and sd 1. (N, 3, 24, 24)."""
    x = crops.float()
    channel_means = x.mean((2, 3), keepdim=True)
    x = (x - channel_means).mul_(contrast).add_(channel_means - channel_means.mean(1, keepdim=True))
    # sd is norm / sqrt(1728), and is floored at 1 / sqrt(1728).
    norm = torch.linalg.vector_norm(x, dim=(1, 2, 3), keepdim=True)
    return x.mul_((3 * CROP * CROP) ** 0.5 / norm.clamp_(min=1))


def as_input(x: Tensor, dtype: torch.dtype) -> Tensor:
    return x.to(dtype).contiguous(memory_format=torch.channels_last)


def centre_crops(images: Tensor, dtype: torch.dtype) -> Tensor:
    return as_input(
        standardised(images[..., CENTRE : CENTRE + CROP, CENTRE : CENTRE + CROP]), dtype
    )


class Batches:
    """An epoch visits the images in a new order, and drops those that do not fill a batch."""

    def __init__(
        self, train: Split, recipe: Recipe, seed: int, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.recipe, self.seed, self.device, self.dtype = recipe, seed, device, dtype
        self.steps_per_epoch = len(train) // recipe.batch_size
        self._labels = train.labels
        # Every run of 24 adjacent bytes, as a view: a crop is then 72 rows of this.
        self._rows = resident(train, device)[0].view(-1).unfold(0, CROP, 1)
        row_starts = torch.arange(3)[:, None] * SIDE * SIDE + torch.arange(CROP) * SIDE
        self._row_starts = row_starts.flatten().to(device)
        self._epoch, self._plan = -1, list[Tensor]()
        self._block_steps = 1 if device.type == "cpu" else max(1, GPU_BLOCK // recipe.batch_size)
        self._block_start, self._block = -1, list[tuple[Tensor, Tensor]]()

    def _plan_epoch(self, epoch: int) -> list[Tensor]:
        count, recipe = len(self._labels), self.recipe
        order = stream(self.seed, Stream.ORDER, epoch).random(count).argsort(kind="stable")
        top, left, flip, contrast = stream(self.seed, Stream.AUGMENTATION, epoch).random((4, count))
        shift = (top * SHIFTS).astype(int) * SIDE + (left * SHIFTS).astype(int)
        corners = order * 3 * SIDE * SIDE + (shift if recipe.crop else CENTRE * SIDE + CENTRE)
        mirrored = (flip < 0.5) & recipe.flip
        factors = (1 + recipe.contrast * (2 * contrast - 1)).astype("float32")
        plan = corners, mirrored, factors, self._labels[order]
        return [torch.from_numpy(part).to(self.device) for part in plan]

    def _make_block(self, first_step: int) -> list[tuple[Tensor, Tensor]]:
        epoch, within = divmod(first_step, self.steps_per_epoch)
        if epoch != self._epoch:
            self._epoch, self._plan = epoch, self._plan_epoch(epoch)
        size, end = self.recipe.batch_size, min(within + self._block_steps, self.steps_per_epoch)
        corners, mirrored, factors, labels = (p[within * size : end * size] for p in self._plan)
        rows = self._rows.index_select(0, (corners[:, None] + self._row_starts).flatten())
        crops = rows.view(-1, 3, CROP, CROP).float()
        crops.lerp_(crops.flip(3), mirrored.view(-1, 1, 1, 1).float())  # exact; where is slower
        images = as_input(standardised(crops, factors.view(-1, 1, 1, 1)), self.dtype)
        return list(zip(images.split(size), labels.split(size), strict=True))

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor]:
        place = step % self.steps_per_epoch % self._block_steps
        if step - place != self._block_start:
            self._block_start, self._block = step - place, self._make_block(step - place)
        return self._block[place]
