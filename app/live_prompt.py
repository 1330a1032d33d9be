"""Answers the live page's questions: from a stored example if one fits, else from the model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import streamlit as st

from cap_core.errors import CapError
from cap_core.results.trace import Example, Trace
from cap_core.text.tokens import Span, Tokens
from cap_core.text.tree import Parse, Parser

from . import stored

if TYPE_CHECKING:
    from cap_core.models.language_model import LanguageModel

MAX_TOKENS = 128
"""The page runs every layer and protocol at once, about 30 plain passes for GPT-2."""


@dataclass(frozen=True)
class LivePrompt:
    """Each method returns None while what it needs is still loading."""

    text: str
    model_name: str
    model: "LanguageModel | None"
    parser: Parser | None

    @property
    def example(self) -> Example | None:
        for example in stored.examples():
            if (example.model.name, example.tokens.text) == (self.model_name, self.text):
                return example
        return None

    def tokens(self) -> Tokens | None:
        if self.model is None:
            return self.example.tokens if self.example else None
        tokens = self.model.tokenizer.encode(self.text)
        if len(tokens) > MAX_TOKENS:
            raise CapError(
                f"The prompt has {len(tokens):,} tokens, and this page takes {MAX_TOKENS}. "
                "Shorten it, or use the command line."
            )
        return tokens

    def parse(self) -> Parse | None:
        if self.parser is None:
            return self.example.parse if self.example else None
        return _parse(self.text, self.parser)

    def trace(self, tokens: Tokens, spans: tuple[Span, ...], answer: str) -> Trace | None:
        for trace in self.example.traces if self.example else ():
            if trace.spans == spans and answer.strip() in ("", trace.answer.strip()):
                return trace
        if self.model is None:
            return None
        return _trace(self.model.info.revision, tokens.text, spans, answer.strip(), self.model)


@st.cache_resource(max_entries=256, show_spinner=False)
def _parse(text: str, _parser: Parser) -> Parse:
    return _parser.parse([text])[0]


@st.cache_resource(max_entries=256, show_spinner="Pooling at every layer…")
def _trace(
    revision: str, text: str, spans: tuple[Span, ...], answer: str, _model: "LanguageModel"
) -> Trace:
    from cap_core.pooling.prompt import answer_token, trace

    answer_id = answer_token(_model, text, answer) if answer else None
    return trace(_model, _model.tokenizer.encode(text), spans, answer_id)
