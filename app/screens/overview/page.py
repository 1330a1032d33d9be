"""The first screen: a sentence's tokens merge into a tree, with the phrases' meanings on it."""

import re
from pathlib import Path

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.names import model_name
from cap_core.base.settings import DEFAULT_MODEL as PAPERS_MODEL
from cap_core.inside.options import DEFAULT_MODEL, LIMITS, check_text
from cap_core.inside.phrase_ranges import whole_tokens
from cap_core.inside.results import Merges
from cap_core.recipes.tree_examples import TreeExample
from cap_core.text.language_warnings import warn_of_language
from cap_core.text.tokens import Span

from ...data import shipped
from ...runtime import loaders
from ...runtime.access import is_owner, listed_models
from ...widgets import choice, state
from ...widgets.commands import command
from ...widgets.diagram import Picture, diagram, diagram_data, phrase_ends, save_button
from ...widgets.downloads import command_button, csv_button
from ...widgets.markup import links, notice, tag
from ...widgets.readings import RULE
from ...widgets.reruns import explaining
from ...widgets.waiting import watch_parser
from . import cards
from .parts import MAX_CHARACTERS, MAX_TOKENS, Parts
from .phrase import HEADS_CHOICES, ask_for_meanings, show_phrase

_SUGGESTED_MODELS = (DEFAULT_MODEL, "HuggingFaceTB/SmolLM2-360M", PAPERS_MODEL)
_LEAD = (
    "Each token’s line joins the next when the model no longer needs it. The labels are what it "
    "takes each phrase to mean."
)
_KEY = f"Filled dots are phrases of both trees. {RULE} {LIMITS['merges']}"
_METHOD = """
**The tree.** A model cuts text into *tokens* and holds a vector for each, drawn here as a dot.
Every layer revises these vectors. We hide one token from all later ones, from some layer on, and
compare five of the model’s later predictions with what they were. A token’s line ends at the lowest
layer from which hiding it hardly changes them, with a KL divergence of 0.01 at most. The parser is
spaCy’s English one, and it makes mistakes too.

**The readings.** Only a phrase’s last token has seen all of it. We take that token’s vector at one
layer, put it in the last slot of a short list of definitions (“oak: a tree”), and let the model
write. This is a *Patchscope* (Ghandeharioun and others). Every phrase that ends in one token shares
its reading, which may owe something to any earlier word. There is no reading where the model only
echoes the list, or at a layer where it cannot read back plain words. A word taken from the list’s
answers counts only if another list, without that word, gives it too. We added this rule after
seeing a digit read as a tree.

**The heads.** All of the phrase but its last token is hidden from one layer on. Each attention head
before that layer is then stopped, alone, from reading the phrase’s other tokens from the last one.
An MLP gets the output that it has when all those heads are stopped. We chose some of the examples’
answers ourselves, as words that depend on the phrase.

**Keys.** Tab reaches the slider, each tree and the words. The arrow keys move, and Enter chooses.
"""


def show() -> None:
    st.html(Path(__file__).with_name("overview.css"))
    st.title("Watch a model build a meaning", anchor=False)
    st.html(tag("p", _LEAD, cls="lead"))
    with st.container(horizontal=True, vertical_alignment="bottom", key="overview-form"):
        parts = _form()
    with st.container(key="overview-view"):
        explaining(lambda: _show_once_merged(parts))
    st.html(tag("h2", "Beyond one sentence", cls="section"))
    st.html(cards.cards())
    st.html(links({"Take the tour": "tour"}))
    st.expander("How this was measured").markdown(_METHOD + cards.method())
    parts.wait_for_next()


def _form() -> Parts:
    examples = {example.settings.title: example for example in shipped.tree_examples().values()}
    first = next(iter(examples.values()))
    typed = choice.text(
        f"Type a sentence, of up to {MAX_TOKENS} tokens, and press Enter",
        "text",
        first.settings.text,
        on_change=_forget_choices,
    )
    text = " ".join(typed.split())
    # A host may list other models. The examples are then still shown, as far as they are stored.
    offered = [*(_SUGGESTED_MODELS if is_owner() else ()), *listed_models()]
    stored = next((each for each in examples.values() if each.settings.text == text), None)
    if stored:
        offered.insert(0, stored.settings.model)
    if state.get("model") not in ("", *offered) and not is_owner():
        notice("That model is not offered here.")

    def use(example: TreeExample) -> None:
        _forget_choices()
        state.update(text=None if example is first else example.settings.text, model=None)

    row, models = st.container(width="content"), st.container(width="content")
    with models, st.popover("Model", type="tertiary"):
        model = choice.one_listed(
            "Model",
            offered,
            "model",
            DEFAULT_MODEL,
            on_change=_forget_choices,
            accept_new_options=is_owner(),
            help="Type any Hugging Face name or local folder." if is_owner() else None,
            flag="--model",
        )
    shown = stored if stored and stored.settings.model == model else None
    with row:
        choice.examples_row(examples, shown, use, "Or an example, chosen after seeing its result")
    return Parts(model, text, shown)


def _forget_choices() -> None:
    state.forget("phrase", "layer", *HEADS_CHOICES)


def _show_once_merged(parts: Parts) -> None:
    """What is plainly too long is refused before a model is loaded."""
    if len(parts.text) > MAX_CHARACTERS or len(parts.text.split()) > MAX_TOKENS:
        raise CapError(
            f"This page takes a sentence of up to {MAX_TOKENS} tokens and {MAX_CHARACTERS} "
            "characters. Shorten it, or use the command line."
        )
    check_text(parts.text, "sentence")
    if merges := parts.merges():
        with st.container():
            _show_sentence(parts, merges)


def _show_sentence(parts: Parts, merges: Merges) -> None:
    """The model is asked in this order: the chosen phrase, the tree's labels, and the heads."""
    drawing = st.container()
    with st.container(horizontal=True, vertical_alignment="center", key="overview-tools"):
        downloads = st.container(horizontal=True, width="content")
        status = st.container(horizontal=True)
    phrase = _chosen_phrase(parts, merges)
    with status:
        meanings = ask_for_meanings(parts, merges, phrase) if phrase else []
        by_end = {end: parts.token_meaning(end) for end in phrase_ends(merges, phrase)}
    read = {end: meaning for end, meaning in by_end.items() if meaning}
    parse = parts.parse()
    picture = Picture(merges, parse or (), read, phrase)

    def keep_layer(layer: int) -> None:
        state.update(layer=layer if layer < merges.n_layers else None)

    with drawing:
        diagram(picture, _chosen_layer(merges), _keep_phrase, keep_layer)
    with downloads:
        _downloads(picture)
    with st.container(gap="xsmall"):
        st.html(tag("small", _KEY))
        _warn_of_model(picture)
        if not parts.example:
            _await_parser(parts.text, is_drawn=parse is not None)
    if phrase:
        with st.container(key="overview-phrase"):
            show_phrase(parts, picture, phrase, meanings)
    else:
        st.empty()


def _warn_of_model(picture: Picture) -> None:
    """A note that several tokens all have is about the model, such as that it cannot be read."""
    notes = [set(meaning.notes) for meaning in picture.meanings.values()]
    shared = set.intersection(*notes) if len(notes) > 1 else set()
    for note in [*picture.merges.notes, *sorted(shared)]:
        notice(note, "warning")


def _await_parser(text: str, is_drawn: bool) -> None:
    if is_drawn:
        warn_of_language([text], "The model’s tree does not depend on the parser.")
        st.empty()  # or the parser's progress would stay until every part has arrived
    elif loaders.PARSER.result:  # it arrived while the page was being drawn
        st.rerun()
    else:
        watch_parser(loaders.PARSER)


def _chosen_phrase(parts: Parts, merges: Merges) -> Span | None:
    """The address has its characters, as in ``phrase=11-28``."""
    if linked := re.fullmatch(r"(\d{1,4})-(\d{1,4})", state.get("phrase")):
        return whole_tokens(merges, (int(linked[1]), int(linked[2])))
    return parts.example.settings.characters if parts.example else None


def _keep_phrase(phrase: Span | None) -> None:
    state.update(phrase=phrase and f"{phrase[0]}-{phrase[1]}", hidden=None)


def _chosen_layer(merges: Merges) -> int | None:
    return {str(layer): layer for layer in range(merges.n_layers)}.get(state.get("layer"))


def _downloads(picture: Picture) -> None:
    merges = picture.merges
    about = f"{merges.model}. Sentence: {merges.text}"
    st.html(save_button(f"{model_name(merges.model)}. {_LEAD} {_KEY}"), width="content")
    csv_button(lambda: _table(picture), "tree", about=about)
    command_button([command("merges", merges.text, model=merges.model)])


def _table(picture: Picture) -> pd.DataFrame:
    """A row for each token at each layer. Only the tokens that end a phrase were read."""
    n_layers = picture.merges.n_layers
    rows = diagram_data(picture)["rows"]
    return pd.DataFrame(
        {
            "position": position,
            "token": row["text"],
            "merge_layer": row["until"] if "into" in row else None,
            "layer": layer,
            "was_read": "readings" in row,
            "reading": row["readings"][layer] if "readings" in row else None,
        }
        for position, row in enumerate(rows)
        for layer in range(n_layers)
    ).astype({"merge_layer": "Int64"})
