"""SignReLU, and the tools to test it against any other activation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from signrelu.comparison import Comparison, compare
    from signrelu.errors import SignReLUError
    from signrelu.nn.sign_relu import SignReLU, signrelu
    from signrelu.replace import replace_activations

__all__ = ["Comparison", "SignReLU", "SignReLUError", "compare", "replace_activations", "signrelu"]

# Imported on first use, so that the command line starts without torch or pandas.
_HOMES = {
    "Comparison": "comparison",
    "compare": "comparison",
    "SignReLUError": "errors",
    "replace_activations": "replace",
    "SignReLU": "nn.sign_relu",
    "signrelu": "nn.sign_relu",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'signrelu' has no attribute {name!r}")
    return getattr(import_module(f"signrelu.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
