"""Figure 2 in stock layers: the definition that the tuned network is tested and timed against."""

from collections import OrderedDict

from torch import nn

from signrelu.nn.networks import Factory


def plain_network(
    activation: Factory, classes: int = 10, tutorial_order: bool = False
) -> nn.Sequential:
    def pool_and_norm(block: int) -> list[tuple[str, nn.Module]]:
        return [
            (f"pool{block}", nn.MaxPool2d(3, 2, ceil_mode=True)),
            (f"norm{block}", nn.LocalResponseNorm(9, 1e-3, 0.75, 1)),
        ]

    layers = [
        ("conv1", nn.Conv2d(3, 64, 5, padding=2)),
        ("activation1", activation()),
        *pool_and_norm(1),
        ("conv2", nn.Conv2d(64, 64, 5, padding=2)),
        ("activation2", activation()),
        *pool_and_norm(2)[:: -1 if tutorial_order else 1],
        ("flatten", nn.Flatten()),
        ("local3", nn.Linear(2304, 384)),
        ("activation3", activation()),
        ("local4", nn.Linear(384, 192)),
        ("activation4", activation()),
        ("logits", nn.Linear(192, classes)),
    ]
    return nn.Sequential(OrderedDict(layers))
