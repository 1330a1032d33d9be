"""The options of a sweep."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from cap_core.base.errors import CapError, check_choice
from cap_core.base.records import Record
from cap_core.spec.items import ItemSettings, StartToken, Underscores
from cap_core.spec.options import DTYPES, in_order
from cap_core.spec.pooling import PAPER_PROTOCOLS, PROTOCOLS, RESIDUAL, SITE_NAMES, Variant
from cap_core.text.segment import GIVEN_LEVELS, LEVELS, PARSED_LEVELS
from cap_core.text.tree import DEFAULT_PARSER

GIVEN_PARSES = "given"
"""In place of a parser's name: each item brings its parse."""


class Method(Record):
    """The points on which CAP has variants. The defaults are the paper's."""

    site: str = RESIDUAL
    norm_preserving: bool = False
    broadcast: bool = False
    positions: str = "renumbered"
    start_token: StartToken = "tokenizer"
    chat_template: bool = False
    pool_template: bool = True
    underscores: Underscores = "kept"
    split: Literal["all", "test"] = "all"

    @field_validator("site")
    @classmethod
    def _known_site(cls, site: str) -> str:
        if site not in SITE_NAMES:
            raise ValueError(f"{site!r} is not known")
        return site


class SweepSettings(ItemSettings):
    COMMAND = "sweep"

    levels: tuple[str, ...] = Field(default=("word",), min_length=1)
    layers: tuple[int, ...] | None = Field(default=None, min_length=1)
    """None for all."""
    protocols: tuple[str, ...] = Field(default=PAPER_PROTOCOLS, min_length=1)
    depth: int = Field(default=1, ge=1)
    join_last_token: bool = False
    parser: str = DEFAULT_PARSER
    site: str = RESIDUAL
    norm_preserving: bool = False
    broadcast: bool = False
    positions: str = "renumbered"
    pool_template: bool = True
    held_out: bool = False
    information: bool = False
    all_items: bool = False
    limit: int | None = Field(default=None, ge=1)
    seed: int = 0
    dtype: str = "float32"
    shard_size: int = Field(default=512, ge=1)

    @property
    def variant(self) -> Variant:
        return Variant(self.site, self.norm_preserving, self.broadcast, self.positions)

    @property
    def needs_parse(self) -> bool:
        return not PARSED_LEVELS.isdisjoint(self.levels)

    @property
    def own_columns(self) -> list[str]:
        """What an items file must have beside prompts and targets."""
        needs = {
            "spans": not set(GIVEN_LEVELS).isdisjoint(self.levels),
            "parse": self.needs_parse and self.parser == GIVEN_PARSES,
        }
        return [column for column, needed in needs.items() if needed]

    def departures(self) -> list[str]:
        """In words, how this sweep departs from the paper's method."""
        named = {
            f"depth {self.depth}": self.depth != 1,
            "last token joined": self.join_last_token,
            f"parser {self.parser.partition(':')[0]}": self.parser != DEFAULT_PARSER,
            SITE_NAMES[self.site]: self.site != RESIDUAL,
            "norm-preserving": self.norm_preserving,
            "broadcast": self.broadcast,
            "original positions": self.positions == "original",
            "start token": self.start_token == "on",
            "no start token": self.start_token == "off",
            "chat template": self.chat_template,
            "own template": self.template is not None,
            "template unpooled": not self.pool_template,
            "spaces for underscores": self.underscores == "spaces",
            "a space before every target": self.joint == "space",
            "no space added before targets": self.joint == "none",
        }
        return [name for name, departs in named.items() if departs]

    def method(self, fine_tuned: bool) -> Method:
        chosen = self.model_dump(include=set(Method.model_fields))
        return Method(**chosen, split="test" if fine_tuned or self.held_out else "all")

    @field_validator("levels")
    @classmethod
    def _known_levels(cls, levels: tuple[str, ...]) -> tuple[str, ...]:
        return in_order("level", levels, LEVELS + GIVEN_LEVELS)

    @field_validator("protocols")
    @classmethod
    def _known_protocols(cls, protocols: tuple[str, ...]) -> tuple[str, ...]:
        return in_order("protocol", protocols, PROTOCOLS)

    @field_validator("layers")
    @classmethod
    def _ascending(cls, layers: tuple[int, ...] | None) -> tuple[int, ...] | None:
        return layers and tuple(sorted(set(layers)))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        check_choice("dtype", self.dtype, DTYPES)
        _ = self.variant
        if self.task and self.own_columns:
            raise CapError(
                f"A task has no column {self.own_columns[0]}. The level and the parser called "
                "'given' need your own --items."
            )
        return self
