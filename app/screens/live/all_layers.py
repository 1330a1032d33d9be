"""The live page's views of every layer: the map of spans, and the chart of protocols."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import streamlit as st

from cap_core.engine.reads import Score
from cap_core.engine.variants import PROTOCOLS
from cap_core.figures import labels
from cap_core.figures.answer import answer_figure, described
from cap_core.pooling.live.questions import LiveQuestion, Reply, Survey
from cap_core.pooling.spans import Segmented, words_and_phrases
from cap_core.pooling.start_token import counted_tokens, holds_position_0
from cap_core.text.language_warnings import warn_of_spans
from cap_core.text.tokens import Span, tile

from ...widgets import state
from ...widgets.chart import chart
from ...widgets.downloads import command_button, csv_button, file_button
from ...widgets.markup import Html, notice, tag
from ...widgets.scripts import script
from . import own_spans
from .answering import LivePrompt
from .map_drawing import FACTOR, MapRow, css_tint, map_svg
from .predictions import caveats, shortened

MOST_ROWS = 40
_MOST_LAYER_LABELS = 12
_SCRIPT = script(Path(__file__).with_name("span_map.js"))


@dataclass(frozen=True)
class Answered:
    """One model's part of the page, once its answer at the chosen layer is known."""

    prompt: LivePrompt
    found: Segmented
    question: LiveQuestion
    reply: Reply
    layer_name: str
    """The parameter of this model's slider."""

    @property
    def pooled(self) -> list[Span]:
        return [(start, end) for start, end in self.question.spans if end - start > 1]

    def keep_spans(self, ends: Iterable[int]) -> None:
        own_spans.keep(ends, self.found.tokens, self.prompt.side, self.prompt.start_added)

    def text_of(self, span: Span) -> str:
        return "".join(self.found.tokens.pieces()[slice(*span)]).strip()

    def name(self, stem: str) -> str:
        return f"{stem}-2" if self.prompt.side else stem


def span_map(run: Answered) -> None:
    """Each word, phrase and hand-made span pooled alone. Pressing a cell opens its run."""
    prompt, tokens, question, reply = run.prompt, run.found.tokens, run.question, run.reply
    offered = words_and_phrases(tokens, run.found.parse, prompt.settings.join_last_token)
    shortest = set(sorted(offered, key=lambda span: span[1] - span[0])[:MOST_ROWS])
    hand_made = [span for span in run.pooled if span not in shortest and own_spans.exist()]
    if (rows := _rows(run, [span for span in offered if span in shortest], hand_made)) is None:
        return
    # One view has one framing, and without a start token these rows would show a false drop.
    automatic = prompt.settings.start_token == "auto" and prompt.can_start
    left_out = [row for row in rows if automatic and holds_position_0([row.span])]
    rows = [row for row in rows if row not in left_out]

    title = f"Where pooling just one span hurts “{shortened(reply.answer)}”"
    title += f" against “{shortened(reply.foil)}”." if reply.foil else "."
    cut = ""
    if len(offered) > MOST_ROWS:
        cut = f" The {MOST_ROWS} shortest of {len(offered)} are shown."

    def open_cell() -> None:
        match st.session_state[state.key(run.name("map"))].get("cell"):
            case [int(start), int(end), int(layer)] if any(r.span == (start, end) for r in rows):
                run.keep_spans(end for _, end in tile([(start, end)], len(tokens)))
                state.update(**{run.layer_name: layer})

    chosen = next((n for n, row in enumerate(rows) if [row.span] == run.pooled), None)
    with st.container(gap="xsmall"):
        if rows:
            st.html(tag("div", title + cut))
            st.components.v2.component("span_map", js=_SCRIPT, isolate_styles=False)(
                key=state.key(run.name("map")),
                data={"map": _grid(rows, reply, title), "row": chosen, "layer": question.layer},
                on_cell_change=open_cell,
            )
            st.html(_key(rows, reply))
            _map_downloads(run, rows, title, cut)
        elif not left_out:
            notice("No word or phrase here has more than one token.")
        if left_out:
            _offer_start_token(run, left_out)
    if run.found.parse and not prompt.settings.parse:
        warn_of_spans([tokens.text], ["phrase"], prompt.settings.parser)


def _rows(run: Answered, *groups: Sequence[Span]) -> list[MapRow] | None:
    """In reading order. Each group is surveyed by itself, so that a new one reruns no other."""
    rows = []
    for number, spans in enumerate(filter(None, groups)):
        survey = Survey.of_spans(run.question, run.reply, spans)
        if not (scores := run.prompt.survey(survey, number)):
            return None
        for span, own in zip(spans, scores, strict=True):
            text = run.text_of(span)
            warnings = caveats(run.found.tokens, [span], run.reply.answer)
            rows.append(MapRow(span, text, shortened(text), warnings, own))
    return sorted(rows, key=lambda row: (row.span[0], -row.span[1]))


def _offer_start_token(run: Answered, left_out: Sequence[MapRow]) -> None:
    named = " and ".join(f"“{row.label}”" for row in left_out)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.html(tag("small", f"To map {named}, the prompt needs a start token."), width="content")
        st.button(
            "Add a start token",
            key=state.key(run.name("add-start")),
            on_click=lambda: state.update(start="on"),
            type="tertiary",
            icon=":material/add:",
        )


def _map_downloads(run: Answered, rows: Sequence[MapRow], title: str, cut: str) -> None:
    prompt, reply, name = run.prompt, run.reply, run.name("map")
    about = prompt.about(f"each span alone by {labels.PROTOCOLS[run.question.protocol].lower()}")
    first, _ = counted_tokens(run.found.tokens, prompt.settings)
    named = [
        {
            "span": row.text,
            "start": row.span[0] - first,
            "end": row.span[1] - first,
            "caveats": " ".join(row.caveats),
        }
        for row in rows
    ]
    with st.container(horizontal=True, vertical_alignment="center"):
        file_button(
            "SVG",
            lambda: map_svg(rows, reply.unpooled, title + cut, about),
            f"{name}.svg",
            "image/svg+xml",
        )
        csv_button(lambda: _table(reply, named, (r.scores for r in rows)), name, about=about + cut)
        command_button(
            line for row in rows for line in prompt.commands(run.found.tokens, [row.span], reply)
        )


def protocol_chart(run: Answered) -> None:
    prompt, question, reply = run.prompt, run.question, run.reply
    if not (pooled := run.pooled):
        notice("Pool a span to see it at every layer.")
        return
    if not (scores := prompt.survey(Survey.of_protocols(question, reply))):
        return
    by_protocol = dict(zip(PROTOCOLS, scores, strict=True))
    chart(
        answer_figure(reply, by_protocol, question.layer, question.protocol),
        lambda: _table(reply, [{"protocol": name} for name in PROTOCOLS], scores),
        name=run.name("answer"),
        alt="How the answer fares for pooling at each layer, by each protocol",
        about=prompt.about("pooling " + ", ".join(f"“{run.text_of(span)}”" for span in pooled)),
        commands=prompt.commands(run.found.tokens, pooled, reply),
        on_click=lambda protocol, layer: state.update(protocol=protocol, **{run.layer_name: layer}),
    )


def _grid(rows: Sequence[MapRow], reply: Reply, title: str) -> dict[str, object]:
    def cell(score: Score) -> dict[str, object]:
        mark, says = "", ""
        if score.breaks(reply.unpooled):
            mark, says = "breaks", "breaks, "
        elif score.changes_word(reply.unpooled):
            mark, says = "changes", "the word changes, "
        return {
            "colour": css_tint(score.change_from(reply.unpooled)),
            "mark": mark,
            "says": f"{says}{described(score)} (unpooled {described(reply.unpooled)})",
        }

    n_layers = len(rows[0].scores)
    step = math.ceil(n_layers / _MOST_LAYER_LABELS)
    return {
        "name": title,
        "layers": [str(layer) if layer % step == 0 else "" for layer in range(n_layers)],
        "rows": [
            {
                "span": row.span,
                "text": row.text,
                "label": row.label,
                "caveats": row.caveats,
                "cells": [cell(score) for score in row.scores],
            }
            for row in rows
        ],
    }


def _key(rows: Sequence[MapRow], reply: Reply) -> Html:
    ends = ", ".join(css_tint(side * math.log(FACTOR)) for side in (-1, 0, 1))
    ramp = tag("span", cls="ramp", style=f"background:linear-gradient(to right, {ends})")
    parts = [
        tag("span", f"{'Odds' if reply.foil else 'Probability'} ÷{FACTOR}", ramp, f"×{FACTOR}")
    ]
    if reply.unpooled.correct:
        parts.append(tag("span", "breaks", cls="breaks"))
    if any(score.changes_word(reply.unpooled) for row in rows for score in row.scores):
        parts.append(tag("span", "becomes a longer word", cls="changes"))
    if any(row.caveats for row in rows):
        parts.append(tag("span", "possible artefact", cls="caveat"))
    return tag("div", parts, cls="map-key")


def _table(
    reply: Reply, names: Iterable[dict[str, object]], scores: Iterable[Sequence[Score]]
) -> pd.DataFrame:
    def measures(score: Score, prefix: str = "") -> dict[str, object]:
        own: dict[str, object]
        own = {"probability": score.probability, "rank": score.rank, "correct": score.correct}
        pair = {"foil_probability": score.foil_probability, "margin": score.margin}
        own |= pair if reply.foil else {"longer_word": score.longer}
        return {prefix + name: value for name, value in own.items()}

    def verdict(score: Score) -> str:
        if not reply.unpooled.correct:
            return "not correct unpooled"
        if score.changes_word(reply.unpooled):
            return "word changes"
        if score.longer:
            return "not a whole word"
        return "survives" if score.correct else "breaks"

    answers = {"answer": reply.answer} | ({"foil": reply.foil} if reply.foil else {})
    change = "margin_change" if reply.foil else "log_probability_change"
    return pd.DataFrame(
        {**answers, **name, "layer": layer, "verdict": verdict(score), **measures(score)}
        | {change: score.change_from(reply.unpooled), **measures(reply.unpooled, "unpooled_")}
        for name, own in zip(names, scores, strict=True)
        for layer, score in enumerate(own)
    )
