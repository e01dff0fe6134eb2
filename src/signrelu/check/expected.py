"""Level 1: the committed values, and how each is found again with no data set."""

import hashlib
import json
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from signrelu import paths, studies
from signrelu.check import network
from signrelu.check.result import Row
from signrelu.errors import SignReLUError
from signrelu.publish.notebook import text_of
from signrelu.runs.store import runs_kept_apart
from signrelu.settings.notebooks import NOTEBOOKS

ABSENT = "absent"


def checksums() -> dict[str, str]:
    files = sorted(paths.PUBLISHED_RUNS.glob("*/*.json"))
    return {f"{f.parent.name}/{f.name}": hashlib.sha256(f.read_bytes()).hexdigest() for f in files}


def findings() -> dict[str, list[str]]:
    """Every computed sentence, table row and caption of each chapter whose study is published."""
    with runs_kept_apart():
        return {
            name: [" ".join(line.split()) for line in text_of(name).splitlines()]
            for name, notebook in NOTEBOOKS.items()
            if notebook.study and studies.is_finished(notebook.study, notebook.defaults)
        }


def write_expected() -> None:
    values = {"records": checksums(), "findings": findings(), "network": network.measures()}
    paths.write_whole(paths.EXPECTED, json.dumps(values, indent=1).encode() + b"\n")


def read_expected() -> dict[str, Any]:
    return dict(json.loads(paths.EXPECTED.read_bytes()))


def record_rows(expected: dict[str, str]) -> Iterator[Row]:
    found = checksums()
    changed = sorted(name for name in expected | found if expected.get(name) != found.get(name))
    yield Row("Records with their checksums", len(expected), len(expected.keys() - set(changed)))
    for name in changed:
        yield Row(name, expected.get(name, ABSENT)[:12], found.get(name, ABSENT)[:12])


def finding_rows(expected: dict[str, list[str]]) -> Iterator[Row]:
    try:
        found = findings()
    except SignReLUError as error:
        yield Row("Findings", "computed", str(error))
        return
    for name in expected | found:
        before, now = expected.get(name, []), found.get(name, [])
        edits = SequenceMatcher(None, before, now, autojunk=False).get_opcodes()
        same = sum(stop - start for kind, start, stop, _, _ in edits if kind == "equal")
        yield Row(f"{name}: lines of findings", max(len(before), len(now)), same)
        for _, start, stop, new_start, new_stop in [e for e in edits if e[0] != "equal"][:1]:
            old, new = [*before[start:stop], ABSENT][0], [*now[new_start:new_stop], ABSENT][0]
            yield Row(f"{name}: the first to differ", old, new)
