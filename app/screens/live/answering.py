"""Answers the live page's questions: from a stored example if one fits, else from the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.names import file_name
from cap_core.corpora.items import Item
from cap_core.engine.variants import PLAIN
from cap_core.pooling.live.questions import LiveQuestion, Prepared, Reply, Survey, SurveyScores
from cap_core.pooling.options import CapSettings
from cap_core.pooling.spans import Segmented, segment
from cap_core.pooling.start_token import typed_ranges
from cap_core.recipes.examples import PromptExample
from cap_core.text.prompts import check_prompt
from cap_core.text.target_spacing import continuation
from cap_core.text.tokens import Span, Tokens
from cap_core.text.tree import Parse

from ...data import sweeps
from ...runtime import loaders
from ...runtime.model_queue import Batched, Stepwise
from ...widgets.commands import command
from ...widgets.variant_form import VARIANTS
from ...widgets.waiting import in_turn

if TYPE_CHECKING:
    from cap_core.models.language_model import LanguageModel

MAX_TOKENS, MAX_ANSWER = 128, 64
"""The page pools at every layer, and others wait for the model meanwhile."""


@dataclass(frozen=True)
class LivePrompt:
    """Each method returns None while what it needs is still loading."""

    typed: str
    expected: str
    foil: str
    settings: CapSettings
    side: int
    """0 for the first model, and 1 for the one beside it."""
    model_name: str
    model: "LanguageModel | None"
    has_parser: bool
    start_added: bool = False
    """Whether the page, and not the person, chose to put a start token first."""

    @cached_property
    def item(self) -> Item:
        return self.settings.item(self.typed, self.model.kind if self.model else "causal")

    @cached_property
    def example(self) -> PromptExample | None:
        if self.settings.chat_template or self.settings.start_token == "off":
            return None
        stored = {(e.model.name, e.tokens.text): e for e in sweeps.examples().values()}
        return stored.get((self.model_name, self.item.prompt))

    @property
    def n_layers(self) -> int:
        """Known once the prompt is segmented."""
        if self.model:
            return self.model.n_layers
        assert self.example
        return self.example.model.n_layers

    @property
    def model_label(self) -> str:
        """A fine-tuned model goes by its original's name, and not by its folder's."""
        if origin := self.model and self.model.info.tuned_from:
            return f"{file_name(origin.name)} · fine-tuned on {origin.source}"
        return file_name(self.model_name)

    @property
    def can_start(self) -> bool:
        """Whether the model has a start token. Every stored example's model has one."""
        return bool(self.model.tokenizer.start if self.model else self.example)

    def after_start_token(self) -> "LivePrompt":
        settings = self.settings.model_copy(update={"start_token": "on"})
        return replace(self, settings=settings, start_added=True)

    def segmented(self) -> Segmented | None:
        """It has no spans while the level waits for the parser."""
        if not (self.example or self.model):
            return None
        waiting = self.settings.needs_parser and not (self.example or self.has_parser)
        levels = [] if waiting else [self.settings.level]
        return next(segment([self.item], self._encode, levels, self.settings, self._parse))

    def question(
        self, tokens: Tokens, spans: tuple[Span, ...], layer: int, protocol: str
    ) -> LiveQuestion | None:
        if self.model:
            from cap_core.engine.checks import check_variant

            check_variant(self.model, self.settings.variant)
        if self.foil.strip() and not self.expected.strip():
            raise CapError("A pair needs both answers. Type the expected one too.")
        typed = [text for text in (self.expected, self.foil) if text.strip()]
        for text in typed:
            check_prompt(text, "answer")
        if typed and self.model is None:
            replies = self._prepared.replies
            stored = {reply.answer for asked, reply in replies if asked.ids == tokens.ids}
            written = continuation(tokens.text, self.expected, self.settings.joint)
            if len(typed) > 1 or written not in stored:
                return None
            typed = []  # it is the model's own word, which the stored replies follow
        answers = [self._answer_ids(tokens, text) for text in typed]
        if len(set(answers)) < len(answers):
            raise CapError("The two answers are the same to this model. Change one of them.")
        return LiveQuestion(tokens.ids, tokens.mask, spans, layer, protocol, *answers)

    def reply(self, question: LiveQuestion) -> Reply | None:
        stored = dict(self._prepared.replies).get(question)
        if stored or self.model is None:
            st.empty()  # in the place of the queue's progress, so that what follows stays put
            return stored
        from cap_core.pooling.live.replies import reply_all

        variant = self.settings.variant
        group = self.model.info.revision, variant
        run = partial(reply_all, self.model, variant=variant)
        work = Batched(group, question, question.n_tokens, run)
        return in_turn((group, question), work, "Answering…", f"answer-{self.side}")

    def survey(self, survey: Survey, number: int = 0) -> SurveyScores | None:
        """``number`` tells apart several surveys of one model on the page."""
        stored = dict(self._prepared.surveys).get(survey)
        if stored or self.model is None:
            st.empty()
            return stored
        from cap_core.pooling.live.span_map import survey_steps

        variant = self.settings.variant
        work = Stepwise(partial(survey_steps, self.model, survey, variant))
        key = self.model.info.revision, variant, survey
        return in_turn(key, work, "Pooling at every layer…", f"survey-{self.side}-{number}")

    def commands(self, tokens: Tokens, spans: Sequence[Span], reply: Reply) -> list[str]:
        """They print the probability of each answer, for these spans at every layer."""
        settings = self.settings
        answers = [text.rstrip() for text in (self.expected, self.foil) if text.strip()]
        if not answers and len(reply.target) > 1:  # without --answer, one token is followed
            settings = settings.model_copy(update={"joint": "none"})
            answers = [reply.answer]
        return [
            command(
                "cap",
                self.typed,
                model=self.model_name,
                spans=typed_ranges(spans, tokens, settings),
                answer=answer or None,
                trace=True,
                flags=settings.flags(name for name in settings.changed() if name in VARIANTS),
            )
            for answer in answers or [""]
        ]

    def about(self, pooled: str) -> str:
        """For a download, which must say what the page's controls say."""
        choices = [self.model_name, pooled, *self.settings.departures()]
        return f"{', '.join(choices)}. Prompt: {self.item.prompt}"

    @property
    def _prepared(self) -> Prepared:
        return self.example.live if self.example and self.settings.variant == PLAIN else Prepared()

    def _answer_ids(self, tokens: Tokens, text: str) -> tuple[int, ...]:
        from cap_core.pooling.one_prompt.run import target_ids

        assert self.model
        if len(ids := target_ids(self.model, tokens.text, text, self.settings)) > MAX_ANSWER:
            raise CapError(
                f"The answer has {len(ids):,} tokens, and this page takes {MAX_ANSWER}. "
                "Shorten it, or use the command line."
            )
        self.model.tokenizer.check_length(len(tokens) + len(ids) - 1, "prompt with its answer")
        return ids

    def _encode(self, text: str) -> Tokens:
        if self.model is None:
            assert self.example
            started = self.settings.start_token == "on"
            return self.example.started_tokens if started else self.example.tokens
        settings = self.settings
        tokenizer = self.model.tokenizer.framed(
            settings.start_token, settings.chat_template, settings.prefill
        )
        if len(tokens := tokenizer.encode(text)) > MAX_TOKENS:
            raise CapError(
                f"The prompt has {len(tokens):,} tokens, and this page takes {MAX_TOKENS}. "
                "Shorten it, or use the command line."
            )
        return tokens

    def _parse(self, texts: Sequence[str]) -> list[Parse]:
        if not self.has_parser:
            return [self.example.parse if self.example else ()]
        return [loaders.parsed(texts[0])]
