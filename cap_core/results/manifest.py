"""A result's manifest.json: everything that decided its numbers. See docs/results.md."""

import hashlib
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from cap_core import settings
from cap_core.corpora.tasks import TASKS
from cap_core.errors import CapError, check_choice, describe_invalid
from cap_core.pooling.choices import PAPER_PROTOCOLS, PROTOCOLS
from cap_core.text.segment import LEVELS

FORMAT_VERSION = 1
DTYPES = ("float32", "bfloat16", "float16")


class Record(BaseModel):
    """An unknown field is refused: it may be a later variant that changes what numbers mean."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class SweepSettings(Record):
    """What a sweep was asked to do. A field added later must default to today's behaviour."""

    model: str = settings.DEFAULT_MODEL
    task: str | None = None
    items: str | None = None
    levels: tuple[str, ...] = Field(("word",), min_length=1)
    layers: tuple[int, ...] | None = Field(None, min_length=1)
    """None for all."""
    protocols: tuple[str, ...] = Field(PAPER_PROTOCOLS, min_length=1)
    depth: int = Field(1, ge=1)
    join_last_token: bool = False
    all_items: bool = False
    limit: int | None = Field(None, ge=1)
    seed: int = 0
    dtype: str = "float32"
    shard_size: int = Field(512, ge=1)

    @classmethod
    def checked(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            raise CapError(f"Bad sweep setting: {describe_invalid(error)}.") from None

    @property
    def source(self) -> str:
        """The task, or the name of the file of items."""
        return self.task or Path(str(self.items)).name

    def folder_name(self) -> str:
        """A name that is the same for equal settings, so that a repeated command resumes."""
        digest = hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()
        return f"{Path(self.model).name}-{Path(self.source).stem}-{digest[:6]}"

    @field_validator("levels")
    @classmethod
    def _known_levels(cls, levels: tuple[str, ...]) -> tuple[str, ...]:
        return _in_order("level", levels, LEVELS)

    @field_validator("protocols")
    @classmethod
    def _known_protocols(cls, protocols: tuple[str, ...]) -> tuple[str, ...]:
        return _in_order("protocol", protocols, PROTOCOLS)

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


def _in_order(what: str, chosen: tuple[str, ...], allowed: tuple[str, ...]) -> tuple[str, ...]:
    for value in chosen:
        check_choice(what, value, allowed)
    return tuple(value for value in allowed if value in chosen)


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


class ModelInfo(Record):
    name: str
    revision: str
    family: str
    n_layers: int = Field(ge=1)


class Counts(Record):
    candidates: int
    left_out: int
    """Items whose target is not one token for the model."""
    scored: int
    """What remains, after any limit."""


class Manifest(Record):
    format_version: Literal[1] = 1
    kind: Literal["sweep"] = "sweep"
    settings: SweepSettings
    method: Method = Method()
    template: str | None
    model: ModelInfo
    parser: str | None
    input_sha256: str
    counts: Counts
    n_shards: int = Field(ge=1)
    device: str
    versions: dict[str, str]
    command: str
    created: str

    @property
    def layers(self) -> tuple[int, ...]:
        return self.settings.layers or tuple(range(self.model.n_layers))

    def identity(self) -> dict[str, Any]:
        """What must be equal for two runs' shards to belong together."""
        return {
            # Files and folders may move. Their contents are covered by the two hashes.
            **self.settings.model_dump(exclude={"model", "items"}),
            **self.method.model_dump(),
            "layers": self.layers,
            "model revision": self.model.revision,
            "parser": self.parser,
            "input hash": self.input_sha256,
        }
