"""A prompt's tokens as chips, grouped by span, with a button at every gap to merge or split."""

from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st

from cap_core.text.tokens import Span, Tokens, spans_from_ends

_SCRIPT = (Path(__file__).parents[1] / "static" / "chips.js").read_text(encoding="utf-8")


def chips(tokens: Tokens, spans: Sequence[Span], on_edit: Callable[[list[int]], None]) -> None:
    """``on_edit`` gets the spans' new ends."""
    pieces = tokens.pieces()
    ends = {end for _, end in spans}
    units = [  # the tokens that share a character are one unit
        {
            "text": "".join(pieces[start:end]),
            "tokens": end - start,
            "end": end,
            "closes": end in ends,
            "fixed": not len(tokens.start_tokens) < end < len(tokens) - len(tokens.end_tokens),
        }
        for start, end in spans_from_ends(tokens.cuts())
    ]

    def toggled() -> None:
        if (gap := st.session_state["chips"].get("gap")) is not None:
            on_edit(sorted(ends ^ {gap}))

    component = st.components.v2.component("token_chips", js=_SCRIPT, isolate_styles=False)
    component(key="chips", data=units, on_gap_change=toggled)
