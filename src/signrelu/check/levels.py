"""The check at each level."""

from collections.abc import Mapping
from typing import Any

from signrelu.check import expected, network, retraining
from signrelu.check.result import Result
from signrelu.record import evaluated_steps
from signrelu.settings.study import Execution


def run_check(level: int, study: str, execution: Mapping[str, Any]) -> Result:
    Execution.checked(execution)
    committed = expected.read_expected()
    rows = [
        *expected.record_rows(committed["records"]),
        *expected.finding_rows(committed["findings"]),
        *network.curve_rows(),
        *network.network_rows(committed["network"]),
    ]
    if level == 2:
        steps = evaluated_steps(retraining.START["steps"])
        rows += retraining.retrained_rows("headline", {**execution, **retraining.START}, steps)
    if level == 3:
        rows += retraining.retrained_rows(study, execution, [])
    return Result(level, rows)
