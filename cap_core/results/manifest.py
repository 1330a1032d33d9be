"""What every result's manifest.json holds: all that decided its numbers."""

from abc import abstractmethod
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from cap_core.base.options import Settings
from cap_core.base.records import Record
from cap_core.base.settings import library_versions
from cap_core.models.provenance import ModelInfo

FORMAT_VERSION = 3
KINDS = {
    "sweep": "a sweep",
    "text": "a sweep over running text",
    "finding": "a test of what is inside a span",
    "probe": "fitted probes",
    "scores": "phrases' scores",
}
"""Each kind of result, in words. A method declares the manifest of its own kind."""


class Counts(Record):
    candidates: int
    left_out: int
    """Items that the model cannot score as asked, or phrases that are too long for it."""
    scored: int
    """What remains, after any limit."""


class Manifest(Record):
    format_version: Literal[1, 2, 3] = 2
    """Probes and scores did not change in format 3."""
    kind: str
    settings: Settings
    model: ModelInfo
    parser: str | None
    input_sha256: str
    counts: Counts
    n_shards: int = Field(ge=1, le=1_000_000)
    device: str
    versions: dict[str, str] = Field(default_factory=library_versions)
    command: str
    warnings: tuple[str, ...] = ()
    """What the run warned of, such as text that its parser or model cannot handle."""
    created: str = Field(default_factory=lambda: datetime.now(UTC).isoformat())
    stamp: str | None = None
    """A digest of the identity, which every shard repeats. None in a result of 0.1.0."""

    @abstractmethod
    def files(self) -> Iterator[tuple[str, int]]:
        """The table and shard of each file of a finished result."""

    def expected_rows(self) -> dict[str, int]:
        """For the tables whose length the manifest decides."""
        return {}

    def details(self, task: str, shipped: bool) -> list[str]:
        """What sets this run apart from the usual one, for its label in a list of results."""
        return []

    def _sample_size(self) -> list[str]:
        """A detail to say if only some of the items were scored."""
        is_sample = self.counts.scored < self.counts.candidates - self.counts.left_out
        return [f"sample of {self.counts.scored:,}"] if is_sample else []

    def complements(self, other: Self) -> bool:
        """Whether two runs of one input measured different things, and so may share a label."""
        return False

    def has_input_of(self, other: Self, path: Path, other_path: Path) -> bool:
        """Whether two runs on files of one name had the same input. The paths are their folders."""
        return self.input_sha256 == other.input_sha256

    def identity(self) -> dict[str, Any]:
        """What must be equal for two runs' shards to belong together."""
        return {
            "kind": self.kind,
            # Files and folders may move. Their contents are covered by the two hashes.
            **self.settings.model_dump(exclude={"model", *self.settings.FILES}),
            "model revision": self.model.revision,
            "parser": self.parser,
            "input hash": self.input_sha256,
        }
