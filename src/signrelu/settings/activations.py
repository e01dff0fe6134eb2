"""The built-in activations, and the text that names any activation."""

import ast
import math
import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from signrelu.errors import SignReLUError, unknown
from signrelu.settings.base import Settings, items


@dataclass(frozen=True)
class Builtin:
    label: str
    module: str  # an import path, so that naming an activation needs no torch
    formula: str  # TeX
    defaults: dict[str, float | bool] = field(default_factory=dict)
    keywords: dict[str, str] = field(default_factory=dict)  # where torch uses another name


def _left(expression: str) -> str:
    return rf"x \text{{ if }} x > 0 \text{{, else }} {expression}"


_OURS = "signrelu.nn.activations"
BUILTINS = {
    "relu": Builtin("ReLU", "torch.nn.ReLU", r"\max(0, x)"),
    "signrelu": Builtin(
        "SignReLU",
        "signrelu.nn.sign_relu.SignReLU",
        _left(r"a x / (\lvert x \rvert + 1)"),
        {"a": 1.0, "learnable": False},
    ),
    "softsign": Builtin("Softsign", "torch.nn.Softsign", r"x / (\lvert x \rvert + 1)"),
    "elu": Builtin("ELU", "torch.nn.ELU", _left(r"\alpha (e^x - 1)"), {"alpha": 1.0}),
    "leaky_relu": Builtin(
        "Leaky ReLU",
        "torch.nn.LeakyReLU",
        _left(r"\alpha x"),
        {"alpha": 0.01},
        {"alpha": "negative_slope"},
    ),
    "tanh": Builtin("Tanh", "torch.nn.Tanh", r"\tanh(x)"),
    "sigmoid": Builtin("Sigmoid", "torch.nn.Sigmoid", r"\sigma(x) = 1 / (1 + e^{-x})"),
    "gelu": Builtin("GELU", "torch.nn.GELU", r"x \, \Phi(x)"),
    "silu": Builtin("SiLU", "torch.nn.SiLU", r"x \, \sigma(x)"),
    "mish": Builtin("Mish", "torch.nn.Mish", r"x \, \tanh(\ln(1 + e^x))"),
    "prelu": Builtin(
        "Parametric ReLU",
        "torch.nn.PReLU",
        _left(r"\alpha x,\ \alpha \text{ learnt}"),
        {"alpha": 0.25},
        {"alpha": "init"},
    ),
    "rrelu": Builtin(
        "Randomized leaky ReLU",
        "torch.nn.RReLU",
        _left(r"\alpha x,\ \alpha \sim U(l, u)"),
        {"lower": 1 / 8, "upper": 1 / 3},
    ),
    "srelu": Builtin(
        "S-shaped ReLU",
        f"{_OURS}.SShapedReLU",
        r"x + (a_l - 1) \min(x - t_l, 0) + (a_r - 1) \max(x - t_r, 0)",
        {"left": 0.0, "left_slope": 0.2, "right": 1.0, "right_slope": 1.0},
    ),
    "selu": Builtin("SELU", "torch.nn.SELU", rf"1.0507 \, ({_left('1.6733 (e^x - 1)')})"),
    "bent_identity": Builtin(
        "Bent identity", f"{_OURS}.BentIdentity", r"x + (\sqrt{x^2 + 1} - 1) / 2"
    ),
    "softplus": Builtin("Softplus", "torch.nn.Softplus", r"\ln(1 + e^x)"),
    "linear": Builtin("Linear", "torch.nn.Identity", "x"),
    "heaviside": Builtin(
        "Heaviside (straight-through)",
        f"{_OURS}.Heaviside",
        r"1 \text{ if } x \ge 0 \text{, else } 0",
    ),
    "stochastic_binary": Builtin(
        "Stochastic binary (straight-through)",
        f"{_OURS}.StochasticBinary",
        r"1 \text{ with probability } \sigma(x) \text{, else } 0",
    ),
    "sparse_relu": Builtin(
        "Sparse ReLU",
        f"{_OURS}.SparseReLU",
        r"x \text{ if } x > \max(0, \text{mean} + z \cdot \text{sd}) \text{, else } 0",
        {"z": 1.0},
    ),
}


class Activation(Settings):
    """An activation as a run knows it. A user's has a fingerprint once it has been loaded."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    name: str
    settings: dict[str, Any] = Field(default_factory=dict)
    fingerprint: str | None = None
    source: Any = Field(None, exclude=True, repr=False)  # a user's object; once loaded, its factory

    @property
    def builtin(self) -> Builtin | None:
        is_own = self.fingerprint is not None or self.source is not None
        return None if is_own else BUILTINS.get(self.name)

    def _changed_settings(self) -> list[str]:
        defaults = self.builtin.defaults if self.builtin else {}
        changed = {k: v for k, v in self.settings.items() if k not in defaults or defaults[k] != v}
        return [f"{key}={_spelt(value)}" for key, value in changed.items()]

    @property
    def text(self) -> str:
        """The shortest way to type it, such as `signrelu:a=0.5`."""
        changed = ",".join(self._changed_settings())
        return f"{self.name}:{changed}" if changed else self.name

    @property
    def label(self) -> str:
        """Its name in figures and prose."""
        if not self.builtin:
            return self.text
        changed = ", ".join(self._changed_settings()).replace("learnable=true", "learnable")
        return f"{self.builtin.label} ({changed})" if changed else self.builtin.label


def _spelt(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _bare(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


_BY_BARE_NAME = {_bare(name): name for name in BUILTINS}
IN_FILE = re.compile(r"(?P<file>.+\.py):(?P<member>\w+)", re.IGNORECASE)


def parse_activation(given: Any) -> Activation:
    """Read a name, an import path or `file.py:Name`, each with optional `:key=value,...`."""
    if isinstance(given, Activation):
        return given
    if callable(given):
        name = getattr(given, "__name__", type(given).__name__)
        return Activation(name=name, source=given)
    text = str(given).strip()
    in_file = IN_FILE.match(text)
    name = in_file[0] if in_file else text.partition(":")[0]
    written = _written_settings(text[len(name) + 1 :], text)
    name = name.strip()
    if builtin_name := _BY_BARE_NAME.get(_bare(name)):
        return Activation(name=builtin_name, settings=_builtin_settings(builtin_name, written))
    if name.lower().endswith(".py"):
        raise SignReLUError(f"Say which class or function to use, as in {name}:Name.")
    if not in_file and not re.fullmatch(r"\w+(\.\w+)+", name):
        raise unknown("activation", name, BUILTINS)
    return Activation(name=name, settings={k: _literal(v) for k, v in sorted(written.items())})


def parse_activations(given: Any) -> tuple[Activation, ...]:
    """Read a list of activations, in which commas may also part one activation's settings."""
    joined: list[Any] = []
    for entry in items(given):
        for piece in items(entry) if isinstance(entry, str) and "," in entry else [entry]:
            is_setting = isinstance(piece, str) and re.fullmatch(r"\w+\s*=[^:]*", piece)
            if is_setting and joined and "=" in str(joined[-1]):
                joined[-1] += f",{piece}"
            else:
                joined.append(piece)
    return tuple(parse_activation(entry) for entry in joined)


def _written_settings(pairs: str, whole: str) -> dict[str, str]:
    written: dict[str, str] = {}
    for pair in filter(str.strip, pairs.split(",")):
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or key in written:
            raise SignReLUError(f"In {whole!r}, write each setting once, as in signrelu:a=0.5.")
        written[key] = value
    return written


def _builtin_settings(name: str, written: dict[str, str]) -> dict[str, Any]:
    settings = dict(BUILTINS[name].defaults)
    for key, text in written.items():
        if key.lower() not in settings:
            raise unknown(f"{name} setting", key, settings)
        kind = type(settings[key.lower()])
        try:
            value = TypeAdapter(kind).validate_python(text)
        except ValidationError:
            value = math.nan
        if not math.isfinite(value):
            wanted = "true or false" if kind is bool else "a finite number"
            raise SignReLUError(f"{name}: {key} should be {wanted} (got {text!r}).")
        settings[key.lower()] = value if kind is bool else value + 0.0  # -0.0 is 0.0
    return settings


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false") else text)
    except (ValueError, SyntaxError):
        return text
