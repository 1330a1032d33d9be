"""A sweep's time and peak memory at ten times the items or text, each in a process of its own.

python -m benchmarks.growth [--items 1000] [--words 1000] [--device cuda]

0 leaves a case out.
"""

import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, islice
from multiprocessing import get_context
from pathlib import Path

from benchmarks.timing import arguments, peak_memory
from cap_core.base.progress import Progress
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import TREEBANK
from cap_core.corpora.treebank import read_treebank
from cap_core.pooling.running_text.options import TextSettings
from cap_core.pooling.running_text.run import run_text_sweep
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.run import run_sweep

Job = Callable[[int, Path, str, Progress], None]


def sweep_items(n_items: int, folder: Path, device: str, progress: Progress) -> None:
    settings = SweepSettings(task="hp", layers=(3, 8), limit=n_items)
    run_sweep(settings, folder / "result", device, progress)


def sweep_text(n_words: int, folder: Path, device: str, progress: Progress) -> None:
    sentences = (found.sentence.text for found in read_treebank(fetch(TREEBANK).path))
    words = islice(chain.from_iterable(map(str.split, sentences)), n_words)
    file = folder / "text.txt"
    file.write_text(" ".join(words), encoding="utf-8")
    settings = TextSettings(text=str(file), layers=(10,), protocols=("mean",))
    run_text_sweep(settings, folder / "result", device, progress)


def measure(job: Job, size: int, device: str) -> tuple[float, float]:
    """Seconds of sweeping, without loading, and the process's peak memory in GB."""
    marks = []

    def progress(what: str, done: int, total: int | None) -> None:
        if what.startswith("Sweeping"):
            marks.append(time.perf_counter())

    with tempfile.TemporaryDirectory() as folder:
        job(size, Path(folder), device, progress)
    return marks[-1] - marks[0], peak_memory()


def compare(job: Job, size: int, unit: str, device: str) -> None:
    times, memories = [], []
    for amount in (size, 10 * size):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            seconds, memory = process.submit(measure, job, amount, device).result()
        print(f"{amount:,} {unit}: {seconds:.1f} s, {memory:.2f} GB", flush=True)
        times.append(seconds)
        memories.append(memory)
    print(f"time × {times[1] / times[0]:.1f}, memory {memories[1] / memories[0] - 1:+.0%}")


def main() -> None:
    chosen = arguments(__doc__, items=1000, words=1000)
    if chosen.items:
        compare(sweep_items, chosen.items, "items", chosen.device)
    if chosen.words:
        compare(sweep_text, chosen.words, "words of text", chosen.device)


if __name__ == "__main__":
    main()
