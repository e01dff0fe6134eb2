"""A digest of everything that a user's activation is made of.

It follows the code to each helper and constant that it names, and stops at installed libraries.
Comments, layout and the rest of the file are no part of it, so changing them retrains nothing.
"""

import hashlib
import sys
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch

from signrelu.own_activation.importing import is_library_file, is_users

_BOOKKEEPING = {
    "__module__", "__doc__", "__dict__", "__weakref__", "__annotations__", "__firstlineno__",
    "__slotnames__", "_abc_impl", "_backward_cls",
}  # fmt: skip


class Fingerprint:
    def __init__(self) -> None:
        self._digest = hashlib.sha256()
        self._seen: dict[int, tuple[int, Any]] = {}  # holds each object, so no id is reused
        self._seen_members: set[tuple[str, str]] = set()
        self.modules: dict[str, ModuleType] = {}  # the user's, that the code comes from
        self.imports: dict[str, ModuleType] = {}  # those that it imports as it runs

    def hexdigest(self) -> str:
        return self._digest.hexdigest()

    def add(self, *things: Any) -> None:
        for thing in things:
            if isinstance(thing, str | bytes | int | float | complex | None):
                self._digest.update(f"{thing!r};".encode())
            elif isinstance(thing, tuple):
                self.add(len(thing), *thing)
            elif id(thing) in self._seen:
                self.add("again", self._seen[id(thing)][0])
            else:
                self._seen[id(thing)] = len(self._seen), thing
                self.add(tuple(self._parts(thing)))

    def _parts(self, thing: Any) -> list[Any]:
        match thing:
            case list():
                return thing
            case dict():
                return list(thing.items())
            case set() | frozenset():
                return sorted(thing, key=repr)
            case torch.Tensor() if not torch.nn.parameter.is_lazy(thing):
                return [str(thing.dtype), thing.requires_grad, thing.tolist()]
            case np.ndarray():
                return [str(thing.dtype), thing.tolist()]
            case CodeType():
                return [thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames]
            case partial():
                return [thing.func, thing.args, thing.keywords]
            case MethodType():
                return [thing.__func__, thing.__self__]
            case property():
                return [thing.fget]
            case ModuleType():
                return [thing.__name__]
            case FunctionType() if not is_library_file(thing.__code__.co_filename):
                return self._function(thing)
            case type() if self._is_users(thing.__module__):
                own = {k: v for k, v in vars(thing).items() if k not in _BOOKKEEPING}
                return [thing.__bases__, own]
        if hasattr(thing, "__wrapped__"):  # staticmethod, and decorators from libraries
            return [type(thing), thing.__wrapped__]
        if hasattr(thing, "__qualname__"):
            owner = getattr(thing, "__self__", None)  # as in MyAutogradFunction.apply
            return [
                getattr(thing, "__module__", ""),
                thing.__qualname__,
                isinstance(owner, type) and owner,
            ]
        if isinstance(thing, torch.nn.Module) or self._is_users(type(thing).__module__):
            return [type(thing), getattr(thing, "__dict__", None) or repr(thing)]
        return [repr(thing)]

    def _is_users(self, name: str) -> bool:
        module = sys.modules.get(name)
        if module and is_users(module):
            self.modules[name] = module
        return module is None or name in self.modules

    def _function(self, function: FunctionType) -> list[Any]:
        self._is_users(function.__module__)
        names = sorted(_names_in(function.__code__))
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        for name in names:
            if name != "__main__" and name in sys.modules and self._is_users(name):
                self.imports[name] = used[f"import {name}"] = sys.modules[name]
        members = [self._members(value, names) for value in (*used.values(), *enclosed)]
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, defaults, used, enclosed, members]

    def _members(self, module: Any, names: list[str]) -> list[Any]:
        """What code that uses `names` could take from one of the user's modules."""
        if not (isinstance(module, ModuleType) and self._is_users(module.__name__)):
            return []
        fresh = [
            n for n in names if n in vars(module) and (module.__name__, n) not in self._seen_members
        ]
        self._seen_members.update((module.__name__, name) for name in fresh)
        return [(n, vars(module)[n], self._members(vars(module)[n], names)) for n in fresh]


def _names_in(code: CodeType) -> set[str]:
    """With its strings, which may reach `getattr`."""
    inner = [_names_in(part) for part in code.co_consts if isinstance(part, CodeType)]
    strings = {part for part in code.co_consts if isinstance(part, str) and part.isidentifier()}
    return set(code.co_names).union(strings, *inner)
