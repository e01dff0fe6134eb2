"""Single neurons: the rectified linear neuron, the perceptron, ADALINE, and softmax's Jacobian."""

import torch
from torch import Tensor, nn

FORMS = ("simple", "leaky", "parametric", "randomized")


def rectified_linear_neuron(
    inputs: int, form: str = "simple", alpha: float = 0.01
) -> nn.Sequential:
    """z = w.x + b, then y = z, or alpha z below zero.

    The simple form has alpha = 0, and the parametric one learns it. The randomized one draws it
    from 0 to `alpha` in training, and takes the middle of that range in evaluation.
    """
    if not 0 <= alpha <= 1:
        raise ValueError(f"alpha should be from 0 to 1, not {alpha}")
    if form not in FORMS:
        raise ValueError(f"form should be one of {', '.join(FORMS)}, not {form!r}")
    rectifiers = nn.ReLU(), nn.LeakyReLU(alpha), nn.PReLU(init=alpha), nn.RReLU(0, alpha)
    return nn.Sequential(nn.Linear(inputs, 1), rectifiers[FORMS.index(form)])


def with_bias(points: Tensor) -> Tensor:
    """(N, D) to (N, D + 1), so that the last weight is the bias."""
    return torch.cat((points, torch.ones_like(points[:, :1])), 1)


def perceptron(points: Tensor, labels: Tensor, epochs: int, rate: float = 1.0) -> Tensor:
    """Rosenblatt's rule, for labels of -1 and 1: move towards each point that is classed wrongly.

    Returns the weights at the start and after each epoch, as (epochs + 1, D + 1).
    """
    history = [points.new_zeros(points.shape[1] + 1)]
    for _ in range(epochs):
        weights = history[-1]
        for x, label in zip(with_bias(points), labels, strict=True):
            if label * (weights @ x) <= 0:
                weights = weights + rate * label * x
        history.append(weights)
    return torch.stack(history)


def adaline(points: Tensor, labels: Tensor, epochs: int, rate: float = 0.01) -> Tensor:
    """Widrow and Hoff's rule: shrink each point's error, taken before the threshold."""
    history = [points.new_zeros(points.shape[1] + 1)]
    for _ in range(epochs):
        weights = history[-1]
        for x, label in zip(with_bias(points), labels, strict=True):
            weights = weights + rate * (label - weights @ x) * x
        history.append(weights)
    return torch.stack(history)


def softmax_jacobian(logits: Tensor) -> Tensor:
    """Entry (i, j) is the derivative of output i by logit j: p_i (1 if i = j, else 0) - p_i p_j."""
    p = logits.softmax(0)
    return p.diag() - p.outer(p)
