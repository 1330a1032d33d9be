"""Finish the word that a stored pooled run had begun.

A sweep stores a prediction only as far as its first wrong token, which is often a fragment such as
"psych". Running the same pooled prompt again gives the rest of the word.
"""

from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from cap_core.models.language_model import LanguageModel
from cap_core.pooling.live.questions import LiveQuestion
from cap_core.pooling.live.replies import reply_all
from cap_core.pooling.options import Pooling
from cap_core.text.target_spacing import AS_TYPED
from cap_core.text.tokens import spans_from_ends


class StoredRun(NamedTuple):
    """The columns of one row of a sweep's table ``pooled`` that say what was run and predicted."""

    layer: int
    protocol: str
    span_sizes: str
    prediction_id: int
    prediction: str


def finished_words(
    model: LanguageModel, settings: Pooling, prompt: str, runs: list[StoredRun]
) -> Mapping[StoredRun, str]:
    """Each run's prediction to the end of its word. A run that cannot be repeated is left out."""
    tokenizer = model.tokenizer.framed(
        settings.start_token, settings.chat_template, settings.prefill
    )
    tokens = tokenizer.encode(prompt)
    questions = {}
    for run in runs:
        ends = list(accumulate(map(int, run.span_sizes.split())))
        begun: tuple[int, ...] = (run.prediction_id,)
        if tokenizer.decode(*begun) != run.prediction:  # it has several tokens
            [begun] = tokenizer.target_ids([prompt], [run.prediction], AS_TYPED, any_length=True)
        if ends[-1] == len(tokens) and begun:
            spans = spans_from_ends(ends)
            questions[run] = LiveQuestion(
                tokens.ids, tokens.mask, spans, run.layer, run.protocol, begun
            )
    replies = reply_all(model, list(questions.values()), settings.variant)
    return {
        run: reply.pooled.longer or run.prediction
        for run, reply in zip(questions, replies, strict=True)
        if reply.pooled.correct
    }
