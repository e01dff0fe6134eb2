"""What the check found, row by row."""

from dataclasses import asdict, dataclass

import pandas as pd
from pydantic_core import to_json

LEVELS = {
    1: "the published records, their findings, the curves and the network",
    2: "level 1, and the start of the headline runs trained again",
    3: "level 1, and a whole study trained again",
}


@dataclass(frozen=True)
class Row:
    """Numbers pass within `tolerance`, and text only if it is the same."""

    check: str
    expected: float | str
    found: float | str
    tolerance: float = 0

    @property
    def passed(self) -> bool:
        if isinstance(self.expected, str) or isinstance(self.found, str):
            return self.expected == self.found
        return bool(abs(self.found - self.expected) <= self.tolerance)


@dataclass(frozen=True)
class Result:
    level: int
    rows: list[Row]

    @property
    def misses(self) -> list[Row]:
        return [row for row in self.rows if not row.passed]

    def to_json(self) -> str:
        rows = [asdict(row) | {"passed": row.passed} for row in self.rows]
        whole = {"level": self.level, "passed": not self.misses, "checks": rows}
        return to_json(whole, inf_nan_mode="null").decode()

    def __str__(self) -> str:
        shown = [
            (row.check, _short(row.expected), _short(row.found), f"{row.tolerance:.2g}", mark)
            for row in self.rows
            for mark in ["ok" if row.passed else "MISS"]
        ]
        table = pd.DataFrame(shown, columns=["check", "expected", "found", "tolerance", ""])
        passed = f"{len(self.rows) - len(self.misses)} of {len(self.rows)} checks passed."
        return f"{table.to_string(index=False)}\nLevel {self.level}: {LEVELS[self.level]}. {passed}"


def _short(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.5g}"
