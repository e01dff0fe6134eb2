"""From what a user types for `dataset` to its checksum, and to its arrays."""

import re
import sys
from pathlib import Path

from signrelu.datasets import folder, npz
from signrelu.datasets.builtin import SOURCES
from signrelu.datasets.images import Dataset
from signrelu.errors import SignReLUError, unknown
from signrelu.settings.run import DataName

_BY_BARE_NAME = {name.replace("_", ""): name for name in SOURCES}


def identify(dataset: str) -> DataName:
    """A built-in name wins over a folder of that name; `./digits` means the folder."""
    if name := _BY_BARE_NAME.get(re.sub(r"[\s_-]", "", dataset).lower()):
        return DataName(name=name, checksum=SOURCES[name].checksum)
    path = Path(dataset.strip()).expanduser()
    if not dataset.strip() or not path.exists():
        raise unknown("data set or path", dataset, SOURCES)
    checksum, notes = (folder if path.is_dir() else npz).survey(path)
    for note in notes:
        print(f"{path}: {note}", file=sys.stderr)
    return DataName(name=str(path.resolve()), checksum=checksum)


def load(data: DataName) -> Dataset:
    if data.name in SOURCES:
        return SOURCES[data.name].load()
    path = Path(data.name)
    reader = folder if path.is_dir() else npz
    loaded: Dataset = reader.load(path)
    if reader.survey(path)[0] != data.checksum:
        raise SignReLUError(f"{path} changed while it was being read. Run the command again.")
    return loaded


def label(data: DataName) -> str:
    return SOURCES[data.name].label if data.name in SOURCES else Path(data.name).name
