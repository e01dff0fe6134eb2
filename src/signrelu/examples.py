"""Small worked examples. They illustrate, and back no verdict."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import torch

from signrelu.nn import neurons
from signrelu.nn.sign_relu import signrelu
from signrelu.settings.activations import Activation
from signrelu.training.build import factory

EPOCHS, POINTS, GRID = 12, 40, 201


@torch.no_grad()
def rectifier_forms(alpha: float) -> pd.DataFrame:
    """Each form's output in evaluation, with w = 1 and b = 0."""
    x, rows = torch.tensor([[-5.0], [0.0], [5.0]]), []
    for form in neurons.FORMS:
        neuron = neurons.rectified_linear_neuron(1, form, alpha).eval()
        neuron.get_parameter("0.weight").fill_(1)
        neuron.get_parameter("0.bias").zero_()
        rows.append((form, *(f"{y + 0.0:g}" for y in neuron(x).flatten().tolist())))
    return pd.DataFrame(rows, columns=["Form", *(f"f({z:g})" for z in x.flatten().tolist())])


def learning_rules(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two clouds of points that a line can part, and each rule's weights and mistakes by epoch."""
    labels = torch.tensor([1.0, -1.0]).double().repeat(POINTS // 2)
    spread = torch.from_numpy(np.random.default_rng(seed).uniform(-1, 1, (POINTS, 2)))
    points = spread * torch.tensor([0.8, 1.5]) + labels[:, None] * torch.tensor([1.0, 0.4]) + 1.5
    signed = labels[:, None] * neurons.with_bias(points)
    rows = [
        (name, epoch, *weights.tolist(), int((signed @ weights <= 0).sum()))
        for name, rule in (("Perceptron", neurons.perceptron), ("ADALINE", neurons.adaline))
        for epoch, weights in enumerate(rule(points, labels, EPOCHS))
    ]
    cloud = pd.DataFrame(points.numpy(), columns=["x1", "x2"]).assign(kind=labels.numpy())
    return cloud, pd.DataFrame(rows, columns=["rule", "epoch", "w1", "w2", "b", "mistakes"])


def softmax_table(logits: list[float]) -> pd.DataFrame:
    z = torch.tensor(logits, dtype=torch.float64)
    slopes = [f"Slope by logit {j}" for j in range(1, len(z) + 1)]
    columns = torch.column_stack((z, z.softmax(0), neurons.softmax_jacobian(z)))
    return pd.DataFrame(columns.numpy(), columns=["Logit", "Output", *slopes]).round(3)


@torch.no_grad()
def surfaces(activations: Iterable[Activation], units: int, seed: int) -> pd.DataFrame:
    """The output of one random hidden layer over a plane, with the same weights for each."""
    draws = np.random.default_rng(seed)
    into, out = (torch.from_numpy(draws.normal(size=size)).float() for size in ((3, units), units))
    plane = torch.cartesian_prod(*[torch.linspace(-6, 6, GRID)] * 2)
    parts = [
        pd.DataFrame(plane.numpy(), columns=["x1", "x2"]).assign(
            label=activation.label,
            output=(factory(activation)()(neurons.with_bias(plane) @ (2 * into)) @ out).numpy(),
        )
        for activation in activations
    ]
    return pd.concat(parts, ignore_index=True)


def settled_by_mathematics() -> pd.DataFrame:
    """Statements in the sources that need no experiment, each beside values that show it."""
    far, x = torch.tensor(-100.0, requires_grad=True), torch.linspace(-5, 5, 1000).double()
    (slope,) = torch.autograd.grad(signrelu(far), far)
    softsign, ten = torch.nn.Softsign(), torch.tensor(10.0).double()
    rows = [
        (
            "SignReLU is unsaturated",
            "Only on the right. On the left it levels off at -a.",
            f"f(-100) = {signrelu(far).item():.3f}, with slope {slope:.4f}",
        ),
        (
            "SignReLU is sparse",
            "Not for a > 0: it is 0 only at 0.",
            f"Zeros at {len(x):,} points of [-5, 5]: {int((signrelu(x) == 0).sum())}; "
            f"ReLU has {int((x.relu() == 0).sum())}",
        ),
        (
            "Softsign is zero-centred",
            "Yes: it is an odd function.",
            f"Largest |f(x) + f(-x)| on [-5, 5]: {(softsign(x) + softsign(-x)).abs().max():g}",
        ),
        (
            "Softsign is polynomial",
            "It is rational. It nears its limits polynomially, where tanh does so exponentially.",
            f"1 - f(10) = {1 - softsign(ten):.3f}; for tanh, {1 - ten.tanh():.0e}",
        ),
        (
            "ReLU's range is [0, x]",
            "It is [0, \N{INFINITY}): a range cannot depend on the input.",
            f"f(-10) = {(-ten).relu():g}, f(1,000,000) = {(ten**6).relu():,.0f}",
        ),
    ]
    return pd.DataFrame(rows, columns=["Statement", "What is so", "Computed"])
