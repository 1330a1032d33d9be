"""The options of a sweep."""

from typing import Literal, Self

from pydantic import model_validator

from cap_core.base.errors import CapError
from cap_core.spec.items import ItemSettings, Wording
from cap_core.spec.options import dtype_option, option
from cap_core.spec.pooling import PAPER, PAPER_PROTOCOLS, PROTOCOLS, Pooling, Variant
from cap_core.text.segment import GIVEN_LEVELS, LEVELS, PARSED_LEVELS

GIVEN_PARSES = "given"
"""In place of a parser's name: each item brings its parse."""


class Method(Variant):
    """The settings in which two sweeps must agree to be compared, as a manifest repeats them."""

    start_token: str = PAPER.start_token
    chat_template: bool = PAPER.chat_template
    pool_template: bool = PAPER.pool_template
    underscores: str = PAPER.underscores
    split: Literal["all", "test"] = "all"


class SweepSettings(Pooling, ItemSettings):
    COMMAND = "sweep"
    QUIET = (*Wording.model_fields, *Variant.model_fields, "parser")
    ORDER = (
        *("model", "task", "items", "columns", "template", "underscores", "start_token"),
        *("chat_template", "joint", "levels", "layers", "protocols", "depth", "join_last_token"),
        *("parser", "site", "norm_preserving", "broadcast", "positions", "pool_template"),
        *("held_out", "information", "all_items", "limit", "seed", "dtype", "shard_size"),
    )

    levels: tuple[str, ...] = option(
        ("word",),
        "What a span is. Given spans are the items' own, and each random level is a control.",
        LEVELS + GIVEN_LEVELS,
        flag="level",
    )
    layers: tuple[int, ...] | None = option(None, "Such as 0,8,11. All by default.")
    protocols: tuple[str, ...] = option(
        PAPER_PROTOCOLS, "How a span's vectors become one.", PROTOCOLS
    )
    held_out: bool = option(False, "Score only the 72% that finetune, with this seed, holds out.")
    information: bool = option(False, "Also measure entropy, information and redundancy.")
    all_items: bool = option(False, "Pool the wrongly answered items too.")
    limit: int | None = option(
        None, "Take a seeded sample of this many single-token items.", least=1
    )
    dtype: str = dtype_option()
    shard_size: int = option(512, "Items saved at a time.", least=1)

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

    def method(self, fine_tuned: bool) -> Method:
        chosen = self.model_dump(include=set(Method.model_fields))
        return Method(**chosen, split="test" if fine_tuned or self.held_out else "all")

    @model_validator(mode="after")
    def _has_its_columns(self) -> Self:
        if self.task and self.own_columns:
            raise CapError(
                f"A task has no column {self.own_columns[0]}. The level and the parser called "
                "'given' need your own --items."
            )
        return self
