"""Answers the live page's questions: from a stored example if one fits, else from the model."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.parsers.given import align_parse
from cap_core.pooling.outcomes import Trace
from cap_core.results.examples import PromptExample
from cap_core.spec.pooling import PLAIN
from cap_core.text.doubts import warn_of_unknown
from cap_core.text.joints import continuation
from cap_core.text.prompts import check_prompt
from cap_core.text.tokens import Span, Tokens
from cap_core.text.tree import Parse, Parser

from ..data import sweeps
from .commands import command
from .variant_form import Variants
from .waiting import in_turn

if TYPE_CHECKING:
    from cap_core.models.language_model import LanguageModel
    from cap_core.models.tokenizer import Tokenizer

MAX_TOKENS = 128
"""The page runs every layer and protocol at once, so its cost grows with the prompt."""


@dataclass(frozen=True)
class LivePrompt:
    """Each method returns None while what it needs is still loading."""

    text: str
    subject: Span
    brackets: str
    variants: Variants
    model_name: str
    model: "LanguageModel | None"
    parser: Parser | None

    @property
    def example(self) -> PromptExample | None:
        if self.variants.chat_template or self.variants.start_token != "tokenizer":
            return None
        for example in sweeps.examples().values():
            if (example.model.name, example.tokens.text) == (self.model_name, self.text):
                return example
        return None

    def tokens(self) -> Tokens | None:
        if self.model is None:
            return self.example.tokens if self.example else None
        tokens = _tokenizer(self.model, self.variants).encode(self.text)
        if len(tokens) > MAX_TOKENS:
            raise CapError(
                f"The prompt has {len(tokens):,} tokens, and this page takes {MAX_TOKENS}. "
                "Shorten it, or use the command line."
            )
        warn_of_unknown([self.text], self.model.tokenizer.unknown_in, self.model_name)
        return tokens

    def parse(self) -> Parse | None:
        if self.brackets:
            return align_parse(self.text, self.brackets)
        if self.parser is None:
            return self.example.parse if self.example else None
        return _parse(self.text, self.parser)

    def trace(self, tokens: Tokens, spans: tuple[Span, ...], answer: str) -> Trace | None:
        if answer.strip():
            check_prompt(answer, "expected answer")
        written = answer.strip() and continuation(self.text, answer, self.variants.joint)
        for trace in self.example.traces if self.example and self.variants.variant == PLAIN else ():
            if trace.spans == spans and written in ("", trace.answer):
                return trace
        if self.model is None:
            return None
        from cap_core.pooling.prompt import answer_token
        from cap_core.pooling.prompt import trace as run

        tokenizer, joint = _tokenizer(self.model, self.variants), self.variants.joint
        answer_id = answer_token(tokenizer, self.text, answer, joint) if written else None
        asked, variant = (tokens, spans, answer_id), self.variants.variant
        work = partial(run, self.model, *asked, variant=variant)
        return in_turn((self.model.info.revision, *asked, variant), work, "Pooling at every layer…")

    def command(self, trace: Trace, answer: str) -> str:
        """One that prints the trace."""
        variants = self.variants
        chosen = asdict(variants.variant).items() - asdict(PLAIN).items()
        return command(
            "cap",
            self.text,
            model=self.model_name,
            spans=",".join(f"{start}:{end}" for start, end in trace.spans),
            **dict(sorted(chosen)),
            start_token=None if variants.start_token == "tokenizer" else variants.start_token,
            chat_template=variants.chat_template,
            answer=answer.rstrip() or None,
            joint=None if variants.joint == "auto" else variants.joint,
            trace=True,
        )


def _tokenizer(model: "LanguageModel", variants: Variants) -> "Tokenizer":
    return model.tokenizer.framed(variants.start_token, variants.chat_template)


@st.cache_resource(max_entries=256, show_spinner=False)
def _parse(text: str, _parser: Parser) -> Parse:
    return _parser.parse([text])[0]
