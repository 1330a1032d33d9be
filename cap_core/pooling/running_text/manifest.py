"""What the manifest.json of a sweep over running text holds."""

from collections.abc import Iterator
from typing import Any, Literal, Self

from cap_core.pooling.running_text.options import TextSettings
from cap_core.results.manifest import Manifest


class TextManifest(Manifest):
    """Its counts are of windows. Its input hash is of the text, whichever model read it."""

    format_version: Literal[3] = 3
    kind: Literal["text"] = "text"
    settings: TextSettings
    boundaries: str
    """The version of the library that found the sentences, and words that have no spaces."""

    @property
    def layers(self) -> tuple[int, ...]:
        return self.settings.layers or tuple(range(self.model.n_layers))

    def files(self) -> Iterator[tuple[str, int]]:
        return (("windows", shard) for shard in range(self.n_shards))

    def expected_rows(self) -> dict[str, int]:
        runs = len(self.settings.levels) * len(self.settings.protocols) * len(self.layers)
        return {"windows": self.counts.scored * runs}

    def identity(self) -> dict[str, Any]:
        own = {"layers": self.layers, "version of ICU": self.boundaries}
        return super().identity() | own | {"number of windows": self.counts.candidates}

    def details(self, task: str, shipped: bool) -> list[str]:
        return self.settings.departures() + ([] if shipped else self._sample_size())

    def complements(self, other: Self) -> bool:
        """True for sweeps of one model at different levels."""
        shared_levels = set(self.settings.levels) & set(other.settings.levels)
        return self.model.revision == other.model.revision and not shared_levels
