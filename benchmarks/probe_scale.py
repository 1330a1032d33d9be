"""Time and peak memory of ``probe`` on a corpus of a chosen size, with synthetic vectors.

    python -m benchmarks.probe_scale --copies 1     the NLTK sample's 80,459 phrases
    python -m benchmarks.probe_scale --copies 11    cut to the full treebank's 823,000

The corpus is the sample, repeated with its words marked so that every copy is distinct. All is
real (reading, tagging, BERT in memory, its tokenizer, the cache, fitting and writing) except the
forward pass, which is replaced by random vectors that depend on the tokens.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.timing import peak_memory
from cap_core.base.arrays import Floats
from cap_core.composition.options import ProbeSettings
from cap_core.composition.run import run_probes
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import SPACY_MODEL, TREEBANK
from cap_core.corpora.treebank import read_treebank
from cap_core.models.encoder import Encoder
from cap_core.models.layers import View
from cap_core.text.tree import Constituent

FULL_TREEBANK = 823_000
TOKEN_VECTORS = np.random.default_rng(0).normal(0.3, 1, (1024, 768)).astype(np.float32)


def synthetic(
    _: Encoder, rows: Sequence[Sequence[int]], views: Sequence[View], beginnings: object = ()
) -> dict[View, Floats]:
    return dict.fromkeys(views, np.tanh(TOKEN_VECTORS[np.array(rows) % 1024].mean(1)))


def write_corpus(folder: Path, copies: int) -> None:
    def bracket(text: str, node: Constituent, mark: str) -> str:
        word = text[node.start : node.end].replace("(", "-LRB-").replace(")", "-RRB-")
        inside = " ".join(bracket(text, child, mark) for child in node.children)
        return f"({node.label} {inside or word + mark})"

    sentences = [found.sentence for found in read_treebank(fetch(TREEBANK).path)]
    folder.mkdir()
    for copy in range(copies):
        trees = (bracket(s.text, s.tree, chr(ord("a") + copy) if copy else "") for s in sentences)
        (folder / f"{copy:02}.mrg").write_text("\n".join(trees), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--probes", default="aff")
    arguments = parser.parse_args()
    fetch(SPACY_MODEL)
    starts: dict[str, float] = {}

    def note(what: str, done: int, total: int | None) -> None:
        starts.setdefault(what, time.perf_counter())

    with tempfile.TemporaryDirectory() as name, patch.object(Encoder, "embed", synthetic):
        scratch = Path(name)
        write_corpus(scratch / "trees", arguments.copies)
        settings = ProbeSettings(
            treebank=str(scratch / "trees"),
            probes=arguments.probes.split(","),
            representations=("avg",),
            curves=False,
            limit=FULL_TREEBANK,
        )
        with patch("cap_core.composition.cache.home", lambda: scratch):  # spare the real cache
            counts = run_probes(settings, scratch / "out", "cpu", note).manifest.counts
        ends = [*list(starts.values())[1:], time.perf_counter()]

    print(f"{counts.scored:,} phrases, {os.cpu_count()} cores")
    for (what, start), end in zip(starts.items(), ends, strict=True):
        print(f"{end - start:7.1f} s  {what}")
    print(f"{peak_memory():7.2f} GB peak memory")


if __name__ == "__main__":
    main()
