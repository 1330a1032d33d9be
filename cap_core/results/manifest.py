"""What each kind of result's manifest.json holds: all that decided its numbers."""

from abc import abstractmethod
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import product
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from cap_core.base.options import Settings
from cap_core.base.records import Record
from cap_core.base.settings import library_versions
from cap_core.composition.options import ProbeSettings, ScoresSettings, View
from cap_core.corpora.tasks import TASKS
from cap_core.models.provenance import ModelInfo
from cap_core.pooling.options import check_layers
from cap_core.pooling.site_depths import site_note, site_offset
from cap_core.pooling.sweep.options import SINGLE_TOKEN, Method, SweepSettings
from cap_core.text.prompts import Kind

FORMAT_VERSION = 3


class Counts(Record):
    candidates: int
    left_out: int
    """Items that the model cannot score as asked, or phrases that are too long for it."""
    scored: int
    """What remains, after any limit."""


class Manifest(Record):
    format_version: Literal[1, 2, 3] = 2
    """Only sweeps changed in format 3."""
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


class SweepManifest(Manifest):
    format_version: Literal[1, 2, 3] = 3
    kind: Literal["sweep"] = "sweep"
    settings: SweepSettings
    method: Method = Method()
    template: str | None
    model_kind: Kind = "causal"
    answers: Literal["token", "sequence", "pair"] = "token"
    """What is scored. It is a sequence if any target has several tokens."""
    extras: tuple[str, ...] = ()
    """The names of the user's other columns."""
    nothing_to_pool: Literal["survives", "apart"] = "survives"
    """How a right answer counts if none of its spans has several tokens. The paper's survives."""
    parallel_blocks: bool = False
    """Whether the feed-forward network runs beside attention. Recorded for inner sites only."""

    @property
    def sets_apart(self) -> bool:
        """Whether items with nothing to pool are left out of every measure, as pairs always are."""
        return self.nothing_to_pool == "apart" or self.answers == "pair"

    @property
    def site_offset(self) -> float:
        return site_offset(self.settings.site, self.parallel_blocks)

    @property
    def site_note(self) -> str:
        return site_note(self.settings.site, self.parallel_blocks)

    @property
    def lists_left_out(self) -> bool:
        """The WordNet tasks leave out tens of thousands, all for their targets' length."""
        return self.format_version > 1 and self.settings.task not in TASKS

    @property
    def layers(self) -> tuple[int, ...]:
        return self.settings.layers or tuple(range(self.model.n_layers))

    def files(self) -> Iterator[tuple[str, int]]:
        tables = ["items", "pooled", *["controls"] * self.settings.controls]
        tables += ["lens", "redundancy"] * self.settings.information
        yield from product(tables, range(self.n_shards))
        yield from [("left_out", 0)] * self.lists_left_out

    def expected_rows(self) -> dict[str, int]:
        return {"items": self.counts.scored}

    def identity(self) -> dict[str, Any]:
        rule = "apart" if self.sets_apart else "survives"
        own = {"layers": self.layers, "rule for items with nothing to pool": rule}
        return super().identity() | self.method.model_dump() | own

    @field_validator("settings", mode="before")
    @classmethod
    def _as_it_was_run(cls, stored: Any) -> Any:
        """An option that a manifest of format 1 lacks had the paper's value, even for a table."""
        if not isinstance(stored, dict):
            return stored
        if stored.get("joint") == "0.1.0":  # format 2's name for what auto did in format 1
            stored = stored | {"joint": "auto"}
        return {"start_token": "tokenizer", "targets": SINGLE_TOKEN} | stored

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.method != self.settings.method(self.model.tuned_from is not None):
            raise ValueError("method: it contradicts the settings")
        check_layers(self.layers, self.model.n_layers)
        return self


class ProbeMethod(Record):
    """The points on which the study has variants, and the variant that this code runs."""

    loss: Literal["cosine"] = "cosine"
    folds: Literal[10] = 10
    binarisation: Literal["right"] = "right"
    lower_case: Literal[True] = True
    average_special_tokens: Literal[True] = True
    mlp_table_size: Literal[128] = 128


class ProbeManifest(Manifest):
    kind: Literal["probe"] = "probe"
    settings: ProbeSettings
    method: ProbeMethod = ProbeMethod()
    entity_tagger: str | None
    """None if the tagger could not be had."""

    @property
    def views(self) -> list[View]:
        """One for each shard."""
        return self.settings.views(self.model.n_layers)

    def files(self) -> Iterator[tuple[str, int]]:
        yield "phrases", 0
        yield from product(("scores", "fits"), range(self.n_shards))

    def expected_rows(self) -> dict[str, int]:
        return {"phrases": self.counts.scored}

    def identity(self) -> dict[str, Any]:
        own = {"layers": sorted({v.layer for v in self.views}), "entity tagger": self.entity_tagger}
        return super().identity() | self.method.model_dump() | own

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.n_shards != len(self.views):
            raise ValueError("n_shards: it contradicts the settings")
        return self


class ScoresManifest(Manifest):
    kind: Literal["scores"] = "scores"
    settings: ScoresSettings
    fitted_sha256: str
    """Of what decided those probes: the model's revision, the corpus and the settings."""

    def files(self) -> Iterator[tuple[str, int]]:
        yield from (("pairs", 0), ("scores", 0))

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"probes' hash": self.fitted_sha256}
