"""Decide whether a start token goes before a prompt. Nothing here imports torch.

Most models keep an outsized vector at position 0, whatever token stands there: 37 times the median
norm in GPT-2. It swamps any span that it is pooled with, so the answer breaks for a reason that has
nothing to do with the span's meaning. A start token takes that position, and is never pooled.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from cap_core.corpora.item_options import Wording
from cap_core.text.tokens import Span, Tokens

W = TypeVar("W", bound=Wording)

START_ADDED = (
    "A start token was put first, because a pooled span would otherwise hold position 0, whose "
    "outsized vector can break an answer by itself."
)


def holds_position_0(spans: Iterable[Span]) -> bool:
    """Whether one of the spans pools the first token with others."""
    return any(start == 0 and end > 1 for start, end in spans)


def settled(settings: W, can_start: bool, groupings: Iterable[Iterable[Span]]) -> W:
    """The same settings, with a start token of ``auto`` turned into ``on`` or ``tokenizer``.

    Args:
        can_start: Whether the model has a start token.
        groupings: The spans of every run that is to be compared, found with no token added. They
            are read only as far as needed.
    """
    if settings.start_token != "auto":
        return settings
    needed = can_start and any(map(holds_position_0, groupings))
    return settings.model_copy(update={"start_token": "on" if needed else "tokenizer"})


def counted_tokens(tokens: Tokens, settings: Wording) -> Span:
    """The tokens that a user's ranges count, from 0.

    They are the prompt's own, so that a range names the same words with or without a start token.
    Under the rule ``tokenizer`` they are all that the tokenizer gives.
    """
    return (0, len(tokens)) if settings.start_token == "tokenizer" else tokens.own


def typed_ranges(spans: Sequence[Span], tokens: Tokens, settings: Wording) -> str:
    """The pooled spans as ``cap --spans`` takes them under these settings, such as ``0:3,5:7``."""
    first, _ = counted_tokens(tokens, settings)
    return ",".join(f"{start - first}:{end - first}" for start, end in spans if end - start > 1)
