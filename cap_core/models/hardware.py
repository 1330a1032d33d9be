"""Which device to use, how fast it is, and whether a model fits in its memory."""

import statistics
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import torch

from cap_core.base.errors import CapError
from cap_core.models.shape import read_shape

CPU_TOKENS = 2048
"""A batch's tokens on a CPU. Larger tensors get fresh pages from the system every time."""
TOKENS_A_HEAD_ROW = 16
"""A row of logits is as long as the vocabulary, so it counts as this many of a batch's tokens."""

_CROWDED = 0.85
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def choose_device(name: str) -> torch.device:
    available = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available[:0] = ["cuda"] if available else []
    available += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name != "auto" and name not in available:
        raise CapError(f"No device {name!r} here. Choose from: auto, {', '.join(available)}.")
    return torch.device(available[0] if name == "auto" else name)


def total_memory(device: torch.device) -> int:
    """In bytes."""
    if device.type == "cuda":
        return int(torch.cuda.get_device_properties(device).total_memory)
    limits = [int(psutil.virtual_memory().total)]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text(encoding="ascii")))
    return min(limits)


def bytes_a_token(config: Any, dtype: torch.dtype) -> int:
    """A generous estimate of the memory that each token of a batch takes while it runs."""
    hidden = getattr(config, "intermediate_size", None) or 4 * config.hidden_size
    logits = 3 * 4 * config.vocab_size // TOKENS_A_HEAD_ROW
    return int((24 * config.hidden_size + 3 * hidden) * dtype.itemsize + logits)


class MatrixTimer:
    """Times a large matrix product, which is as fast as the device goes."""

    def __init__(self, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        side = 8192 if device.type == "cuda" else 2048
        self._matrix, self._product = torch.randn(2, side, side, device=device, dtype=dtype)
        self.operations = 2 * side**3
        self.seconds: list[float] = []

    def run(self) -> None:
        start = time.perf_counter()
        torch.mm(self._matrix, self._matrix, out=self._product)[0, 0].item()  # waits for the device
        self.seconds.append(time.perf_counter() - start)


def matrix_speed(device: torch.device, dtype: torch.dtype = torch.float32) -> float:
    """Operations a second: the median of two seconds' tries."""
    timer = MatrixTimer(device, dtype)
    while len(timer.seconds) < 2 or sum(timer.seconds) < 2:
        timer.run()
    return timer.operations / statistics.median(timer.seconds)


def check_fits(name: str, config_file: Path, device: torch.device, dtype: str, copies: int) -> None:
    """Refuse a model from its config.json alone, before any weights are fetched."""
    n_weights = read_shape(name, config_file).n_weights
    needed = n_weights * getattr(torch, dtype).itemsize * copies
    present = sum(map(total_memory, _cards(device) if copies == 1 else [device]))
    if needed > present:
        halve = ["--dtype bfloat16"] if dtype == "float32" else []
        fixes = ["--lora-rank 16 with --dtype bfloat16"] if copies > 1 else halve
        raise CapError(
            f"{name} has {n_weights / 1e9:.1f} billion weights and needs {needed / 1e9:,.0f} GB "
            f"in {dtype}, but the {device.type} here has {present / 1e9:,.0f} GB. "
            f"Try {', '.join([*fixes, 'a smaller model'])} or a larger machine."
        )


def device_map(name: str, config_file: Path, device: torch.device, dtype: str) -> Any:
    """How Accelerate should spread a model that would crowd one card. None if it need not."""
    if len(_cards(device)) == 1:
        return None
    needed = read_shape(name, config_file).n_weights * getattr(torch, dtype).itemsize
    return "balanced" if needed > _CROWDED * total_memory(device) else None


def _cards(device: torch.device) -> list[torch.device]:
    """``cuda`` stands for every card, and ``cuda:1`` for that one."""
    if device.type != "cuda" or device.index is not None:
        return [device]
    return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
