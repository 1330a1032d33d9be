"""The options of pooling that `cap`, sweeps and the app's pages share."""

from numbers import Integral
from typing import Any, Self

from pydantic import ValidationInfo, field_validator, model_validator

from cap_core.base.errors import CapError
from cap_core.base.names import file_name
from cap_core.base.options import Options, option
from cap_core.corpora.item_options import Wording
from cap_core.corpora.items import Item
from cap_core.engine.variants import PROTOCOLS, Variant
from cap_core.text.prompts import Kind, Template, check_prompt
from cap_core.text.segment import LEVELS, Segmenter
from cap_core.text.tree import DEFAULT_PARSER, PIPELINE

PAPER_PROTOCOLS = ("max", "mean", "sum")
AVERAGE = "average"
"""In reports, the mean over those of the paper's protocols that a sweep ran."""


class SpanOptions(Options):
    """How a level finds its spans."""

    depth: int = option(
        1,
        "Phrases lie this far below the root of the parse.",
        least=1,
        label="Phrase depth",
        most_in_app=20,
    )
    phrase_rule: str = option(
        "depth",
        "Whether phrases lie at --depth, or are the paper's: those two below the root, joined "
        "where neighbours have one label. The paper's rule may pool the last token.",
        ("depth", "paper"),
        departs="the paper’s phrase rule",
        label="Find phrases by the paper’s rule",
        key="rule",
    )
    join_last_token: bool = option(
        False,
        "Pool the prompt's last token with its phrase.",
        departs="last token joined",
        label="Join the last token to its phrase",
        key="join",
    )
    parser: str = option(
        DEFAULT_PARSER,
        "spacy, benepar or trees:FILE; or spacy:NAME for any installed pipeline, which then finds "
        "the words too. In a sweep also given, for the items' column parse.",
        departs=lambda name: f"parser {file_name(name.removeprefix(PIPELINE).partition(':')[0])}",
        label="",
    )
    seed: int = option(
        0, "Seeds random spans and samples.", departs="", label="Seed for random spans"
    )

    def segmenter(self, level: str) -> Segmenter:
        papers, own_words = self.phrase_rule == "paper", self.parser.startswith(PIPELINE)
        return Segmenter(level, self.depth, self.join_last_token, self.seed, papers, own_words)

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if self.phrase_rule == "paper" and (self.depth != 1 or self.join_last_token):
            raise CapError(
                "The paper's phrase rule has its own depth, and settles the last token itself. "
                "Leave --depth and --join-last-token out."
            )
        return self


class Pooling(Variant, SpanOptions, Wording):
    """What ``cap``, a sweep and the app's pages share. A task has the paper's defaults."""

    pool_template: bool = option(
        True,
        "Whether the template's tokens are pooled too.",
        departs="template unpooled",
        label="Leave the template unpooled",
        key="unpooled",
    )

    @property
    def variant(self) -> Variant:
        return Variant(**{name: getattr(self, name) for name in Variant.model_fields})

    def departures(self) -> list[str]:
        """In words, how this departs from the paper's method."""
        return departures_of(self)


def departures_of(options: Options) -> list[str]:
    """In words, each option of ``Pooling`` that does not have its default here."""
    changed = options.changed().items()
    said = (_departure(name, value) for name, value in changed if name in Pooling.model_fields)
    return [words for words in said if words]


def _departure(name: str, value: object) -> str | None:
    declared = Pooling.options()[name].departs
    if declared is not None:
        return declared(value) if callable(declared) else declared
    words = name.replace("_", " ")
    if isinstance(value, bool):
        return words if value else f"no {words}"
    return f"{words} {value}"


PAPER = Pooling(start_token="tokenizer")


_MOST_GENERATED = 100
"""The model is run afresh for each token."""


class CapSettings(Pooling):
    """The options for one prompt."""

    COMMAND = "cap"

    layer: int = option(0, "Pool in this block, counted from 0.")
    protocol: str = option("mean", "How a span's vectors become one.", PROTOCOLS)
    level: str = option(
        "word", "What a span is. Random spans have the sizes of the words or phrases.", LEVELS
    )
    top: int = option(10, "How many predictions to give.", least=1)
    generate: int = option(
        0, f"Also write this many greedy tokens, up to {_MOST_GENERATED}.", least=0, label=""
    )
    parse: str | None = option(
        None,
        "A bracketed tree of the whole prompt, in place of the parser's.",
        label="Your own parse",
        placeholder="(S (NP …) …)",
    )

    @property
    def needs_parser(self) -> bool:
        return self.segmenter(self.level).needs_parse and not (self.parse or "").strip()

    def item(self, typed: str, kind: Kind = "causal") -> Item:
        """What a person typed, worded as a sweep words its items."""
        check_prompt(typed)
        subject, brackets = typed.strip() if self.task else typed, (self.parse or "").strip()
        item = Item("", subject, "", self.wording(kind) or Template(), brackets=brackets)
        return self.worded([item])[0]

    @field_validator("layer", "depth", "seed", "top", "generate", "parse", mode="before")
    @classmethod
    def _just_one(cls, value: Any, info: ValidationInfo) -> Any:
        if info.field_name == "parse" and not isinstance(value, str | None):
            raise CapError("parse must be one text, such as '(NP (DT a) (NN dog))'.")
        if info.field_name != "parse" and not isinstance(value, Integral):
            raise CapError(
                f"{info.field_name} must be one whole number. For many layers, use sweep."
            )
        if info.field_name == "generate" and value > _MOST_GENERATED:
            raise CapError(f"At most {_MOST_GENERATED} tokens are generated. Ask for fewer.")
        return value


def protocols_for(name: str) -> tuple[str, ...]:
    """Those that a report's protocol stands for."""
    return PAPER_PROTOCOLS if name == AVERAGE else (name,)
