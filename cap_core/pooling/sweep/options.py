"""The options of a sweep."""

from typing import Literal, Self

from pydantic import model_validator

from cap_core.base.errors import CapError
from cap_core.base.options import dtype_option, option
from cap_core.corpora.blimp import BLIMP_TASK
from cap_core.corpora.item_options import ItemSettings, Wording
from cap_core.corpora.tasks import TASKS
from cap_core.engine.variants import PROTOCOLS, Variant
from cap_core.pooling.options import PAPER, PAPER_PROTOCOLS, Pooling
from cap_core.text.segment import GIVEN_LEVELS, LEVELS, RANDOM_LEVELS

GIVEN_PARSES = "given"
"""In place of a parser's name: each item brings its parse."""
SINGLE_TOKEN = "single-token"


class Method(Variant):
    """The settings in which two sweeps must agree to be compared, as a manifest repeats them."""

    start_token: str = PAPER.start_token
    chat_template: bool = PAPER.chat_template
    prefill: str = PAPER.prefill
    pool_template: bool = PAPER.pool_template
    underscores: str = PAPER.underscores
    targets: str = SINGLE_TOKEN
    split: Literal["all", "test"] = "all"


class SweepSettings(Pooling, ItemSettings):
    COMMAND = "sweep"
    QUIET = (*Wording.model_fields, *Variant.model_fields, "parser", "phrase_rule", "targets")

    task: str | None = option(
        None,
        "The paper's definitions, synonyms or hypernyms, or four paradigms of BLiMP's pairs.",
        (*TASKS, BLIMP_TASK),
    )
    items: str | None = option(
        None,
        "A CSV, TSV, xlsx or JSON file with the columns prompt and target, and perhaps foil; or "
        "with two sentences, good and bad.",
    )
    targets: str = option(
        "all",
        "Which targets are scored. With --task the default is single-token, as in the paper. Pairs "
        "are always scored at any length.",
        (SINGLE_TOKEN, "all"),
        for_task=SINGLE_TOKEN,
    )
    controls: bool = option(
        False, "Also run the controls: random spans, the last token, deletion and a start token."
    )
    levels: tuple[str, ...] = option(
        ("word",),
        "What a span is. If the table has a column spans, the default is given, which pools those. "
        "Each random level is a control.",
        LEVELS + GIVEN_LEVELS,
        flag="level",
    )
    layers: tuple[int, ...] | None = option(None, "Such as 0,8,11. All by default.")
    protocols: tuple[str, ...] = option(
        PAPER_PROTOCOLS, "How a span's vectors become one.", PROTOCOLS
    )
    held_out: bool = option(False, "Score only the 72% that finetune, with this seed, holds out.")
    information: bool = option(False, "Also measure entropy, information and redundancy.")
    all_items: bool = option(
        False, "Pool the wrongly answered items too, and measure the change in all."
    )
    limit: int | None = option(
        None, "Take a seeded sample of this many items, or windows of --text.", least=1
    )
    dtype: str = dtype_option()
    shard_size: int = option(
        512, "Items saved at a time. With --text it counts windows, 4 by default.", least=1
    )

    @property
    def needs_parse(self) -> bool:
        return any(self.segmenter(level).needs_parse for level in self.levels)

    @property
    def uses_parser(self) -> bool:
        return self.needs_parse and self.parser != GIVEN_PARSES

    @property
    def controlled(self) -> list[str]:
        """The levels whose controls are run, the user's own spans first."""
        found = [level for level in self.levels if self.controls and level in RANDOM_LEVELS]
        return sorted(found, key=lambda level: level not in GIVEN_LEVELS)

    @property
    def own_columns(self) -> list[str]:
        """What an items file must have beside prompts and targets."""
        needs = {
            "spans": not set(GIVEN_LEVELS).isdisjoint(self.levels),
            "parse": self.needs_parse and self.parser == GIVEN_PARSES,
        }
        return [column for column, needed in needs.items() if needed]

    def unsaid(self) -> set[str]:
        """A command names even the default parser, or a table's own parses would replace it."""
        unsaid = super().unsaid()
        return unsaid - {"parser"} if self.items and self.needs_parse else unsaid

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
        if self.controls and not self.controlled:
            raise CapError("Random spans have no controls. Add word, phrase or given to --level.")
        return self
