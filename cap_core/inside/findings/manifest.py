"""The four questions, the constants of their protocol, and what a result's manifest holds."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

from cap_core.base.options import MODEL_HELP, Settings, dtype_option, option
from cap_core.inside.options import DEFAULT_MODEL
from cap_core.models.layers import layer_at
from cap_core.results.manifest import Manifest

QUESTIONS = {
    "brackets": "Do merge layers follow brackets?",
    "constituents": "Are constituents cheaper to pool?",
    "entries": "When does an entry read as itself?",
    "heads": "Do the same heads do the joining?",
}
TABLES = {
    "brackets": "merge_layers",
    "constituents": "span_costs",
    "entries": "readings",
    "heads": "head_changes",
}
"""The one table in which each question's rows are stored."""

PROTOCOLS = ("last", "mean")
POOLING_DEPTHS = (0.1, 0.3, 0.5, 0.7)
READING_DEPTHS = (0, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8)
MIDDLE_DEPTHS = (0.2, 0.3, 0.45)
"""The depths over which the readings are tested."""
HIDING_DEPTH = 1 / 3
SPAN_KINDS = ("name", "word", "idiom")
N_CHOSEN_HEADS = 5


def layers_at(depths: Iterable[float], n_layers: int) -> list[int]:
    return sorted({layer_at(depth, n_layers) for depth in depths})


class FindingSettings(Settings):
    COMMAND = "remake"
    FILES = ()

    model: str = option(DEFAULT_MODEL, MODEL_HELP)
    question: str = option("brackets", "The test to run.", QUESTIONS)
    limit: int = option(
        30, "The size of the sample: matched pairs, entries, or spans of each kind.", least=3
    )
    seed: int = option(0, "Seeds the sample.", least=0)
    dtype: str = dtype_option()

    @property
    def source(self) -> str:
        return self.question

    def command(self, out: Path | None) -> str:
        only = ["--only", out.resolve().name] if out else []
        return shlex.join(["cap-explorer", "remake", *only])


class FindingManifest(Manifest):
    kind: Literal["finding"] = "finding"
    settings: FindingSettings
    protocol_version: Literal[1] = 1
    """Raised whenever a sample or a measure changes, so that old rows are not mixed with new."""

    @property
    def table(self) -> str:
        return TABLES[self.settings.question]

    def files(self) -> Iterator[tuple[str, int]]:
        for shard in range(self.n_shards):
            yield self.table, shard

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"protocol": self.protocol_version}
