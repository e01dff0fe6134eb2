"""Numbers and verdicts as people read them. Any word that states a direction comes from here."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from signrelu.analysis.contrasts import NOT_REACHED
from signrelu.analysis.statistics import ALPHA, CONTRADICTED, INCONCLUSIVE, NO_DIFFERENCE, SUPPORTED
from signrelu.runs.requests import Outcome

MISSING = "n/a"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, form: str = ".2f") -> str:
    return MISSING if math.isnan(value) else format(value, form)


def span(low: float, high: float, form: str = ".2f") -> str:
    return MISSING if math.isnan(low) else f"{low:{form}} to {high:{form}}"


def _form(row: Any) -> str:
    if not row.is_ratio:
        return "+.2f"
    return ",.0f" if row.effect >= 100 else ".2f"


def _p(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value, ".3f")


def size(row: Any) -> str:
    """A judged row's effect, with its unit."""
    unit = "times" if row.is_ratio else "points"
    return MISSING if math.isnan(row.effect) else f"{row.effect:{_form(row)}} {unit}"


def contrast_table(judged: pd.DataFrame) -> pd.DataFrame:
    rows: list[Any] = list(judged.itertuples())
    kinds = {row.is_ratio for row in rows}
    effect = "Effect" if len(kinds) > 1 else "Ratio" if any(kinds) else "Difference (points)"
    return pd.DataFrame(
        {
            "Comparison": [f"{r.subject} vs {r.rival}{r.where and ', '}{r.where}" for r in rows],
            "Pairs (n)": judged["n"],
            effect: [
                size(row) if len(kinds) > 1 else number(row.effect, _form(row)) for row in rows
            ],
            "95% interval": [span(row.low, row.high, _form(row)) for row in rows],
            "p (Holm)": [_p(row.adjusted_p) for row in rows],
            "Verdict": judged["verdict"],
        }
    )


def correction_notes(judged: pd.DataFrame) -> list[str]:
    """Why a row is inconclusive though its interval looks decisive, if the table has one."""
    if not ((judged["p"] < ALPHA) & (judged["verdict"] == INCONCLUSIVE)).any():
        return []
    return [
        f"The p values are corrected for these {judged['p'].count()} comparisons and the intervals "
        "are not, so an interval can lie all on one side and still be inconclusive."
    ]


def mean_table(means: pd.DataFrame, score_name: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Activation": means["label"],
            "Seeds (n)": means["n"],
            f"{score_name} (%)": [number(mean) for mean in means["mean"]],
            "95% interval": [span(*ends) for ends in zip(means["low"], means["high"], strict=True)],
        }
    )


def fate_table(fates: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Channels, summed over seeds. `fates` has each learning rate's `channel_fates`."""
    runs = pd.concat(fates, names=["rate"]).groupby(["rate", "label"], sort=False)
    sums = runs.sum()
    columns = {
        "Seeds (n)": runs.size(),
        "Channels": sums["channels"],
        "Dead at step 0": sums["dead_at_start"],
        "First dead later": sums["ever_dead"] - sums["dead_at_start"],
        "Came back": sums["revived"],
        "Dead at the end": sums["dead_at_end"],
    }
    return pd.DataFrame(columns).reset_index(names=["Rate", "Activation"])


def revivals(fates: pd.DataFrame, rate: str, label: str) -> str:
    """How many of one activation's dead channels came back."""
    own = fates[fates["label"] == label]
    if own.empty:
        return f"At {rate}, every {label} run diverged, so no channels were counted.\n"
    back, dead = own["revived"].sum(), own["ever_dead"].sum()
    return f"At {rate}, {back:,} of the {dead:,} {label} channels that were ever dead came back.\n"


def finding(row: Any) -> str:
    """Such as `SignReLU is more accurate than ReLU (+0.80 points, ...)`, from a judged row."""
    where = f" {row.where}" if row.where else ""
    if row.verdict == NOT_REACHED:
        return f"{row.subject} and {row.rival} do not compare{where}: a run never got there."
    relation = {
        SUPPORTED: row.more,
        CONTRADICTED: row.less,
        NO_DIFFERENCE: "is in practice the same as",
    }.get(row.verdict, "cannot be told from")
    doubt = f"95% interval {span(row.low, row.high, _form(row))}" if row.n > 1 else "no interval"
    return f"{row.subject} {relation} {row.rival}{where} ({size(row)}, {doubt}, n = {row.n})."


def findings(judged: pd.DataFrame) -> list[str]:
    """Each on a line of its own."""
    return [f"{finding(row)}\n" for row in judged.itertuples()] or ["There is nothing to compare."]


def beside(ours: float, outside: float) -> str:
    """Our ReLU's accuracy against one that others report."""
    reading = "within" if abs(ours - outside) <= 1 else "more than"
    return (
        f"Our ReLU reaches {ours:.2f}%, against an outside figure of {outside:g}%. The gap of "
        f"{ours - outside:+.2f} points is {reading} the one point that we allow."
    )


def tally(judged: pd.DataFrame) -> str:
    """Such as `2 supported, 1 inconclusive`."""
    return ", ".join(f"{count} {verdict}" for verdict, count in Counter(judged["verdict"]).items())


def provenance(outcomes: Sequence[Outcome]) -> list[str]:
    """Where the runs came from, what they ran on, and what went wrong."""
    verbs = {
        "published": "Reused {} from the published runs",
        "stored": "Reused {} from your store",
    }
    groups = Counter(
        (o.source, o.record.hardware, o.record.arithmetic) for o in outcomes if o.record
    )
    lines = [
        f"{verbs.get(source, 'Trained {}').format(counted(count, 'run'))}: {hardware}, {precision}."
        for (source, hardware, precision), count in groups.items()
    ]
    if len({key[1:] for key in groups}) > 1:
        lines.append("The runs differ in hardware or precision, so their seconds do not compare.")
    for outcome in outcomes:
        if outcome.record is None:
            lines.append(f"{outcome.request.spec} failed: {outcome.error}")
        elif step := outcome.record.diverged_at:
            lines.append(f"{outcome.request.spec} diverged at step {step}, and scores chance.")
    return lines
