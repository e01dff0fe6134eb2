import numpy as np
import pytest
import torch
from torch.testing import assert_close

from signrelu.nn import neurons


def neuron(form, alpha):
    made = neurons.rectified_linear_neuron(2, form, alpha)
    made[0].load_state_dict({"weight": torch.tensor([[2.0, -1.0]]), "bias": torch.tensor([1.0])})
    return made


@pytest.mark.parametrize(
    ("form", "left"), [("simple", 0), ("leaky", -1), ("parametric", -1), ("randomized", -0.5)]
)
def test_the_rectified_linear_neuron(form, left):
    x = torch.tensor([[-1.0, 4.0], [0.0, 1.0], [3.0, 2.0]])  # z is -5, 0 and 5
    assert neuron(form, 0.2).eval()(x).flatten().tolist() == pytest.approx([left, 0, 5])


def test_the_randomized_form_draws_its_slope_in_training():
    torch.manual_seed(0)
    slopes = neuron("randomized", 0.2)(torch.tensor([[-1.0, 4.0]]).repeat(2000, 1)) / -5
    assert 0 <= slopes.min() < 0.01
    assert 0.19 < slopes.max() <= 0.2


@pytest.mark.parametrize("alpha", [-0.1, 1.1, float("nan")])
def test_alpha_lies_from_0_to_1(alpha):
    with pytest.raises(ValueError, match="from 0 to 1"):
        neuron("leaky", alpha)


def test_the_perceptron_as_worked_by_hand():
    points, labels = torch.tensor([[2.0], [1.0]]), torch.tensor([1.0, -1.0])
    history = neurons.perceptron(points, labels, epochs=10).tolist()
    assert history[:3] == [[0, 0], [1, 0], [0, -1]]
    weight, bias = history[-1]
    assert weight + bias < 0 < 2 * weight + bias


def test_adaline_nears_the_least_squares_fit():
    points = np.random.default_rng(0).normal(size=(20, 2))
    labels = np.sign(points @ [1, -2] + 0.5)
    fit = np.linalg.lstsq(np.c_[points, np.ones(20)], labels)[0]
    history = neurons.adaline(torch.from_numpy(points), torch.from_numpy(labels), 400, 0.005)
    assert history[-1].tolist() == pytest.approx(fit, abs=0.02)


def test_softmaxs_jacobian():
    z = torch.tensor([2.0, -1.0, 0.3])
    by_autograd = torch.autograd.functional.jacobian(lambda z: z.exp() / z.exp().sum(), z)
    assert_close(neurons.softmax_jacobian(z), by_autograd)
