"""The options of a sweep over running text."""

from pathlib import Path
from typing import Any, Self

from pydantic import model_validator

from cap_core.base.errors import CapError
from cap_core.base.names import file_name
from cap_core.base.options import MODEL_HELP, Settings, dtype_option, option
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.corpora.book import BOOK
from cap_core.engine.variants import PROTOCOLS, Variant
from cap_core.pooling.options import PAPER_PROTOCOLS, SpanOptions, departures_of
from cap_core.text.segment import LEVELS

_FOR_PROMPTS = {"site", "phrase_rule", "join_last_token"}
"""Inherited options that running text has no use for."""


class TextSettings(Variant, SpanOptions, Settings):
    COMMAND = "sweep"
    FILES = ("text",)
    QUIET = (*Variant.model_fields, *SpanOptions.model_fields)

    model: str = option(DEFAULT_MODEL, MODEL_HELP)
    text: str = option(
        ...,
        "A file of running text in any language, in place of items. What is measured is how much "
        "worse the model predicts it once its words or phrases are pooled. "
        f"{BOOK} names a sample.",
    )
    window: int = option(
        128, "With --text, the most tokens that the model reads at a time.", least=8
    )
    levels: tuple[str, ...] = option(("word",), "What a span is.", LEVELS, flag="level")
    layers: tuple[int, ...] | None = option(None, "Such as 0,8,11. All by default.")
    protocols: tuple[str, ...] = option(
        PAPER_PROTOCOLS, "How a span's vectors become one.", PROTOCOLS
    )
    limit: int | None = option(None, "Take a seeded sample of this many windows.", least=1)
    dtype: str = dtype_option()
    shard_size: int = option(4, "Windows saved at a time.", least=1)

    @property
    def source(self) -> str:
        return "Persuasion" if self.text == BOOK else file_name(self.text)

    @property
    def variant(self) -> Variant:
        return Variant(**self.model_dump(include=set(Variant.model_fields)))

    @property
    def needs_parse(self) -> bool:
        return any(self.segmenter(level).needs_parse for level in self.levels)

    def relative_to(self, folder: Path) -> Self:
        return self if self.text == BOOK else super().relative_to(folder)

    def unsaid(self) -> set[str]:
        """A parser that was named is named again, as only then may the text be foreign to it."""
        return super().unsaid() - (self.model_fields_set & {"parser"})

    def departures(self) -> list[str]:
        """In words, how this departs from the usual method."""
        said = departures_of(self)
        if "window" in self.changed():
            said.append(f"windows of {self.window} tokens")
        return said

    @model_validator(mode="before")
    @classmethod
    def _no_options_of_items(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if "window" in given and "text" not in given:
            raise CapError("Only running text is read in windows. Give its file as --text.")
        if foreign := given.keys() - cls.model_fields.keys():
            raise _inapplicable(min(foreign))
        return given

    @model_validator(mode="after")
    def _suits_running_text(self) -> Self:
        if self.broadcast:
            raise CapError(
                "Broadcasting writes a span's later tokens over its earlier ones, so the model "
                "would see the text that it is to predict. Leave --broadcast out with --text."
            )
        if unused := self.changed().keys() & _FOR_PROMPTS:
            raise _inapplicable(min(unused))
        return self


def _inapplicable(option_name: str) -> CapError:
    flag = option_name.replace("_", "-")
    return CapError(f"--{flag} does not apply to running text. Leave either it or --text out.")
