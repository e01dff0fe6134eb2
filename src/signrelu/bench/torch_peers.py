"""The paper's training step in stock PyTorch."""

from collections.abc import Callable, Iterator
from itertools import chain, cycle, repeat
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from signrelu.datasets.images import Split
from signrelu.nn.activations import Function
from signrelu.nn.plain import plain_network
from signrelu.settings.recipe import Recipe

Batch = tuple[Tensor, Tensor]


def swish(x: Tensor) -> Tensor:
    return x * torch.sigmoid(x)


def as_usually_written(activation: str) -> Callable[[Tensor], Tensor]:
    name, _, a = activation.partition(":a=")
    slope = float(a or 1)
    if name == "signrelu":
        return lambda x: torch.where(x >= 0, x, slope * x / (x.abs() + 1))
    return swish if name == "swish" else torch.relu


def training_step(
    activation: str, batches: Iterator[Batch], device: torch.device, switches: bool, halves: bool
) -> Callable[[], None]:
    """`switches` is channels-last, the compiler and cuDNN's tuning; `halves` is bfloat16."""
    recipe, function = Recipe(), as_usually_written(activation)
    network = plain_network(lambda: Function(function)).to(device)
    if switches:
        network.to(memory_format=torch.channels_last)
        network.compile(mode="reduce-overhead" if device.type == "cuda" else None, dynamic=False)
    weights = dict(network.named_parameters())
    decayed = [weights.pop(f"{name}.weight") for name in ("local3", "local4")]
    groups: list[dict[str, Any]] = [
        {"params": decayed, "weight_decay": recipe.weight_decay},
        {"params": weights.values()},
    ]
    optimizer = torch.optim.SGD(groups, recipe.lr)

    def step() -> None:
        images, labels = (part.to(device, non_blocking=True) for part in next(batches))
        torch.backends.cudnn.benchmark = switches
        optimizer.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=halves):
            loss = F.cross_entropy(network(images), labels)
        loss.backward()
        optimizer.step()

    return step


def ready_batches(batches: list[Batch], channels_last: bool) -> Iterator[Batch]:
    """Already augmented and on the device, which is work that our own time includes."""
    layout = torch.channels_last if channels_last else torch.contiguous_format
    return cycle([(images.contiguous(memory_format=layout), labels) for images, labels in batches])


class _Augmented(Dataset[tuple[Tensor, int]]):
    def __init__(self, train: Split) -> None:
        from torchvision import transforms  # only this peer needs it

        self.train = train
        self.transform = transforms.Compose(
            [
                transforms.RandomCrop(24),
                transforms.RandomHorizontalFlip(),
                transforms.ColorJitter(contrast=Recipe().contrast),
                transforms.ToTensor(),
            ]
        )

    def __len__(self) -> int:
        return len(self.train)

    def __getitem__(self, at: int) -> tuple[Tensor, int]:
        x = self.transform(Image.fromarray(self.train.images[at].transpose(1, 2, 0)))
        return (x - x.mean()) / x.std().clamp(min=1e-4), int(self.train.labels[at])


def loader_batches(train: Split, size: int) -> Iterator[Batch]:
    loader = DataLoader(_Augmented(train), size, shuffle=True, num_workers=2, drop_last=True)
    return chain.from_iterable(repeat(loader))
