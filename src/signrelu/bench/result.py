"""What a benchmark leaves behind."""

from pathlib import Path
from statistics import median

from pydantic import BaseModel, ValidationError

from signrelu import paths
from signrelu.errors import SignReLUError

OURS = "signrelu"
PLAIN = "PyTorch, as usually written"
LOADER = "PyTorch, with a torchvision DataLoader"
STOCK = "PyTorch, with its stock switches"
TF_FLOAT32, TF_BFLOAT16 = "TensorFlow, float32", "TensorFlow, bfloat16"
WHERE, RELU = "torch.where", "torch.relu"


class Timing(BaseModel):
    work: str
    subject: str
    contender: str
    rounds: list[float] = []  # seconds for one step, or one command, in each round
    absent: str = ""  # why it could not be timed

    @property
    def seconds(self) -> float:
        return median(self.rounds) if self.rounds else float("nan")


class Benchmark(BaseModel):
    hardware: str
    cores: int
    precision: str
    dataset: str
    versions: dict[str, str]
    timings: list[Timing]
    counts: dict[str, float]  # bytes and operations

    @classmethod
    def read(cls, path: Path | str = "") -> "Benchmark":
        file = Path(path or paths.PUBLISHED_BENCHMARK).expanduser()
        try:
            return cls.model_validate_json(file.read_bytes())
        except (ValidationError, OSError):
            raise SignReLUError(f"{file} is not a file saved by signrelu bench -o.") from None

    def seconds(self, work: str, subject: str, contender: str = OURS) -> float:
        """The median over rounds, or NaN if it was not timed."""
        wanted = work, subject, contender
        found = (t.seconds for t in self.timings if (t.work, t.subject, t.contender) == wanted)
        return next(found, float("nan"))
