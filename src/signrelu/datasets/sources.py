"""From what a user types for `dataset` to its checksum, and to its arrays."""

import re
from pathlib import Path

from signrelu.datasets import own
from signrelu.datasets.builtin import SOURCES
from signrelu.datasets.images import Dataset
from signrelu.errors import unknown
from signrelu.settings.run import DataName

_BY_BARE_NAME = {name.replace("_", ""): name for name in SOURCES}


def identify(dataset: str) -> DataName:
    """A built-in name wins over a folder of that name; `./digits` means the folder."""
    if name := _BY_BARE_NAME.get(re.sub(r"[\s_-]", "", dataset).lower()):
        return DataName(name=name, checksum=SOURCES[name].checksum)
    path = Path(dataset.strip()).expanduser()
    if not dataset.strip() or not path.exists():
        raise unknown("data set or path", dataset, SOURCES)
    return DataName(name=str(path.resolve()), checksum=own.checksum(path))


def load(data: DataName) -> Dataset:
    if data.name in SOURCES:
        return SOURCES[data.name].load()
    return own.load(Path(data.name), data.checksum)


def label(data: DataName) -> str:
    return SOURCES[data.name].label if data.name in SOURCES else Path(data.name).name
