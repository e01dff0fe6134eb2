"""Finding the object that `file.py:Name` or an import path names."""

import importlib
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any
from unittest.mock import patch

from signrelu.errors import SignReLUError, unknown
from signrelu.settings.activations import IN_FILE

_LIBRARY_FOLDERS = [
    Path(str(folder)).resolve()
    for folder in (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        Path(__file__).parents[1],
    )
]


@cache
def is_library_file(file: str) -> bool:
    path = Path(file).resolve()
    return file.startswith("<frozen") or any(map(path.is_relative_to, _LIBRARY_FOLDERS))


def is_users(module: ModuleType) -> bool:
    """Whether it is the user's own code, rather than something installed."""
    facts = vars(module)  # not getattr, which would wake lazy modules
    place = facts.get("__file__") or next(iter(facts.get("__path__", ())), None)
    return module.__name__ == "__main__" or (
        isinstance(place, str) and Path(place).is_absolute() and not is_library_file(place)
    )


@contextmanager
def imported(name: str) -> Iterator[Any]:
    """The named object. A file, and the helpers beside it, are read afresh every time."""
    in_file = IN_FILE.fullmatch(name)
    if not in_file:
        with patch.object(sys, "path", [*sys.path, str(Path.cwd())]):
            yield resolve_name(name)
        return
    path = Path(in_file["file"]).expanduser().resolve()
    if not path.is_file():
        raise SignReLUError(f"There is no file {path}.")
    with _importing_afresh_from(path.parent):
        module = sys.modules["signrelu_own_file"] = ModuleType("signrelu_own_file")
        module.__file__ = str(path)
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
        if in_file["member"] not in vars(module):
            own = [
                k
                for k, v in vars(module).items()
                if getattr(v, "__module__", "") == module.__name__
            ]
            raise unknown(f"name in {path.name}:", in_file["member"], own)
        yield vars(module)[in_file["member"]]


@contextmanager
def _importing_afresh_from(folder: Path) -> Iterator[None]:
    def beside() -> dict[str, ModuleType]:
        stems = {entry.stem for entry in folder.iterdir()} - {"__main__"} | {"signrelu_own_file"}
        near = {n: m for n, m in sys.modules.copy().items() if m and n.partition(".")[0] in stems}
        return {name: module for name, module in near.items() if is_users(module)}

    hidden = {name: sys.modules.pop(name) for name in beside()}
    importlib.invalidate_caches()
    try:
        with (
            patch.object(sys, "path", [str(folder), *sys.path]),
            # Cached bytecode would miss an edit that keeps a file's size, within the same second.
            patch.object(sys, "dont_write_bytecode", True),
        ):
            yield
    finally:
        for name in beside():
            del sys.modules[name]
        sys.modules.update(hidden)
