"""Find the span that a person means, in a prompt and in its tokens. Nothing here imports torch."""

import re
from itertools import accumulate
from typing import NamedTuple

from cap_core.base.errors import CapError
from cap_core.inside.options import check_text
from cap_core.text.tokens import Span, Tokens
from cap_core.text.typed_spans import find_span

GivenSpan = str | Span
"""Words of the prompt, or a range of its characters, typed as ``4:7`` or given as a pair."""

_TYPED_RANGE = re.compile(r"(\d{1,9}):(\d{1,9})")


class TokenSpan(NamedTuple):
    """The whole tokens that hold a span."""

    positions: range
    """They count the start token."""
    characters: Span
    text: str
    notes: tuple[str, ...]


def characters_of(prompt: str, span: GivenSpan) -> Span:
    check_text(prompt, "prompt")
    match span:
        case (int(start), int(end)) if 0 <= start < end <= len(prompt):
            return start, end
        case str() if span.strip() and span.strip() in prompt:
            return find_span(prompt, span.strip())
        case str() if typed := _TYPED_RANGE.fullmatch(span.strip()):
            return find_span(prompt, typed.groups())
        case str() if span.strip():
            raise CapError(
                f"The span {span[:40]!r} is not in the prompt. Copy its words exactly, with the "
                "same capitals and spaces."
            )
    raise CapError(
        "A span must be words of the prompt, or a range of its characters with "
        f"0 ≤ start < end ≤ {len(prompt)}. Give one, such as {prompt.split()[-1][:40]!r}."
    )


def token_span(tokens: Tokens, span: GivenSpan) -> TokenSpan:
    """A span that ends inside a token grows to hold it, and a note says so."""
    prompt = tokens.text
    typed = characters_of(prompt, span)
    first, end = tokens.covering(typed)
    if first >= end:
        raise CapError("The model's tokenizer finds nothing in the span. Choose a word.")
    cuts = [0, *tokens.cuts()]
    first = max(cut for cut in cuts if cut <= first)
    end = min(cut for cut in cuts if cut >= end)

    n_starts = len(tokens.start_tokens)
    offsets = [0, *accumulate(map(len, tokens.pieces()[n_starts:]))]
    characters = trimmed(prompt, (offsets[first - n_starts], offsets[end - n_starts]))
    text, typed_text = prompt[slice(*characters)], prompt[slice(*typed)].strip()
    notes: tuple[str, ...] = ()
    if text != typed_text:
        notes = (f"The span was widened from {typed_text!r} to {text!r}, to hold whole tokens.",)
    return TokenSpan(range(first, end), characters, text, notes)


def trimmed(text: str, characters: Span) -> Span:
    """The same characters without the spaces around them."""
    spaced = text[slice(*characters)]
    start = characters[1] - len(spaced.lstrip())
    return start, start + len(spaced.strip())
