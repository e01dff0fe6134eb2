"""What is timed, and against whom."""

from dataclasses import dataclass

from signrelu.bench.result import (
    LOADER,
    OURS,
    PLAIN,
    RELU,
    STOCK,
    TF_BFLOAT16,
    TF_FLOAT32,
    WHERE,
)

ONE_RUN, MANY_RUNS, FLOAT32 = "One run", "Many runs", "float32"
OWN, LATE, ALONE, PEAK = "A user's activation", "Past step 50,000", "Alone", "Matrix product"
EVALUATION, SCORES, FAULTS = "Evaluation", "Scores and probes", "Faults"
PAIR = {"ReLU": "relu", "SignReLU": "signrelu"}
SWISH = "swish"  # x * sigmoid(x), as a plain function that nothing knows to be monotone or not
SIZES = (1000, 10_000, 100_000, 1_000_000, 10_000_000)
LATE_STEP, MATRIX_SIDE = 50_000, 2048


@dataclass(frozen=True)
class Case:
    work: str
    subject: str
    contender: str
    activation: str = ""
    size: int = 128  # images in a batch, or elements in a tensor


def peers(on_gpu: bool, has_bfloat16: bool) -> list[str]:
    if on_gpu:
        return [PLAIN, LOADER, STOCK]
    return [PLAIN, STOCK, TF_FLOAT32] + [TF_BFLOAT16] * has_bfloat16


def steps(rivals: list[str]) -> list[Case]:
    entrants = [(ONE_RUN, name) for name in (OURS, *rivals)] + [(MANY_RUNS, OURS), (FLOAT32, OURS)]
    return [
        *(Case(work, label, name, PAIR[label]) for label in PAIR for work, name in entrants),
        Case(ONE_RUN, "Softsign", OURS, "softsign"),
        *(Case(OWN, "Swish", name, SWISH) for name in (OURS, PLAIN)),
        *(Case(EVALUATION, part, OURS, "signrelu") for part in (SCORES, FAULTS)),
        Case(PEAK, "", OURS, size=MATRIX_SIDE),
    ]


def variants(rivals: list[str]) -> list[Case]:
    names = (OURS, *rivals)
    return [
        *(
            Case(f"Batch {size}", "SignReLU", name, "signrelu", size)
            for size in (32, 512)
            for name in names
        ),
        *(Case("a = 0.25", "SignReLU", name, "signrelu:a=0.25") for name in names),
        *(Case(LATE, label, OURS, text) for label, text in PAIR.items()),
    ]


def activation_alone() -> list[Case]:
    return [
        *(Case(ALONE, f"{n:,}", name, "signrelu", n) for n in SIZES for name in (OURS, WHERE)),
        *(Case(ALONE, f"{n:,}", RELU, "relu", n) for n in SIZES),
        *(Case(ALONE, name, OURS, name, 1_000_000) for name in ("softsign", "tanh")),
    ]
