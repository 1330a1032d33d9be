"""The idea in one picture: a stored prompt's tokens rise through the layers, and merge at one.

The browser gets every layer's answer at once, so moving the layer asks nothing of the server.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import streamlit as st

from cap_core.figures import labels
from cap_core.pooling.live.questions import Fate, Question, Reply, Word
from cap_core.recipes.examples import PromptExample
from cap_core.text.segment import Segmenter

from . import state
from .scripts import script

EXAMPLE = "eiffel-tower"
"""Picked because its answers are whole words, position 0 is not pooled, and the layer matters."""
PROTOCOL = "mean"

_N_WORDS = 3
_SCRIPT = script("diagram.js")
_STYLE = (Path(__file__).parents[1] / "static" / "diagram.css").read_text(encoding="utf-8")


def word_replies(example: PromptExample) -> list[Reply]:
    """By the layer at which the words are pooled. The page Live shows the same."""
    tokens, stored = example.tokens, dict(example.live.replies)
    spans = Segmenter("word").spans(tokens)
    return [
        stored[Question(tokens.ids, tokens.mask, spans, layer, PROTOCOL)]
        for layer in range(example.model.n_layers)
    ]


def diagram(
    example: PromptExample, layer: int, *, reveal: bool = True, in_url: bool = False
) -> None:
    """Without ``reveal``, the pooled answers are left for a class to guess.

    With ``in_url``, the page's address keeps the layer, and overrules ``layer``.
    """
    if in_url:
        layers = {str(each): each for each in range(example.model.n_layers)}
        layer = layers.get(state.get("layer"), layer)
    data = diagram_data(example) | {"layer": layer, "reveal": reveal, "inUrl": in_url}
    draw = st.components.v2.component("diagram", css=_STYLE, js=_SCRIPT, isolate_styles=False)
    draw(key=f"diagram-{reveal}", data=data)


def diagram_data(example: PromptExample) -> dict[str, Any]:
    replies, pieces = word_replies(example), example.tokens.pieces()
    first, spans = replies[0], Segmenter("word").spans(example.tokens)

    def run(words: Sequence[Word], fate: Fate) -> dict[str, Any]:
        shown = [
            {
                "text": word.text.strip(),
                "share": word.probability,
                "percent": labels.percent(word.probability),
                "isAnswer": word.ids == first.target,
            }
            for word in words[:_N_WORDS]
        ]
        survives = words[0].ids == first.target
        return {"words": shown, "survives": survives, "grows": fate.changes_word(first.unpooled)}

    return {
        "model": example.model.family,
        "spans": [[piece.strip() for piece in pieces[start:end]] for start, end in spans],
        "unpooled": run(first.unpooled_words, first.unpooled),
        "pooled": [run(reply.pooled_words, reply.pooled) for reply in replies],
    }
