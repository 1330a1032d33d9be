"""Answers the live page's questions: from a stored example if one fits, else from the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

from cap_core.base.errors import CapError
from cap_core.corpora.items import Item
from cap_core.pooling.outcomes import Trace
from cap_core.pooling.spans import Segmented, segment
from cap_core.results.examples import PromptExample
from cap_core.spec.pooling import PLAIN, PROTOCOLS, CapSettings
from cap_core.text.doubts import warn_of_unknown
from cap_core.text.joints import continuation
from cap_core.text.prompts import check_prompt
from cap_core.text.tokens import Span, Tokens
from cap_core.text.tree import Parse

from ..data import sweeps
from ..data.parses import parsed
from .commands import command
from .variant_form import VARIANTS
from .waiting import in_turn

if TYPE_CHECKING:
    from cap_core.models.language_model import LanguageModel

MAX_TOKENS = 128
"""The page runs every layer and protocol at once, so its cost grows with the prompt."""


@dataclass(frozen=True)
class LivePrompt:
    """Each method returns None while what it needs is still loading."""

    typed: str
    settings: CapSettings
    model_name: str
    model: "LanguageModel | None"
    has_parser: bool

    @cached_property
    def item(self) -> Item:
        return self.settings.item(self.typed, self.model.kind if self.model else "causal")

    @cached_property
    def example(self) -> PromptExample | None:
        if self.settings.changed().keys() & {"chat_template", "start_token"}:
            return None
        stored = {(e.model.name, e.tokens.text): e for e in sweeps.examples().values()}
        return stored.get((self.model_name, self.item.prompt))

    def segmented(self) -> Segmented | None:
        """It has no spans while the level waits for the parser."""
        if not (self.example or self.model):
            return None
        waiting = self.settings.needs_parser and not (self.example or self.has_parser)
        levels = [] if waiting else [self.settings.level]
        return next(segment([self.item], self._encode, levels, self.settings, self._parse))

    def trace(self, tokens: Tokens, spans: tuple[Span, ...], target: str) -> Trace | None:
        """Before the model has loaded, it may lack a protocol that is newer than the examples."""
        if target.strip():
            check_prompt(target, "target")
        written = target.strip() and continuation(tokens.text, target, self.settings.joint)
        variant = self.settings.variant
        for trace in self.example.traces if self.example and variant == PLAIN else ():
            will_do = self.model is None or trace.pooled.keys() == set(PROTOCOLS)
            if will_do and trace.spans == spans and written in ("", trace.answer):
                return trace
        if self.model is None:
            return None
        from cap_core.pooling import prompt as pooling

        ids = None
        if written:
            ids = pooling.target_ids(self.model, tokens.text, target, self.settings)
        work = partial(pooling.trace, self.model, tokens, spans, ids, variant=variant)
        key = self.model.info.revision, tokens, spans, ids, variant
        return in_turn(key, work, "Pooling at every layer…")

    def command(self, trace: Trace, target: str) -> str:
        """One that prints the trace."""
        return command(
            "cap",
            self.typed,
            model=self.model_name,
            spans=",".join(f"{start}:{end}" for start, end in trace.spans),
            answer=target.rstrip() or None,
            trace=True,
            flags=self.settings.flags(n for n in self.settings.changed() if n in VARIANTS),
        )

    def _encode(self, text: str) -> Tokens:
        if self.model is None:
            assert self.example
            return self.example.tokens
        tokenizer = self.model.tokenizer.framed(
            self.settings.start_token, self.settings.chat_template
        )
        if len(tokens := tokenizer.encode(text)) > MAX_TOKENS:
            raise CapError(
                f"The prompt has {len(tokens):,} tokens, and this page takes {MAX_TOKENS}. "
                "Shorten it, or use the command line."
            )
        warn_of_unknown([text], tokenizer.unknown_in, self.model_name)
        return tokens

    def _parse(self, texts: Sequence[str]) -> list[Parse]:
        if not self.has_parser:
            return [self.example.parse if self.example else ()]
        return [parsed(texts[0])]
