"""Measure a piece of work, and say on what."""

import argparse
import platform
import sys
import time
from collections.abc import Callable
from typing import TypeVar

import psutil
import torch

from cap_core.models.hardware import choose_device

T = TypeVar("T")


def arguments(about: str | None, **defaults: object) -> argparse.Namespace:
    """Read ``--device`` and an option for each default, and print the hardware."""
    parser = argparse.ArgumentParser(description=about)
    for name, value in {"device": "auto", **defaults}.items():
        parser.add_argument(f"--{name}", type=type(value), default=value)
    chosen = parser.parse_args()
    device = choose_device(chosen.device)
    chosen.device = str(device)
    cpu = f"{platform.machine()}, {torch.backends.cpu.get_cpu_capability()}"
    hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else cpu
    print(f"{hardware}, {torch.get_num_threads()} threads, torch {torch.__version__}", flush=True)
    return chosen


def timed(work: Callable[[], T]) -> tuple[float, T]:
    """``work`` must return plain numbers, so that a GPU has finished by then."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def peak_memory() -> float:
    """This process's, in GB."""
    if sys.platform == "win32":
        peak = psutil.Process().memory_info().peak_wset
    else:
        import resource  # Windows has no such module

        unit = 1 if sys.platform == "darwin" else 1024
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    return float(peak / 1e9)
