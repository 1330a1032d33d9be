"""How fast sweeps and embeddings run on this machine, with real models and an empty cache.

python -m benchmarks.throughput [--device cuda]
"""

import argparse
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from cap_core.jobs.probe import run_probes
from cap_core.jobs.sweep import run_sweep
from cap_core.results.probe_manifest import ProbeSettings
from cap_core.results.sweep_manifest import SweepSettings


class Stage:
    """Times the stage of a job whose name starts with a word."""

    def __init__(self, word: str) -> None:
        self._word = word
        self._marks: list[tuple[float, int]] = []

    def __call__(self, what: str, done: int, total: int | None) -> None:
        if what.startswith(self._word):
            self._marks.append((time.perf_counter(), done))

    def measured(self) -> tuple[float, int]:
        """Seconds, and tokens done in them."""
        (start, first), (end, last) = self._marks[0], self._marks[-1]
        return end - start, last - first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    device = parser.parse_args().device
    with tempfile.TemporaryDirectory() as name:
        scratch, stage = Path(name), Stage("Sweeping")
        sweep = SweepSettings(task="hp", levels=("word", "phrase"), limit=500)
        used = run_sweep(sweep, scratch / "sweep", device, stage).manifest.device
        print(f"sweep, GPT-2, {used}: {500 / stage.measured()[0]:.1f} items/s")

        stage = Stage("Embedding")
        with patch("cap_core.composition.cache.home", lambda: scratch):
            probes = ProbeSettings(probes=("add",), limit=1000)
            run_probes(probes, scratch / "probe", device, stage)
        seconds, tokens = stage.measured()
        print(f"embedding, BERT, {used}: {tokens / seconds:,.0f} tokens/s")


if __name__ == "__main__":
    main()
