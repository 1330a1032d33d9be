"""Which device to use, how much memory it has, and how fast it is."""

import statistics
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
import torch

from cap_core.base.errors import CapError, check_choice
from cap_core.base.options import DTYPES
from cap_core.models.arithmetic import exact_arithmetic

LOADING = threading.Lock()
"""Transformers changes torch's default dtype, for the whole process, while it builds a model."""
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def choose_device(name: str) -> torch.device:
    available = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available[:0] = ["cuda"] if available else []
    available += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name != "auto" and name not in available:
        raise CapError(f"No device {name!r} here. Choose from: auto, {', '.join(available)}.")
    return torch.device(available[0] if name == "auto" else name)


def cards(device: torch.device) -> list[torch.device]:
    """``cuda`` stands for every card, and any other device, such as ``cuda:1``, for itself."""
    if device.type != "cuda" or device.index is not None:
        return [device]
    return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]


def input_device(module: torch.nn.Module) -> torch.device:
    """Where a model takes its input. Weights that Accelerate has offloaded are on no device."""
    places = (weight.device for weight in module.parameters() if not weight.is_meta)
    return next(places, torch.device("cpu"))


def choose_dtype(name: str) -> torch.dtype:
    check_choice("dtype", name, DTYPES)
    dtype: torch.dtype = getattr(torch, name)
    return dtype


def total_memory(device: torch.device) -> int:
    """In bytes."""
    if device.type == "cuda":
        return int(torch.cuda.get_device_properties(device).total_memory)
    limits = [int(psutil.virtual_memory().total)]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text(encoding="ascii")))
    return min(limits)


class MatrixTimer:
    """Times a large matrix product, which is as fast as the device goes."""

    def __init__(self, device: torch.device, dtype: torch.dtype = torch.float32) -> None:
        side = 8192 if device.type == "cuda" else 2048
        self._matrix, self._product = torch.randn(2, side, side, device=device, dtype=dtype)
        self.operations = 2 * side**3
        self.seconds: list[float] = []

    @exact_arithmetic()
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
