"""From what the user gave to an activation that trains anywhere, and is told from any other."""

import copy
import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import ExitStack, nullcontext, redirect_stdout
from dataclasses import dataclass
from functools import partial
from types import ModuleType
from typing import Any
from weakref import WeakValueDictionary

import cloudpickle
import torch
from torch import Tensor, nn

from signrelu.errors import SignReLUError, one_line
from signrelu.nn.activations import Function
from signrelu.nn.networks import Factory
from signrelu.own_activation.fingerprint import Fingerprint
from signrelu.own_activation.importing import imported
from signrelu.own_activation.trial import try_out
from signrelu.settings.activations import Activation


@dataclass(frozen=True)
class Packed:
    """A factory that travels to workers with all its code."""

    make: Factory
    imports: dict[str, ModuleType]
    pickled: bytes

    def __call__(self) -> nn.Module:
        sys.modules.update(self.imports)
        return self.make()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (self.pickled,)


_packed_here: "WeakValueDictionary[bytes, Packed]" = WeakValueDictionary()


def _unpack(pickled: bytes) -> Packed:
    # Unpacked where it was packed, cloudpickle would tie the user's own classes to a copy of
    # their globals, and later edits in a notebook would have no effect.
    if original := _packed_here.get(pickled):
        return original
    make, imports = pickle.loads(pickled)  # made in memory by `_pack`; never read from a file
    return Packed(make, imports, pickled)


def _pack(make: Factory, fingerprint: Fingerprint) -> Packed:
    with ExitStack() as registered:
        for module in fingerprint.modules.values():
            cloudpickle.register_pickle_by_value(module)
            registered.callback(cloudpickle.unregister_pickle_by_value, module)
        pickled = cloudpickle.dumps((make, fingerprint.imports))
    packed = _packed_here[pickled] = Packed(make, fingerprint.imports, pickled)
    return packed


def load(activation: Activation) -> Activation:
    given = activation.source
    try:
        with (
            redirect_stdout(sys.stderr),  # its prints must not mix with --json
            imported(activation.name) if given is None else nullcontext(given) as thing,
        ):
            make = _factory(thing, activation.settings)
            responses = try_out(make)
            fingerprint = Fingerprint()
            fingerprint.add(make, responses)
            packed = _pack(make, fingerprint)
    except SignReLUError as error:
        raise SignReLUError(f"{activation.text}: {error}") from None
    except (Exception, SystemExit) as error:
        raise SignReLUError(f"{activation.text} failed: {one_line(error)}") from error
    return activation.model_copy(update={"fingerprint": fingerprint.hexdigest(), "source": packed})


def _factory(thing: Any, settings: dict[str, Any]) -> Factory:
    """Something that makes a new instance for each layer."""
    if isinstance(thing, nn.Module):
        if settings:
            raise SignReLUError("is an instance, so it takes no settings. Name its class.")
        return partial(copy.deepcopy, copy.deepcopy(thing).cpu().train())
    if not callable(thing):
        raise SignReLUError(f"is of type {type(thing).__name__}, not a function or a module class.")
    if isinstance(thing, type) and issubclass(thing, torch.autograd.Function):
        return partial(Function, partial(_apply, thing))
    bound = partial(thing, **settings)
    return bound if _makes_layers(bound) else partial(Function, bound)


def _apply(function: type[torch.autograd.Function], x: Tensor) -> Any:
    return function.apply(x)


def _makes_layers(bound: "partial[Any]") -> bool:
    """True of a module class, and of a function such as `lambda: nn.PReLU()`."""
    if isinstance(bound.func, type):
        return issubclass(bound.func, nn.Module)
    return inspect.isfunction(bound.func) and _needs_nothing(bound)


def _needs_nothing(function: Callable[..., Any]) -> bool:
    parameters = inspect.signature(function).parameters.values()
    return all(p.default is not p.empty or p.kind == p.VAR_KEYWORD for p in parameters)
