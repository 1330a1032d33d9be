"""A prompt's tokens as chips, grouped by span. Picking words or gaps edits the spans."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import streamlit as st

from cap_core.text.tokens import Span, Tokens, spans_from_ends
from cap_core.text.words import is_inside_word

from ...widgets.scripts import script

_SCRIPT = script(Path(__file__).with_name("chips.js"))


def chips(
    tokens: Tokens,
    spans: Sequence[Span],
    keep_others: bool,
    on_edit: Callable[[set[int]], None],
    key: str,
) -> None:
    """``on_edit`` gets the spans' new ends. A new span replaces all, unless ``keep_others``."""
    pieces = tokens.pieces()
    ends = {end for _, end in spans}
    ranges = spans_from_ends(tokens.cuts())
    texts = ["".join(pieces[a:b]) for a, b in ranges]  # tokens that share a character are one unit
    own = range(*tokens.own)
    units = [
        {
            "text": text,
            "start": start,
            "end": end,
            "closes": end in ends,
            "fixed": start not in own or start == tokens.mask,
            "joined": start - 1 in own and start in own and _joins(before, text),
        }
        for (start, end), (before, text) in zip(ranges, pairwise(["", *texts]), strict=True)
    ]

    def edit() -> None:
        match st.session_state[key].get("edit"):
            case ["gap", int(gap)]:
                on_edit(ends ^ {gap})
            case ["pool", int(start), int(end)]:
                on_edit(with_span(tokens, spans if keep_others else (), (start, end)))
            case ["unpool", int(start), int(end)]:
                on_edit(ends | {cut for cut in tokens.cuts() if start < cut < end})

    component = st.components.v2.component("token_chips", js=_SCRIPT, isolate_styles=False)
    component(key=key, data=units, on_edit_change=edit)


def with_span(tokens: Tokens, spans: Sequence[Span], new: Span) -> set[int]:
    """The ends of spans that hold ``new``, and those of ``spans`` that it does not touch."""
    kept = [new, *(span for span in spans if span[1] <= new[0] or new[1] <= span[0])]
    inside = {at for start, end in kept for at in range(start + 1, min(end, len(tokens)))}
    return set(tokens.cuts()) - inside | tokens.mask_edges()


def _joins(before: str, text: str) -> bool:
    """Whether a unit is of one word with the one before it. A bare space goes with what follows."""
    return before == " " or is_inside_word(before, text)
