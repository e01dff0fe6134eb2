"""A folder of records and checkpoints.

    <identity>/<attempt>.json                 the record, replaced as the run grows
    <identity>/<attempt>-<step>.checkpoint    where the run goes on from

An attempt is one training from step 0, named `<start time>-<precision>`. A run has several
only if it was trained with `fresh`, in two precisions, or to a step that a longer one passed by.
"""

import io
import json
import os
import shutil
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast
from unittest.mock import patch

from filelock import BaseFileLock, FileLock, Timeout
from pydantic import ValidationError

from signrelu import paths
from signrelu.errors import SignReLUError
from signrelu.record import FORMAT, Record
from signrelu.settings.run import RunSpec
from signrelu.settings.study import Precision

ANY_RUN = "[0-9a-f]" * 20


@dataclass(frozen=True)
class Attempt:
    name: str
    step: int = 0
    checkpoint: bytes | None = None

    @classmethod
    def new(cls, precision: Precision) -> "Attempt":
        return cls(f"{time.time_ns():x}-{precision}")

    @property
    def precision(self) -> Precision:
        return cast(Precision, self.name.partition("-")[2])


@dataclass(frozen=True)
class Store:
    root: Path
    is_published: bool = False

    @classmethod
    def published(cls) -> "Store":
        return cls(paths.PUBLISHED_RUNS, is_published=True)

    @classmethod
    def own(cls) -> "Store":
        root = paths.runs_folder()
        if root.resolve().is_relative_to(paths.PUBLISHED_RUNS):
            raise SignReLUError("SIGNRELU_RUNS points at the published runs. Use another folder.")
        return cls(root)

    def records(self, identity: str = ANY_RUN) -> Iterator[tuple[Path, Record]]:
        """One run's records, or every run's. A user's newest attempt comes first.

        Of published ones the oldest does, so that publishing one study changes no other.
        """
        files = self.root.glob(f"{identity}/[0-9a-f]*.json")
        for path in sorted(files, key=str, reverse=not self.is_published):
            if record := self._read(path):
                yield path, record

    def _answering(
        self, spec: RunSpec, steps: int, precision: str, study: str = ""
    ) -> Iterator[tuple[Path, Record]]:
        attempts = list(self.records(spec.identity))
        if self.is_published:
            attempts.sort(key=lambda attempt: attempt[1].study != study)  # a study's own first
        for path, record in attempts:
            if precision in ("auto", record.precision) and (answer := record.at(steps)):
                # Names are outside the identity, so the answer goes by those of the question.
                yield path, answer.model_copy(update={"spec": spec})

    def find(
        self, spec: RunSpec, steps: int, precision: str = "auto", study: str = ""
    ) -> Record | None:
        return next((record for _, record in self._answering(spec, steps, precision, study)), None)

    def specs(self) -> list[RunSpec]:
        return list({record.spec.identity: record.spec for _, record in self.records()}.values())

    def adopt(self, other: "Store", spec: RunSpec, steps: int, precision: str) -> None:
        """Copy in, byte for byte, the record with which `other` answers."""
        path, _ = next(other._answering(spec, steps, precision))
        paths.write_whole(self.root / spec.identity / path.name, path.read_bytes())

    def _read(self, path: Path) -> Record | None:
        content = path.read_bytes()
        try:
            record = Record.model_validate_json(content)
        except (ValidationError, SignReLUError):
            if _format_of(content) > FORMAT:
                raise SignReLUError(
                    f"{path} is from a newer signrelu. Upgrade to read it."
                ) from None
        else:
            if record.spec.identity == path.parent.name:
                return record
        self._set_aside(path)
        return None

    def _set_aside(self, path: Path) -> None:
        if self.is_published:
            raise SignReLUError(f"The published record {path} is damaged. Reinstall signrelu.")
        aside = path.replace(path.with_name(f"{path.name}.damaged"))
        print(f"{path} is damaged, and was set aside as {aside.name}.", file=sys.stderr)

    def require_writable(self) -> None:
        try:
            paths.try_writing(self.root)
        except OSError as error:
            raise SignReLUError(
                f"Cannot store runs in {self.root} ({error.strerror}). Set SIGNRELU_RUNS."
            ) from None

    def sweep(self, identity: str) -> None:
        """Remove what a killed writer left half done. Call it only with the run's lock."""
        for partial in (self.root / identity).glob(f"{paths.PARTIAL}*"):
            shutil.rmtree(partial)

    def lock(self, identity: str) -> BaseFileLock:
        """Held while the run trains. The system frees it if its holder dies."""
        (self.root / identity).mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / identity / "lock", timeout=0)

    def checkpoints(self, identity: str = ANY_RUN) -> list[Path]:
        """Furthest first."""
        return sorted(
            self.root.glob(f"{identity}/[0-9a-f]*-*[0-9].checkpoint"), key=step_of, reverse=True
        )

    def resume(self, spec: RunSpec, steps: int, precisions: Sequence[Precision]) -> Attempt | None:
        """The attempt that has got furthest towards `steps`."""
        for path in self.checkpoints(spec.identity):
            name = path.stem.rpartition("-")[0]
            if step_of(path) <= steps and Attempt(name).precision in precisions:
                if _is_whole(content := path.read_bytes()):
                    return Attempt(name, step_of(path), content)
                self._set_aside(path)
        return None

    def prune(self, unfinished_too: bool) -> int:
        """Delete checkpoints, but none of a run in training. Returns the bytes freed."""
        freed = 0
        for path in self.checkpoints():
            with suppress(Timeout, FileNotFoundError), self.lock(path.parent.name):
                record = self._read(path.with_name(f"{path.stem.rpartition('-')[0]}.json"))
                if unfinished_too or (record and record.status != "unfinished"):
                    freed += path.stat().st_size
                    path.unlink()
        return freed

    def save(self, attempt: Attempt, record: Record) -> None:
        """Write the new checkpoint before dropping the old, so that one always survives."""
        folder = self.root / record.spec.identity
        newest = folder / f"{attempt.name}-{attempt.step}.checkpoint"
        if attempt.checkpoint is not None:
            paths.write_whole(newest, attempt.checkpoint)
        paths.write_whole(
            folder / f"{attempt.name}.json", record.model_dump_json().encode() + b"\n"
        )
        for older in set(folder.glob(f"{attempt.name}-*.checkpoint")) - {newest}:
            older.unlink()


@contextmanager
def runs_kept_apart() -> Iterator[None]:
    """Put an empty store in place of the user's, here and in the processes started meanwhile."""
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, SIGNRELU_RUNS=empty):
        yield


def step_of(checkpoint: Path) -> int:
    return int(checkpoint.stem.rpartition("-")[2])


def _is_whole(checkpoint: bytes) -> bool:
    """A checkpoint is a zip file, whose checksums torch does not read."""
    try:
        return zipfile.ZipFile(io.BytesIO(checkpoint)).testzip() is None
    except (zipfile.BadZipFile, ValueError, NotImplementedError, RuntimeError):
        return False


def _format_of(content: bytes) -> int:
    try:
        return int(json.loads(content)["format"])
    except (ValueError, KeyError, TypeError):
        return FORMAT
