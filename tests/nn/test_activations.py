from math import erf, exp, log1p, sqrt, tanh

import pytest
import torch

from signrelu.nn.activations import commutes_with_pooling
from signrelu.settings.activations import BUILTINS, parse_activation
from signrelu.training.build import factory

POINTS = [-5, -1.5, -0.3, 0.4, 2.5, 5]


def sigmoid(x):
    return 1 / (1 + exp(-x))


FORMULAS = {  # in evaluation
    "relu": lambda x: max(0, x),
    "signrelu": lambda x: x if x >= 0 else x / (abs(x) + 1),
    "signrelu:a=0.25": lambda x: x if x >= 0 else 0.25 * x / (abs(x) + 1),
    "softsign": lambda x: x / (abs(x) + 1),
    "elu": lambda x: x if x > 0 else exp(x) - 1,
    "leaky_relu": lambda x: max(x, 0.01 * x),
    "leaky_relu:alpha=0.1": lambda x: max(x, 0.1 * x),
    "tanh": tanh,
    "sigmoid": sigmoid,
    "gelu": lambda x: x * (1 + erf(x / sqrt(2))) / 2,
    "silu": lambda x: x * sigmoid(x),
    "mish": lambda x: x * tanh(log1p(exp(x))),
    "prelu": lambda x: max(x, 0.25 * x),
    "rrelu": lambda x: max(x, (1 / 8 + 1 / 3) / 2 * x),
    "srelu": lambda x: max(x, 0.2 * x),
    "srelu:left=-1,right_slope=0.5": lambda x: (
        -1 + 0.2 * (x + 1) if x < -1 else 1 + 0.5 * (x - 1) if x > 1 else x
    ),
    "selu": lambda x: 1.0507009873554805 * (x if x > 0 else 1.6732632423543772 * (exp(x) - 1)),
    "bent_identity": lambda x: (sqrt(x * x + 1) - 1) / 2 + x,
    "softplus": lambda x: log1p(exp(x)),
    "linear": lambda x: x,
    "heaviside": lambda x: float(x >= 0),
    "stochastic_binary": sigmoid,
    "sparse_relu": lambda x: x if x > 0.1833 + 3.1183 else 0,  # the points' mean and sd
}


def built(text):
    return factory(parse_activation(text))()


def test_every_builtin_has_a_formula_here():
    assert BUILTINS.keys() <= FORMULAS.keys()


@pytest.mark.parametrize("text", FORMULAS)
def test_value_and_derivative(text):
    x, f = torch.tensor([POINTS], dtype=torch.float64, requires_grad=True), FORMULAS[text]
    y = built(text).double().eval()(x)
    slopes = [(f(p + 1e-6) - f(p - 1e-6)) / 2e-6 for p in POINTS]
    if text == "heaviside":
        slopes = [float(abs(p) <= 1) for p in POINTS]  # straight-through
    assert y[0].tolist() == pytest.approx([f(p) for p in POINTS], abs=1e-6)
    assert torch.autograd.grad(y.sum(), x)[0][0].tolist() == pytest.approx(slopes, abs=1e-6)


def test_the_stochastic_binary_neuron_fires_as_often_as_the_sigmoid_says():
    torch.manual_seed(0)
    fired = built("stochastic_binary")(torch.full((40_000,), 1.0))
    assert set(fired.tolist()) == {0, 1}
    assert fired.mean().item() == pytest.approx(sigmoid(1), abs=0.01)


def test_only_fixed_rising_activations_may_follow_the_pooling():
    class Subclass(torch.nn.ReLU):
        pass

    barred = (
        "gelu silu mish rrelu prelu srelu heaviside stochastic_binary sparse_relu "
        "signrelu:a=-1 signrelu:learnable=true leaky_relu:alpha=-0.1 elu:alpha=-1"
    )
    assert not any(map(commutes_with_pooling, [Subclass(), *map(built, barred.split())]))
    assert all(commutes_with_pooling(built(name)) for name in ("relu", "softsign", "signrelu"))
