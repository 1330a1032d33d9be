"""A sweep's time and peak memory at ten times the items, each in a process of its own.

python -m benchmarks.growth [--items 1000] [--device cuda]
"""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.timing import arguments, peak_memory
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.run import run_sweep


def measure(n_items: int, device: str) -> tuple[float, float]:
    """Seconds of sweeping, without loading, and the process's peak memory in GB."""
    marks = []

    def progress(what: str, done: int, total: int | None) -> None:
        if what.startswith("Sweeping"):
            marks.append(time.perf_counter())

    with tempfile.TemporaryDirectory() as folder:
        settings = SweepSettings(task="hp", layers=(3, 8), limit=n_items)
        run_sweep(settings, Path(folder) / "result", device, progress)
    return marks[-1] - marks[0], peak_memory()


def main() -> None:
    chosen, found = arguments(__doc__, items=1000), []
    for n_items in (chosen.items, 10 * chosen.items):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            found.append(process.submit(measure, n_items, chosen.device).result())
        print(f"{n_items:,} items: {found[-1][0]:.1f} s, {found[-1][1]:.2f} GB", flush=True)
    print(f"time × {found[1][0] / found[0][0]:.1f}, memory {found[1][1] / found[0][1] - 1:+.0%}")


if __name__ == "__main__":
    main()
