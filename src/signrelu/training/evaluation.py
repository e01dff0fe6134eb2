"""Accuracy on the test images: as trained, and with faults put in on purpose."""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from signrelu.datasets.batches import centre_crops, resident
from signrelu.datasets.images import Dataset, Split, fixed_shuffle
from signrelu.datasets.streams import Stream, stream
from signrelu.nn.networks import Network
from signrelu.training.probes import probe_layers
from signrelu.training.trainer import Trainer

CPU_CHUNK, GPU_CHUNK = 250, 1000
STATISTICS_BATCHES = 30
FAULT_IMAGES, FAULT_CHUNK, FAULT_LEVELS = 2000, 250, (0.1, 0.2, 0.4)


def chunks(split: Split, trainer: Trainer, size: int) -> Iterator[tuple[Tensor, Tensor]]:
    images, labels = resident(split, trainer.device)
    for some, their_labels in zip(images.split(size), labels.split(size), strict=True):
        yield centre_crops(some, trainer.dtype), their_labels


@torch.no_grad()
def refresh_averaged_buffers(trainer: Trainer) -> None:
    """Buffers are not averaged, and BatchNorm's statistics must fit the averaged weights."""
    averaged = trainer.averaged
    for target, source in zip(averaged.buffers(), trainer.network.buffers(), strict=True):
        target.copy_(source)
    norms = [module for module in averaged.modules() if isinstance(module, nn.BatchNorm2d)]
    for norm in norms:
        norm.reset_running_stats()
        norm.momentum = None  # a plain mean over the batches
        norm.train()
    for step in range(STATISTICS_BATCHES if norms else 0):
        averaged(trainer.batches[step][0])
    averaged.eval()


@torch.no_grad()
def correct_answers(networks: list[Network], test: Split, trainer: Trainer) -> np.ndarray:
    """(networks, images): whether each network gets each image right."""
    size = CPU_CHUNK if trainer.device.type == "cpu" else GPU_CHUNK
    marks = [
        torch.stack([network(images).argmax(1) == labels for network in networks])
        for images, labels in chunks(test, trainer, size)
    ]
    return torch.cat(marks, 1).cpu().numpy()


def class_accuracy(correct: np.ndarray, labels: np.ndarray, classes: int) -> list[float | None]:
    rights, totals = np.bincount(labels, correct, classes), np.bincount(labels, minlength=classes)
    return [round(100 * r / n, 4) if n else None for r, n in zip(rights, totals, strict=True)]


def evaluate(trainer: Trainer, data: Dataset) -> dict[str, Any]:
    """What every evaluation records, by its names in the record."""
    trainer.network.eval()
    refresh_averaged_buffers(trainer)
    averaged, raw = correct_answers([trainer.averaged, trainer.network], data.test, trainer)
    layers = probe_layers(trainer.network, data.train)
    trainer.network.train()
    return {
        "test_accuracy": 100 * int(averaged.sum()) / len(averaged),
        "raw_test_accuracy": 100 * int(raw.sum()) / len(raw),
        "class_accuracy": class_accuracy(averaged, data.test.labels, len(data.classes)),
        "layers": layers,
    }


Draws = np.random.Generator


def _normal(draws: Draws, like: Tensor) -> Tensor:
    return torch.from_numpy(draws.standard_normal(tuple(like.shape), np.float32)).to(like)


def _noisy_inputs(network: Network, images: Tensor, level: float, draws: Draws) -> Tensor:
    logits: Tensor = network(images + level * _normal(draws, images))  # images have sd 1
    return logits


def _noisy_weights(network: Network, images: Tensor, level: float, draws: Draws) -> Tensor:
    noisy = copy.deepcopy(network)
    for layer in noisy.layers():
        layer.weight.add_(level * layer.weight.std() * _normal(draws, layer.weight))
    logits: Tensor = noisy(images)
    return logits


def _silenced_units(network: Network, images: Tensor, level: float, draws: Draws) -> Tensor:
    def silence(kept: Tensor, _module: nn.Module, _input: object, output: Tensor) -> Tensor:
        return output * kept.to(output).view(-1, *[1] * (output.dim() - 2))

    with ExitStack() as hooks:
        for layer in network.layers():
            ranks = draws.random(len(layer.bias)).argsort()
            kept = torch.from_numpy(ranks >= round(level * len(ranks)))
            hooks.enter_context(layer.activation.register_forward_hook(partial(silence, kept)))
        logits: Tensor = network(images)
    return logits


FAULTS: dict[str, Callable[[Network, Tensor, float, Draws], Tensor]] = {
    "inputs": _noisy_inputs,
    "weights": _noisy_weights,
    "units": _silenced_units,
}


@torch.no_grad()
def accuracy_under_faults(trainer: Trainer, test: Split) -> dict[str, float]:
    """Faults are drawn anew for each chunk, from a stream that every activation shares."""
    sample = test.take(fixed_shuffle(len(test))[:FAULT_IMAGES])
    draws = stream(trainer.spec.seed, Stream.FAULTS)
    found = {"none:0": 100 * float(correct_answers([trainer.averaged], sample, trainer).mean())}
    for kind, fault in FAULTS.items():
        for level in FAULT_LEVELS:
            right = sum(
                int((fault(trainer.averaged, images, level, draws).argmax(1) == labels).sum())
                for images, labels in chunks(sample, trainer, FAULT_CHUNK)
            )
            found[f"{kind}:{level}"] = 100 * right / len(sample)
    return found
