"""Your sentence: score every phrase of a typed sentence or tree."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from cap_core.composition.analyses import length_band, standing
from cap_core.composition.phrases import Phrase, phrases_of
from cap_core.errors import CapError
from cap_core.results.sentence_example import Errors, SentenceExample
from cap_core.text.tree import Sentence
from cap_core.text.typed_trees import is_bracketed, read_typed

from .. import labels, loaders, stored
from ..access import is_owner, listed_models
from ..glosses import gloss
from ..parts.chart import csv_button
from ..parts.loading import watch_parser
from ..parts.markup import notice, table, tag
from ..parts.phrase_list import children
from ..parts.probe_form import available_results, choose_scores
from ..parts.scored_tree import Node, key, scored_tree
from ..parts.waiting import watch
from ..stored_probes import Probed, Scores, sentence_examples

if TYPE_CHECKING:
    from cap_core.models.encoder import Encoder

_METHOD = """
The sentence is parsed and made binary. Each phrase and its two children are embedded alone, in
lower case, and the probe of the first fold predicts the phrase’s vector from the children’s. The
**score** is the cosine between the two. `NP…` is the rest of a noun phrase with over two children.

The **percentile** is the share of comparable treebank phrases that score lower. Those have the same
rule and length; where fewer than 20 do, the same label and length, or else the same length.
Colouring by *score* ranks a phrase among all the treebank’s, whatever their kind.

The parser makes mistakes. To overrule it, type a Penn-style tree, with a tag on every word.
"""


def show() -> None:
    st.title("Your sentence")
    st.write("Which of its phrases does the model build from their parts, and which not?")
    results = [probed for probed in available_results() if _may_run(probed)]
    text = _form(sentence_examples())
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        scores = choose_scores(results)
        by_score = st.segmented_control(
            "Colour by",
            ["Score", "Percentile"],
            default="Score",
            required=True,
            key="colour",
            bind="query-params",
            size="large",
        )
    body, status = st.container(), st.container()
    job = loaders.ENCODERS.job(scores.probed.manifest.model.name)
    with body:
        try:
            if found := _score(text, scores.probed, job.result):
                _show(*found, scores, by_score == "Score")
        except CapError as error:
            notice(str(error), "error")
    with st.expander("Method"):
        st.markdown(_METHOD)
    # Loading starts last, so that a stored example is on screen before it takes the processor.
    with status:
        watch(job, "model")
        if not is_bracketed(text):
            watch_parser()


def _may_run(probed: Probed) -> bool:
    return probed.entry.shipped or is_owner() or probed.manifest.model.name in listed_models()


def _form(examples: Sequence[SentenceExample]) -> str:
    texts = {example.settings.title: example.settings.text for example in examples}

    def pick() -> None:
        if title := st.session_state["example"]:
            st.session_state["text"] = texts[title]

    label = "A sentence, or a bracketed tree"
    text = st.text_input(label, examples[0].settings.text, key="text", bind="query-params")
    st.session_state["example"] = next((t for t in texts if texts[t] == text), None)
    st.pills("Examples", list(texts), key="example", on_change=pick, label_visibility="collapsed")
    return text


def _score(
    text: str, probed: Probed, encoder: "Encoder | None"
) -> tuple[tuple[Sentence, ...], Errors] | None:
    """From a stored example if one fits, else from the model. None while that is loading."""
    name = probed.entry.folder.path.name
    for example in sentence_examples() if probed.entry.shipped else ():
        if example.settings.text == text and name in example.errors:
            return example.sentences, example.errors[name]
    sentences = read_typed(text, loaders.PARSER.result)
    if sentences is None or encoder is None:
        return None
    return sentences, _errors(stored.version(probed.entry), text, sentences, probed, encoder)


@st.cache_resource(max_entries=256, show_spinner="Embedding every phrase…")
def _errors(
    version: str, text: str, _sentences: Sequence[Sentence], _probed: Probed, _encoder: "Encoder"
) -> Errors:
    from cap_core.composition.scoring import score_sentences

    return score_sentences(_encoder, _probed.manifest, _probed.fits(), _sentences)


def _show(sentences: Sequence[Sentence], errors: Errors, scores: Scores, by_score: bool) -> None:
    values = iter(errors[scores.view.representation][scores.view.layer][scores.probe])
    every: list[Node] = []
    with st.container(border=True):
        for sentence in sentences:
            nodes = [_node(p, next(values), scores, by_score) for p in phrases_of(sentence)]
            st.html(scored_tree(sentence, nodes))
            every += nodes
        legend = "Each bar is a phrase: its label, score and percentile among phrases like it."
        st.html(tag("div", tag("small", legend), key(), cls="spread"))
    every.sort(key=lambda node: node.percentile)
    head = ["Phrase, least compositional of its kind first", "Rule", "Score", "Percentile", "Among"]
    st.html(table(head, map(_cells, every), "items"))
    csv_button(lambda: pd.DataFrame(map(_record, every)), "sentence")


def _node(phrase: Phrase, error: float, scores: Scores, by_score: bool) -> Node:
    [length] = length_band(pd.Series([phrase.end - phrase.start]))
    scored = scores.table()
    found = standing(scored, error, rule=phrase.rule, parent=phrase.parent, length=length)
    sharing = {"rule": "of this rule", "parent": "of this label", "length": f"with {length} words"}
    peers = " ".join(sharing[column] for column in found.peers) or "of any kind"
    shade = (scored["error"] > error).mean() if by_score else found.percentile
    return Node(phrase, error, found.percentile, found.n_peers, peers, shade)


def _cells(node: Node) -> list[str]:
    return [
        children(node.phrase.left, node.phrase.right),
        tag("abbr", node.phrase.rule, title=gloss(node.phrase.rule)),
        labels.cosine(1 - node.error),
        labels.ordinal(node.percentile),
        tag("small", f"{node.n_peers:,} {node.peers}"),
    ]


def _record(node: Node) -> dict[str, object]:
    phrase = node.phrase
    return {
        "left": phrase.left,
        "right": phrase.right,
        "rule": phrase.rule,
        "cosine": 1 - node.error,
        "percentile": node.percentile,
        "n_peers": node.n_peers,
        "peers": node.peers,
    }
