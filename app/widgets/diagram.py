"""A sentence's tokens merge into a tree, layer by layer, beside the parser's tree.

The browser gets every layer at once, so playing the picture asks nothing of the server. In what it
gets, a *row* is a token, or the few tokens that share one character.
"""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import streamlit as st

from cap_core.base.names import model_name
from cap_core.inside.phrase_ranges import model_phrases, parser_phrases, whole_tokens
from cap_core.inside.results import Meaning, Merges
from cap_core.inside.tree import token_tree, word_tree
from cap_core.text.tokens import Span
from cap_core.text.tree import Parse

from . import state
from .markup import Html, tag
from .readings import held_readings
from .scripts import script
from .tag_names import gloss

_SCRIPT = script("diagram-drawing.js", "diagram.js")
_STYLE = (Path(__file__).parents[1] / "static" / "diagram.css").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Picture:
    merges: Merges
    parse: Parse
    meanings: Mapping[int, Meaning]
    """Those of tokens, by the character at which each ends. Only phrases' last tokens are drawn."""
    chosen: Span | None


def diagram(
    picture: Picture,
    layer: int | None = None,
    on_phrase: Callable[[Span | None], None] | None = None,
    on_layer: Callable[[int], None] | None = None,
) -> None:
    """With no ``layer`` to stand at, it plays through them all.

    Without ``on_phrase`` no phrase can be chosen, as on a slide.
    """
    merges, key = picture.merges, state.key("diagram")
    leaves = token_tree(merges).leaves()

    def phrase_chosen() -> None:
        match st.session_state[key].get("phrase"):
            case [int(start), int(end)] if on_phrase and 0 <= start < end <= len(leaves):
                characters = leaves[start].characters[0], leaves[end - 1].characters[1]
                on_phrase(whole_tokens(merges, characters))

    def layer_chosen() -> None:
        if on_layer and isinstance(chosen := st.session_state[key].get("layer"), int):
            on_layer(chosen)

    data = diagram_data(picture) | {
        "layer": merges.n_layers if layer is None else layer,
        "plays": layer is None,
        "canChoose": on_phrase is not None,
    }
    draw = st.components.v2.component("diagram", css=_STYLE, js=_SCRIPT, isolate_styles=False)
    draw(key=key, data=data, on_phrase_change=phrase_chosen, on_layer_change=layer_chosen)


def save_button(caption: str) -> Html:
    """Only the browser can draw the picture, so static/diagram.js answers this."""
    icon = tag("i", "download", aria_hidden="true")
    return tag("button", icon, "SVG", cls="save-diagram", value=caption)


def phrase_ends(merges: Merges, chosen: Span | None) -> list[int]:
    """The characters at which the tokens end whose readings the picture shows.

    A full stop is read only if it is chosen, as its reading would pass for the sentence's meaning.
    """
    ends = [end for _, end in sorted(node.characters for node in model_phrases(merges))]
    ends = [end for end in ends if not unicodedata.category(merges.text[end - 1]).startswith("P")]
    return list(dict.fromkeys([chosen[1], *ends] if chosen else ends))


def diagram_data(picture: Picture) -> dict[str, Any]:
    merges, text = picture.merges, picture.merges.text
    leaves = token_tree(merges).leaves()

    def rows_of(characters: Span) -> Span:
        start, end = characters
        inside = [
            row
            for row, leaf in enumerate(leaves)
            if start <= leaf.characters[0] < end and leaf.text
        ]
        return inside[0], inside[-1] + 1

    parsed = parser_phrases(merges, picture.parse)
    merged = {node.characters: node for node in model_phrases(merges)}
    row_starting_at = {leaf.tokens[0]: row for row, leaf in enumerate(leaves)}
    row_starting_at[len(merges.tokens)] = len(leaves)
    words = [
        {"text": word.text, "rows": [row_starting_at[token] for token in word.tokens]}
        for word in word_tree(merges).leaves()
    ]
    parser_nodes = [
        {
            "rows": rows_of(characters),
            "tag": label,
            "label": f"“{text[slice(*characters)]}”: {gloss(label)}",
            "inBoth": characters in merged,
        }
        for characters, label in parsed.items()
    ]
    model_nodes = [
        {
            "rows": rows_of(characters),
            "layer": node.layer,
            "label": f"“{node.text}”: joined at layer {node.layer}",
            "inBoth": characters in parsed,
        }
        for characters, node in merged.items()
    ]
    return {
        "text": text,
        "model": model_name(merges.model),
        "nLayers": merges.n_layers,
        "rows": _rows(picture),
        "words": words,
        "parsed": parser_nodes,
        "merged": model_nodes,
        "unreadable": _unreadable_layers(picture),
        "chosen": picture.chosen and rows_of(picture.chosen),
    }


def _unreadable_layers(picture: Picture) -> list[tuple[int, int]]:
    """The first and last of each run of them. They are the same for every token."""
    readings = next((meaning.layers for meaning in picture.meanings.values()), ())
    grouped = groupby(readings, key=lambda reading: reading.readable)
    runs = [list(run) for readable, run in grouped if not readable]
    return [(run[0].layer, run[-1].layer) for run in runs]


def _rows(picture: Picture) -> list[dict[str, Any]]:
    """Each row's line goes ``until`` the layer at which it joins the row ``into``."""
    tree, n_layers = token_tree(picture.merges), picture.merges.n_layers
    leaves = tree.leaves()
    row_ending_at = {leaf.tokens[1]: row for row, leaf in enumerate(leaves)}
    rows: list[dict[str, Any]] = [{"text": leaf.text, "until": n_layers} for leaf in leaves]
    for node in tree.walk():
        for child in node.children[:-1]:
            joins = {"until": node.layer, "into": row_ending_at[node.tokens[1]]}
            rows[row_ending_at[child.tokens[1]]].update(joins)

    shown = phrase_ends(picture.merges, picture.chosen)
    for row, leaf in zip(rows, leaves, strict=True):
        end = leaf.characters[1]
        if leaf.text and end in shown and (meaning := picture.meanings.get(end)):
            row["readings"] = [reading.trusted_text for reading in meaning.layers]
            row["held"] = [run._asdict() for run in held_readings(meaning, row["until"])]
    return rows
