"""The idea in one picture: a stored prompt's tokens rise through the layers, and merge at one.

The browser gets every layer's answer at once, so moving the layer asks nothing of the server.
"""

from pathlib import Path
from typing import Any

import streamlit as st

from cap_core.pooling.outcomes import Outcome, Trace
from cap_core.results.examples import PromptExample
from cap_core.text.segment import Segmenter

from .. import labels

EXAMPLE = "eiffel-tower"
"""Picked because its answers are whole words, position 0 is not pooled, and the layer matters."""
PROTOCOL = "mean"

_N_WORDS = 3
_SCRIPT, _STYLE = (
    (Path(__file__).parents[1] / "static" / f"diagram.{kind}").read_text(encoding="utf-8")
    for kind in ("js", "css")
)


def word_trace(example: PromptExample) -> Trace:
    spans = Segmenter("word").spans(example.tokens)
    return next(trace for trace in example.traces if trace.spans == spans)


def diagram(
    example: PromptExample, layer: int, *, reveal: bool = True, in_url: bool = False
) -> None:
    """Without ``reveal``, the pooled answers are left for a class to guess.

    With ``in_url``, the page's address keeps the layer, and overrules ``layer``.
    """
    if in_url:
        layers = {str(each): each for each in range(example.model.n_layers)}
        layer = layers.get(st.query_params.get("layer", ""), layer)
    data = diagram_data(example) | {"layer": layer, "reveal": reveal, "inUrl": in_url}
    draw = st.components.v2.component("diagram", css=_STYLE, js=_SCRIPT, isolate_styles=False)
    draw(key=f"diagram-{reveal}", data=data)


def diagram_data(example: PromptExample) -> dict[str, Any]:
    trace = word_trace(example)
    pieces = example.tokens.pieces()

    def run(outcome: Outcome) -> dict[str, Any]:
        words = [
            {
                "text": each.token.strip(),
                "share": each.probability,
                "percent": labels.percent(each.probability),
                "isAnswer": each.token_id == trace.answer_id,
            }
            for each in outcome.top[:_N_WORDS]
        ]
        return {"words": words, "survives": outcome.answer_rank == 1}

    return {
        "model": example.model.family,
        "spans": [[piece.strip() for piece in pieces[start:end]] for start, end in trace.spans],
        "unpooled": run(trace.clean),
        "pooled": [run(outcome) for _, outcome in sorted(trace.pooled[PROTOCOL].items())],
    }
