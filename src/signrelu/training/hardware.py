"""What this machine offers, and the process settings that training needs."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import loky
import numba
import torch
from llvmlite.binding import get_host_cpu_features, get_host_cpu_name

from signrelu.errors import SignReLUError
from signrelu.settings.study import Precision

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16}
GPU_WORKERS, LARGEST_TEAM = 3, 8  # while one worker evaluates or saves, another keeps the GPU busy


def devices(wanted: str) -> list[str]:
    """The devices that `wanted` stands for: every GPU for `auto` and `cuda`."""
    gpus = [] if wanted == "cpu" else [f"cuda:{at}" for at in range(torch.cuda.device_count())]
    if wanted in ("cpu", "auto", "cuda") and (gpus or wanted != "cuda"):
        return gpus or ["cpu"]
    if wanted not in gpus:
        found = ", ".join(gpus) or "no GPU"
        raise SignReLUError(f"device: {wanted} was asked for, but torch finds {found}. Try cpu.")
    return [wanted]


def cores() -> int:
    """torch's count heeds OMP_NUM_THREADS, and loky's a container's or a job's share."""
    return int(min(torch.get_num_threads(), loky.cpu_count()))


def team_size(device: str, batch_size: int) -> int:
    """How many runs a worker trains at once. One run's kernels are too small to fill a GPU."""
    if device == "cpu":
        return 1
    needed = GPU_WORKERS * 1e6 * (batch_size + 1000)  # a megabyte an image, evaluation's too
    fitting = int(torch.cuda.get_device_properties(device).total_memory // needed)
    return max(1, min(fitting, LARGEST_TEAM))


def has_bfloat16(device: str) -> bool:
    if device == "cpu":
        return bool(get_host_cpu_features().get("avx512bf16", False))
    return torch.cuda.get_device_capability(device) >= (8, 0)


def precisions(device: str, wanted: str) -> list[Precision]:
    """Those allowed on the best `device`, fastest first. A CPU simulates bfloat16 if asked to."""
    best = devices(device)[0]
    is_offered = has_bfloat16(best) or (best, wanted) == ("cpu", "bfloat16")
    offered: list[Precision] = ["bfloat16", "float32"] if is_offered else ["float32"]
    if allowed := [precision for precision in offered if wanted in ("auto", precision)]:
        return allowed
    raise SignReLUError(f"precision: {describe(best)} has no bfloat16 arithmetic. Use float32.")


def describe(device: str) -> str:
    if device != "cpu":
        return torch.cuda.get_device_name(device)
    name = platform.processor() or platform.machine()
    if platform.system() == "Linux":
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        name = next((line.split(": ")[1] for line in lines if line.startswith("model name")), name)
    return f"{name} ({get_host_cpu_name()})"


def versions() -> dict[str, str]:
    found = {name: version(name) for name in ("signrelu", "numba", "numpy")}
    return {"python": platform.python_version(), "torch": str(torch.__version__), **found}


def _keep_freed_memory() -> None:
    """glibc hands large blocks back to the kernel, so every step would fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 1 << 30)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


@contextmanager
def tuned(device: torch.device, threads: int) -> Iterator[None]:
    """Fast and repeatable settings. The caller's threads and random state are put back."""
    _keep_freed_memory()
    # Sharing torch's OpenMP threads, where a second pool would fight them for the cores.
    numba.config.THREADING_LAYER_PRIORITY = ["omp", "tbb", "workqueue"]
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads or threads_before)
    try:
        with (
            torch.random.fork_rng([device] if device.type == "cuda" else []),
            torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),
            torch.enable_grad(),
        ):
            yield
    finally:
        torch.set_num_threads(threads_before)
