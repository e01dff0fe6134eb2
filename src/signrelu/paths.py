"""Where things are kept."""

import os
import tempfile
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries book/, notebooks/ and data/ inside the package; a checkout has them at its top.
IS_CHECKOUT = not (_PACKAGE / "bundled").is_dir()
PROJECT = _PACKAGE.parents[1] if IS_CHECKOUT else _PACKAGE / "bundled"
BOOK = PROJECT / "book"
NOTEBOOKS = PROJECT / "notebooks"
PUBLISHED_RUNS = PROJECT / "data" / "runs"
PUBLISHED_BENCHMARK = PROJECT / "data" / "benchmark.json"
EXPECTED = PROJECT / "data" / "expected.json"
README_FIGURE = PROJECT / "data" / "headline.svg"
PARTIAL = ".partial-"


def data_folder() -> Path:
    return Path(os.environ.get("SIGNRELU_DATA") or user_cache_path("signrelu")).expanduser()


def runs_folder() -> Path:
    default = user_data_path("signrelu") / "runs"
    return Path(os.environ.get("SIGNRELU_RUNS") or default).expanduser()


def try_writing(folder: Path) -> None:
    """Make `folder`, and raise OSError unless a file can be written in it."""
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` in one move, so that a crash or a full disk leaves the old file as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=PARTIAL, dir=path.parent) as scratch:
        partial = Path(scratch, path.name)
        try:
            with partial.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:  # a failed write does not say which file it was
            raise OSError(error.errno, error.strerror, str(path)) from None
        partial.replace(path)
