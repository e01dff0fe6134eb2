"""What each hidden layer's activation does on a fixed sample of training images.

Always in float32 and in the plain order: pooled values would bias every figure here.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from signrelu.datasets.batches import centre_crops
from signrelu.datasets.images import Split, fixed_shuffle
from signrelu.nn.layers import Hidden
from signrelu.nn.networks import Network
from signrelu.record import HISTOGRAM_BINS, HISTOGRAM_RANGE, LayerProbe

PROBE_IMAGES, CPU_CHUNK = 256, 32
FLAT = 0.01  # a slope below this counts as saturated
HISTOGRAM_STRIDE = 17  # histograms take every 17th output, which is coprime with every width


def _short(value: Tensor | float) -> float:
    return float(f"{float(value):.5g}")


class _Tally:
    """One layer's sums over the chunks."""

    def __init__(self, layer: Hidden) -> None:
        self.layer = layer
        self.count = 0
        self.steepest = torch.zeros_like(layer.bias)
        self.sums = layer.bias.new_zeros(4, dtype=torch.float64)
        self.histogram = layer.bias.new_zeros(HISTOGRAM_BINS)
        self.weight_gradient = torch.zeros_like(layer.weight)

    @torch.no_grad()
    def add(self, output: Tensor, slope: Tensor, gradient: Tensor, weight_gradient: Tensor) -> None:
        output, slope, gradient = (
            t.movedim(1, -1).flatten(0, -2) for t in (output, slope, gradient)
        )
        slope = slope.abs()
        self.count += output.numel()
        self.steepest = torch.maximum(self.steepest, slope.amax(0))
        # Counted with sign(), several times faster than comparing and summing booleans.
        nonzero, flat = output.sign().abs_().sum(), (FLAT - slope).relu_().sign_().sum()
        self.sums += torch.stack((output.sum(), nonzero, flat, gradient.square().sum()))
        sample = output.flatten()[::HISTOGRAM_STRIDE].nan_to_num().clamp(*HISTOGRAM_RANGE)
        self.histogram += sample.histc(HISTOGRAM_BINS, *HISTOGRAM_RANGE)
        self.weight_gradient += weight_gradient

    def probe(self, name: str) -> LayerProbe:
        total, nonzero, flat, squared_gradient = self.sums.tolist()
        dead = (self.steepest < FLAT).nonzero().flatten().tolist()
        return LayerProbe(
            name=name,
            channels=len(self.steepest),
            dead=f"{sum(1 << channel for channel in dead):x}",
            mean=_short(total / self.count),
            zeros=_short(100 - 100 * nonzero / self.count),
            saturated=_short(100 * flat / self.count),
            histogram=(10_000 * self.histogram / self.histogram.sum()).round().int().tolist(),
            gradient=_short(squared_gradient**0.5),
            weight_gradient=_short(self.weight_gradient.norm()),
            learnt=[_short(p.detach().mean()) for p in self.layer.activation.parameters()],
        )


def probe_layers(network: Network, train: Split) -> list[LayerProbe]:
    """`network` should be in evaluation mode."""
    sample = train.take(fixed_shuffle(len(train))[:PROBE_IMAGES])
    images = centre_crops(torch.from_numpy(sample.images).to(network.weight.device), torch.float32)
    labels = torch.from_numpy(sample.labels).to(images.device)
    layers = network.layers()
    tallies = [_Tally(layer) for layer in layers]
    chunk = CPU_CHUNK if images.is_cpu else PROBE_IMAGES
    for x, y in zip(images.split(chunk), labels.split(chunk), strict=True):
        inputs, outputs = [], []
        for layer in layers:
            inputs.append(layer.weigh(x))
            outputs.append(layer.activate(inputs[-1]))
            x = layer.finish(outputs[-1])
        loss = F.cross_entropy(network.logits(x), y, reduction="sum") / len(sample)
        wanted = [*inputs, *(layer.weight for layer in layers)]
        gradients = torch.autograd.grad(loss, wanted, retain_graph=True)
        for at, (tally, z, output) in enumerate(zip(tallies, inputs, outputs, strict=True)):
            (slope,) = torch.autograd.grad(output, z, torch.ones_like(output), retain_graph=True)
            tally.add(output, slope, gradients[at], gradients[len(layers) + at])
    return [tally.probe(name) for name, tally in zip(network.hidden, tallies, strict=True)]
