"""What the first screen shows of the chosen phrase: its meaning by depth, and then its heads."""

import re
from collections.abc import Sequence

import streamlit as st

from cap_core.figures.inside_text import heads_summary
from cap_core.inside.options import LIMITS, HeadsOptions
from cap_core.inside.phrase_ranges import is_one_token, model_phrases, parser_phrases
from cap_core.inside.results import Meaning, Merges
from cap_core.inside.tree import token_tree, word_tree
from cap_core.text.target_spacing import continuation
from cap_core.text.tokens import Span

from ...data import shipped
from ...widgets import choice
from ...widgets.diagram import Picture
from ...widgets.inside_charts import heads_chart, meaning_chart
from ...widgets.links import link, live_link
from ...widgets.markup import Html, links, notice, tag
from ...widgets.readings import reading_rows
from ...widgets.screen import chart_form
from ...widgets.tag_names import gloss
from .parts import Parts

HEADS_CHOICES = ("answer", "hidden")
_LONGEST_ANSWER = 40
"""In characters."""
_SHARE = 0.96
"""Of the page's width, inside the phrase's frame."""
_HEADS = (
    "A head lets one token read others, and an MLP works on what was read. We cut each in turn, "
    "and see whether the model still expects an answer."
)
_ROW_NAMES = {"last": "Its last token reads as", "mean": "Its tokens’ mean reads as"}


def ask_for_meanings(parts: Parts, merges: Merges, phrase: Span) -> list[Meaning]:
    """Those that have arrived, of its last token's and its mean's."""
    meanings = []
    if last := parts.token_meaning(phrase[1]):
        named = {"span": parts.text[slice(*phrase)], "characters": phrase}
        meanings.append(last.model_copy(update=named))
    if not is_one_token(merges, phrase) and (mean := parts.mean_meaning(phrase)):
        meanings.append(mean)
    return meanings


def show_phrase(parts: Parts, picture: Picture, phrase: Span, meanings: Sequence[Meaning]) -> None:
    merges = picture.merges
    title = tag("h2", f"“{parts.text[slice(*phrase)]}”", cls="section", translate="no")
    onward = {"Pool it on Live": _live_link(merges, phrase)}
    onward["Score how literal it is"] = _score_link(merges, phrase)
    heading = tag("div", title, tag("span", _place(picture, phrase)), links(onward), cls="phrase")
    rows = [(_ROW_NAMES[meaning.protocol], meaning) for meaning in meanings]
    st.html(tag("div", heading, reading_rows([*rows, *_twin(parts, phrase)])))
    with st.container(key="overview-meaning"):
        if meanings:
            meaning_chart(meanings, chart_form(_SHARE))
        else:
            st.empty()
    notes = dict.fromkeys(note for meaning in meanings for note in meaning.notes)
    limits = [*notes, LIMITS["meaning"], shipped.mean_in_general(merges.model)]
    st.html(tag("small", " ".join(limits)))
    if is_one_token(merges, phrase):
        st.html(tag("p", "A single token has no mean of its own, and no heads that join it."))
    else:
        with st.container():
            _show_heads(parts, merges, phrase)


def _place(picture: Picture, phrase: Span) -> Html:
    """What the phrase is in each tree."""
    label = parser_phrases(picture.merges, picture.parse).get(phrase)
    layers = {node.characters: node.layer for node in model_phrases(picture.merges)}
    said = []
    if picture.parse:
        said.append(f"In the parser’s tree: {gloss(label) if label else 'not a branch'}.")
    if phrase in layers:
        said.append(f"In the model’s tree: joined at layer {layers[phrase]}.")
    elif not is_one_token(picture.merges, phrase):
        said.append("In the model’s tree: not a branch.")
    return tag("small", " ".join(said))


def _twin(parts: Parts, phrase: Span) -> list[tuple[str, Meaning]]:
    settings = parts.example and parts.example.settings
    if not settings or not settings.twin or phrase != settings.characters:
        return []
    twin = shipped.tree_examples()[settings.twin]
    return [(f"Last token of “{twin.settings.phrase}”", twin.last[twin.settings.characters[1]])]


def _live_link(merges: Merges, phrase: Span) -> str:
    """Live pools this phrase alone, after a start token, at the layer where its tokens merge."""
    inside = [
        leaf.tokens
        for leaf in token_tree(merges).leaves()
        if leaf.text and phrase[0] <= leaf.characters[0] < phrase[1]
    ]
    start, end = inside[0][0], inside[-1][1]
    cuts = [leaf.tokens[1] for leaf in token_tree(merges).leaves()]
    ends = "-".join(str(cut) for cut in [0, *cuts] if not start < cut < end)
    layer = min(max(merges.layers[start : end - 1], default=0), merges.n_layers - 1)
    return live_link(None, merges.text, model=merges.model, ends=ends, layer=layer)


def _score_link(merges: Merges, phrase: Span) -> str:
    """The score takes whole words, and knows several of them by their brackets."""
    words = [word.characters for word in word_tree(merges).leaves()]
    touched = [(start, end) for start, end in words if start < phrase[1] and phrase[0] < end]
    start, end = touched[0][0], touched[-1][1]
    text = merges.text.translate(str.maketrans("[]", "()"))
    if len(re.findall(r"\w\S*", text[start:end])) < 2:
        return link("score", text=f"{text[start:end]}\t{text}")
    return link("score", text=f"{text[:start]}[{text[start:end]}]{text[end:]}")


def _show_heads(parts: Parts, merges: Merges, phrase: Span) -> None:
    st.html(tag("div", tag("h3", "Which heads join it?", cls="section"), tag("p", _HEADS)))
    stored = parts.example.settings.answer if parts.example else None
    with st.container(horizontal=True):
        answer = choice.text(
            "An answer: next words that depend on the phrase",
            "answer",
            placeholder=stored.strip() if stored else "The model’s own next word",
            max_chars=_LONGEST_ANSWER,
            flag="--answer",
            width=330,
        )[:_LONGEST_ANSWER]
        hidden = choice.one_or_none(
            "Hide its other tokens from layer",
            map(str, range(1, merges.n_layers)),
            "hidden",
            placeholder="Where they have merged",
            flag="--layer",
            width=250,
        )
    options = HeadsOptions.checked(
        answer=continuation(parts.text, answer) if answer.strip() else stored,
        layer=int(hidden) if hidden else None,
    )
    with st.container(key="overview-heads"):
        if heads := parts.heads(phrase, options):
            for note in heads.notes:
                notice(note, "warning")
            heads_chart(heads, chart_form(_SHARE))
    st.html(tag("small", heads_summary(heads) if heads else "", " ", LIMITS["heads"]))
