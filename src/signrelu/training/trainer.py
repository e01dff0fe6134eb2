"""A training step, and the state that it changes."""

import copy
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.optim.adam import adam

from signrelu.datasets.batches import Batches
from signrelu.datasets.images import Dataset
from signrelu.datasets.streams import Stream, stream
from signrelu.record import WINDOW
from signrelu.settings.run import RunSpec
from signrelu.training.build import build_network, factory
from signrelu.training.replay import Replay


class Trainer:
    def __init__(
        self, spec: RunSpec, data: Dataset, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.spec, self.device, self.dtype = spec, device, dtype
        self.batches = Batches(data.train, spec.recipe, spec.seed, device, dtype)
        self.steps = 0
        self._clock = torch.zeros((), dtype=torch.int64, device=device)  # `steps`, for a replay
        # A user's activation may change on the Python side, which a replay would miss.
        self._replay = Replay() if device.type == "cuda" and spec.activation.builtin else None
        self._gpu_noise = torch.Generator(device) if device.type == "cuda" else None
        self._first_noise_seed = int(stream(spec.seed, Stream.ACTIVATION).random() * 2**31)
        self.seed_noise(-1)
        make = factory(spec.activation)
        self.network = build_network(make, spec.recipe, spec.seed, len(data.classes)).to(device)
        if any(map(torch.nn.parameter.is_lazy, self.network.parameters())):
            self.network(self.batches[0][0])  # a lazy activation takes its size from its input
        self.averaged = copy.deepcopy(self.network).eval()
        learnt = {name: p for name, p in self.network.named_parameters() if p.requires_grad}
        self._weights: list[Tensor] = list(learnt.values())
        self._averages: list[Tensor] = [self.averaged.get_parameter(name) for name in learnt]
        self._decayed: list[Tensor] = list(self.network.decayed())
        self._moments = [
            [
                torch.zeros_like(weight)
                for weight in self._weights
                if spec.recipe.optimizer == "adam"
            ]
            for _ in range(2)
        ]
        # The last WINDOW steps' loss and accuracy stay on the device: a step never waits for it.
        self.recent = torch.zeros(WINDOW, 2, device=device)

    def seed_noise(self, step: int) -> None:
        """Make a stochastic activation's draws depend on the step alone."""
        seed = self._first_noise_seed + step + 1
        torch.default_generator.manual_seed(seed)
        if self._gpu_noise:  # a state of its own, as other runs replay at the same time
            shared = torch.cuda.default_generators[self.device.index]
            shared.graphsafe_set_state(self._gpu_noise.manual_seed(seed))

    def step(self) -> None:
        self.seed_noise(self.steps)
        if self._replay:
            self._replay(self._learn, *self.batches[self.steps])
        else:
            self._learn(*self.batches[self.steps])
        self.steps += 1

    def _learn(self, images: Tensor, labels: Tensor) -> None:
        logits = self.network(images)
        loss = F.cross_entropy(logits, labels)
        gradients = list(torch.autograd.grad(loss, self._weights, materialize_grads=True))
        with torch.no_grad():
            self._descend(gradients)
            accuracy = (logits.argmax(1) == labels).float().mean()
            row = torch.stack((loss, 100 * accuracy))
            self.recent.index_copy_(0, self._clock.view(1) % WINDOW, row[None])
            self._clock += 1
            # This is 1 - decay, where decay = min(average_decay, (1 + t) / (10 + t)).
            share = (9 / (10 + self._clock)).clamp(min=1 - self.spec.recipe.average_decay)
            for average, weight in zip(self._averages, self._weights, strict=True):
                average.lerp_(weight, share)

    def _descend(self, gradients: list[Tensor]) -> None:
        # Not torch.optim's classes, which import the compiler: a second or two at every start.
        recipe = self.spec.recipe
        decays = self._clock // (self.batches.steps_per_epoch * recipe.lr_decay_epochs)
        lr = recipe.lr * recipe.lr_decay ** decays.float()
        for weight, gradient in zip(self._weights, gradients, strict=True):
            if any(weight is decayed for decayed in self._decayed):
                gradient.add_(weight, alpha=recipe.weight_decay)
            if recipe.optimizer == "sgd":
                weight.addcmul_(gradient, lr, value=-1)
        if recipe.optimizer == "adam":
            counts = [self._clock.float() for _ in self._weights]
            adam(
                self._weights, gradients, self._moments[0], self._moments[1], [], counts,
                lr=lr, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False,
                maximize=False, foreach=False, capturable=self.device.type == "cuda",
            )  # fmt: skip

    def state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "network": self.network.state_dict(),
            "averaged": self.averaged.state_dict(),
            "moments": self._moments,
            "recent": self.recent,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.averaged.load_state_dict(state["averaged"])
        self.steps, self._moments, self.recent = state["steps"], state["moments"], state["recent"]
        self._clock.fill_(self.steps)
