"""The live page's views of every layer: the map of spans, and the chart of protocols."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from cap_core.pooling.questions import Fate, Question, Reply, Survey
from cap_core.pooling.spans import Segmented, words_and_phrases
from cap_core.spec.pooling import PROTOCOLS
from cap_core.text.doubts import warn_of_spans
from cap_core.text.tokens import Span, tile

from .. import labels
from ..figures.answer import answer_figure, described
from ..figures.span_map import FACTOR, MapRow, css_tint, map_svg
from .chart import chart
from .downloads import command_button, csv_button, file_button
from .live_prompt import LivePrompt
from .markup import Html, notice, tag
from .predictions import caveats, shortened
from .scripts import script

MOST_ROWS = 40
_SCRIPT = script("span_map.js")


@dataclass(frozen=True)
class Answered:
    """One model's part of the page, once its answer at the chosen layer is known."""

    prompt: LivePrompt
    found: Segmented
    question: Question
    reply: Reply
    layer_key: str

    def text_of(self, span: Span) -> str:
        return "".join(self.found.tokens.pieces()[slice(*span)]).strip()

    def name(self, stem: str) -> str:
        return f"{stem}-2" if self.prompt.side else stem


def span_map(run: Answered, on_span: Callable[[Iterable[int], int], None]) -> None:
    """``on_span`` gets the ends of the spans of a cell that is pressed, and the model's side."""
    prompt, (tokens, parse, *_), question, reply = run.prompt, run.found, run.question, run.reply
    every = words_and_phrases(tokens, parse, prompt.settings.join_last_token)
    shortest = set(sorted(every, key=lambda span: span[1] - span[0])[:MOST_ROWS])
    if not (spans := [span for span in every if span in shortest]):
        notice("No word or phrase here has more than one token.")
        return
    if not (fates := prompt.survey(Survey.of_spans(question, reply, spans))):
        return
    rows = [
        MapRow(span, text, shortened(text), caveats(tokens, [span], reply.answer), own)
        for span, text, own in zip(spans, map(run.text_of, spans), fates, strict=True)
    ]
    answer = f"“{shortened(reply.answer)}”"
    title = f"Where pooling just one span hurts {answer}"
    title += f" against “{shortened(reply.foil)}”." if reply.foil else "."
    some = f" The {MOST_ROWS} shortest of {len(every)} are shown." * (len(every) > MOST_ROWS)

    def open_cell() -> None:
        match st.session_state[run.name("map")].get("cell"):
            case [int(start), int(end), int(layer)] if (start, end) in shortest:
                on_span((end for _, end in tile([(start, end)], len(tokens))), prompt.side)
                st.session_state[run.layer_key] = min(max(layer, 0), prompt.n_layers - 1)

    pooled = [span for span in question.spans if span[1] - span[0] > 1]
    chosen = next((n for n, span in enumerate(spans) if [span] == pooled), None)
    with st.container(gap="xsmall"):
        st.html(tag("div", title + some))
        st.components.v2.component("span_map", js=_SCRIPT, isolate_styles=False)(
            key=run.name("map"),
            data={"map": _grid(rows, reply, title), "row": chosen, "layer": question.layer},
            on_cell_change=open_cell,
        )
        st.html(_key(rows, reply))
        about = prompt.about(f"each span alone by {labels.PROTOCOLS[question.protocol].lower()}")
        named = [
            {"span": r.text, "start": r.span[0], "end": r.span[1], "caveats": " ".join(r.caveats)}
            for r in rows
        ]
        with st.container(horizontal=True, vertical_alignment="center"):
            file_button(
                "SVG",
                lambda: map_svg(rows, reply.unpooled, title + some, about),
                f"{run.name('map')}.svg",
                "image/svg+xml",
            )
            csv_button(lambda: _table(reply, named, fates), run.name("map"), about=about + some)
            command_button(line for span in spans for line in prompt.commands([span], reply))
    if parse and not prompt.settings.parse:
        warn_of_spans([tokens.text], ["phrase"], prompt.settings.parser)


def protocol_chart(run: Answered) -> None:
    prompt, question, reply = run.prompt, run.question, run.reply
    if not (pooled := [span for span in question.spans if span[1] - span[0] > 1]):
        notice("Pool a span to see it at every layer.")
        return
    if not (fates := prompt.survey(Survey.of_protocols(question, reply))):
        return
    by_protocol = dict(zip(PROTOCOLS, fates, strict=True))
    chart(
        answer_figure(reply, by_protocol, question.layer, question.protocol),
        lambda: _table(reply, [{"protocol": name} for name in PROTOCOLS], fates),
        name=run.name("answer"),
        alt="How the answer fares for pooling at each layer, by each protocol",
        about=prompt.about("pooling " + ", ".join(f"“{run.text_of(span)}”" for span in pooled)),
        commands=prompt.commands(pooled, reply),
        on_click=lambda protocol, layer: st.session_state.update(
            {"protocol": protocol, run.layer_key: layer}
        ),
    )


def _grid(rows: Sequence[MapRow], reply: Reply, title: str) -> dict[str, object]:
    def cell(fate: Fate) -> dict[str, object]:
        broken, changed = fate.breaks(reply.unpooled), fate.changes_word(reply.unpooled)
        says = "breaks, " * broken + "the word changes, " * changed
        return {
            "colour": css_tint(fate.change_from(reply.unpooled)),
            "mark": "breaks" * broken + "changes" * changed,
            "says": f"{says}{described(fate)} (unpooled {described(reply.unpooled)})",
        }

    n_layers = len(rows[0].fates)
    return {
        "name": title,
        "layers": [str(n) * (n % math.ceil(n_layers / 12) == 0) for n in range(n_layers)],
        "rows": [
            {"span": span, "text": text, "label": label, "caveats": doubts, "cells": cells}
            for span, text, label, doubts, fates in rows
            for cells in [list(map(cell, fates))]
        ],
    }


def _key(rows: Sequence[MapRow], reply: Reply) -> Html:
    ends = ", ".join(css_tint(side * math.log(FACTOR)) for side in (-1, 0, 1))
    ramp = tag("span", cls="ramp", style=f"background:linear-gradient(to right, {ends})")
    parts = [
        tag("span", f"{'Odds' if reply.foil else 'Probability'} ÷{FACTOR}", ramp, f"×{FACTOR}")
    ]
    parts += [tag("span", "breaks", cls="breaks")] * reply.unpooled.correct
    changed = any(fate.changes_word(reply.unpooled) for row in rows for fate in row.fates)
    parts += [tag("span", "becomes a longer word", cls="changes")] * changed
    parts += [tag("span", "possible artefact", cls="caveat")] * any(row.caveats for row in rows)
    return tag("div", parts, cls="map-key")


def _table(
    reply: Reply, names: Iterable[dict[str, object]], fates: Iterable[Sequence[Fate]]
) -> pd.DataFrame:
    def measures(fate: Fate, prefix: str = "") -> dict[str, object]:
        own: dict[str, object]
        own = {"probability": fate.probability, "rank": fate.rank, "correct": fate.correct}
        pair = {"foil_probability": fate.foil_probability, "margin": fate.margin}
        own |= pair if reply.foil else {"longer_word": fate.longer}
        return {prefix + name: value for name, value in own.items()}

    def verdict(fate: Fate) -> str:
        if not reply.unpooled.correct:
            return "not correct unpooled"
        if fate.changes_word(reply.unpooled):
            return "word changes"
        return "not a whole word" if fate.longer else "survives" if fate.correct else "breaks"

    answers = {"answer": reply.answer} | ({"foil": reply.foil} if reply.foil else {})
    change = "margin_change" if reply.foil else "log_probability_change"
    return pd.DataFrame(
        {**answers, **name, "layer": layer, "verdict": verdict(fate), **measures(fate)}
        | {change: fate.change_from(reply.unpooled), **measures(reply.unpooled, "unpooled_")}
        for name, own in zip(names, fates, strict=True)
        for layer, fate in enumerate(own)
    )
