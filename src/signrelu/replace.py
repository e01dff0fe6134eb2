"""Swapping the activations of any model."""

from typing import Any

from torch import nn

from signrelu.errors import SignReLUError
from signrelu.nn import activations as ours
from signrelu.nn.sign_relu import SignReLU
from signrelu.runs.requests import loaded
from signrelu.settings.activations import parse_activation
from signrelu.training.build import factory

# Sigmoids and softmaxes are left out: in a model they are nearly always gates or outputs.
HIDDEN_ACTIVATIONS: tuple[type[nn.Module], ...] = (
    nn.ReLU, nn.ReLU6, nn.LeakyReLU, nn.PReLU, nn.RReLU, nn.ELU, nn.CELU, nn.SELU, nn.GELU,
    nn.SiLU, nn.Mish, nn.Hardswish, nn.Softplus, nn.Softsign, nn.Tanh,
    SignReLU, ours.SShapedReLU, ours.BentIdentity, ours.Heaviside, ours.StochasticBinary,
    ours.SparseReLU, ours.Function,
)  # fmt: skip


def replace_activations[Model: nn.Module](
    model: Model,
    activation: Any = "signrelu",
    kinds: type[nn.Module] | tuple[type[nn.Module], ...] = HIDDEN_ACTIVATIONS,
) -> Model:
    """Put a new `activation` in place of each module of `kinds`, in `model` itself, and return it.

    `activation` is anything that `compare` takes. Calls such as `F.relu(x)` inside a `forward`
    are not modules, and stay. Make the optimiser afterwards, so that it sees any new parameters.
    """
    make = factory(loaded((parse_activation(activation),))[0])
    weight = next((p for p in model.parameters() if p.is_floating_point()), None)
    places = [
        name
        for name, module in model.named_modules(remove_duplicate=False)
        if name and isinstance(module, kinds)
    ]
    if not places:
        raise SignReLUError(f"{type(model).__name__} has no activation module to replace.")
    for place in places:
        if any(place.startswith(f"{outer}.") for outer in places):
            continue
        owner_name, _, name = place.rpartition(".")
        owner, new = model.get_submodule(owner_name), make()
        if weight is not None:
            new.to(weight.device, weight.dtype)
        setattr(owner, name, new.train(getattr(owner, name).training))
        if isinstance(owner, nn.TransformerEncoderLayer):
            owner.activation_relu_or_gelu = 0  # or its fused inference path keeps the old one
    return model
