"""A sweep's settings and manifest."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from cap_core.corpora.tasks import TASKS
from cap_core.errors import CapError, check_choice
from cap_core.pooling.choices import PAPER_PROTOCOLS, PROTOCOLS
from cap_core.results.manifest import DTYPES, Manifest, Record, Settings, in_order
from cap_core.settings import DEFAULT_MODEL
from cap_core.text.segment import LEVELS


class SweepSettings(Settings):
    COMMAND = "sweep"
    FILES = ("items",)

    model: str = DEFAULT_MODEL
    task: str | None = None
    items: str | None = None
    levels: tuple[str, ...] = Field(default=("word",), min_length=1)
    layers: tuple[int, ...] | None = Field(default=None, min_length=1)
    """None for all."""
    protocols: tuple[str, ...] = Field(default=PAPER_PROTOCOLS, min_length=1)
    depth: int = Field(default=1, ge=1)
    join_last_token: bool = False
    all_items: bool = False
    limit: int | None = Field(default=None, ge=1)
    seed: int = 0
    dtype: str = "float32"
    shard_size: int = Field(default=512, ge=1)

    @property
    def source(self) -> str:
        return self.task or Path(str(self.items)).name

    @field_validator("levels")
    @classmethod
    def _known_levels(cls, levels: tuple[str, ...]) -> tuple[str, ...]:
        return in_order("level", levels, LEVELS)

    @field_validator("protocols")
    @classmethod
    def _known_protocols(cls, protocols: tuple[str, ...]) -> tuple[str, ...]:
        return in_order("protocol", protocols, PROTOCOLS)

    @field_validator("layers")
    @classmethod
    def _ascending(cls, layers: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return layers and tuple(sorted(set(layers)))

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.task is None) == (self.items is None):
            raise CapError(f"Give either a task ({', '.join(TASKS)}) or a file of items.")
        if self.task is not None:
            check_choice("task", self.task, TASKS)
        check_choice("dtype", self.dtype, DTYPES)
        return self


class Method(Record):
    """The points on which CAP has variants, and the variant that this code runs.

    They are written out so that a result stays unambiguous once others can be chosen.
    """

    site: Literal["residual"] = "residual"
    norm_preserving: Literal[False] = False
    broadcast: Literal[False] = False
    positions: Literal["renumbered"] = "renumbered"
    start_token: Literal["tokenizer"] = "tokenizer"
    chat_template: Literal[False] = False
    pool_template: Literal[True] = True
    underscores: Literal["kept"] = "kept"
    split: Literal["all"] = "all"


class SweepManifest(Manifest):
    kind: Literal["sweep"] = "sweep"
    settings: SweepSettings
    method: Method = Method()
    template: str | None

    @property
    def layers(self) -> tuple[int, ...]:
        return self.settings.layers or tuple(range(self.model.n_layers))

    def files(self) -> Iterator[tuple[str, int]]:
        return product(("items", "pooled"), range(self.n_shards))

    def identity(self) -> dict[str, Any]:
        return super().identity() | self.method.model_dump() | {"layers": self.layers}
