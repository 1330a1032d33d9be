"""Your sentence: score every phrase of a typed sentence or tree."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.notices import listening, tell
from cap_core.composition.probes import Errors
from cap_core.recipes.examples import SentenceExample
from cap_core.text.language_warnings import warn_of_unknown
from cap_core.text.tree import Sentence
from cap_core.text.typed_trees import is_bracketed, read_typed, warn_of_typed

from ...data.probes import ProbeResult, Scores, available_results, sentence_examples
from ...data.scored_sentence import ScoredPhrase, ScoredSentence, with_scores
from ...runtime import loaders
from ...runtime.access import is_owner, listed_models
from ...widgets import choice, phone, state
from ...widgets.choice import examples_row, one_of
from ...widgets.commands import making
from ...widgets.markup import notice, table, tag, warn_of
from ...widgets.phrase_list import children
from ...widgets.rule_words import in_words
from ...widgets.source_choice import choose_scores
from ...widgets.waiting import in_turn, watch, watch_parser
from .scored_tree import scored_trees

if TYPE_CHECKING:
    from cap_core.models.encoder import Encoder

_COLOURS = {"score": "Score", "percentile": "Percentile"}
_METHOD = """
The sentence is parsed and made binary. Each phrase and its two children are embedded alone, in
lower case, and the probe of the first fold predicts the phrase’s vector from the children’s. The
**score** is the cosine between the two. A phrase of over two parts is split into its first
part and its *rest*. Hover over a bar for its grammar rule.

The **percentile** is the share of the result’s comparable phrases that score lower. Those have the
same rule and length; where fewer than 20 do, the same label and length, or else the same length. A
result of under 20 phrases gives none. Colouring by *score* ranks a phrase among all of them.

The parser makes mistakes. To overrule it, type a Penn-style tree, with a tag on every word.
"""


def show() -> None:
    st.title("Your sentence")
    st.write("Which phrases does the model build from their parts?")
    results = {key: result for key, result in available_results().items() if _may_run(result)}
    text = _form(sentence_examples())
    with phone.below_on_phone(horizontal=True, vertical_alignment="bottom", gap="medium"):
        scores = choose_scores(results)
        by_score = one_of("Colour by", _COLOURS, "colour", size="large") == "score"
    body, status = st.container(), st.container()
    phone.controls_here()
    model = scores.result.manifest.model
    job = loaders.encoder(model.name, model.revision)
    with body:
        try:
            warn_of([scores.result.entry])
            if scores.is_flat():
                notice(
                    "Every phrase has the same vector at this layer, so every score is 1 and none "
                    "is more compositional. Choose a later layer, or the token average."
                )
            elif found := _score(text, scores.result, job.result):
                _show(list(with_scores(*found, scores, by_score)), scores, by_score)
        except CapError as error:
            notice(str(error), "error")
    with st.expander("Method"):
        st.markdown(_METHOD)
    # Loading starts last, so that a stored example is on screen before it takes the processor.
    with status:
        watch(job, "model")
        if not is_bracketed(text):
            watch_parser(loaders.PARSER)


def _may_run(result: ProbeResult) -> bool:
    return result.entry.shipped or is_owner() or result.manifest.model.name in listed_models()


def _form(examples: Sequence[SentenceExample]) -> str:
    label = "A sentence, or a bracketed tree"
    text = choice.text(label, "text", examples[0].settings.text)
    texts = {example.settings.title: example.settings.text for example in examples}
    examples_row(texts, text, lambda chosen: state.update(text=chosen))
    return text


def _score(
    text: str, result: ProbeResult, encoder: "Encoder | None"
) -> tuple[tuple[Sentence, ...], Errors] | None:
    """Score the typed sentences.

    From a stored example, else the model. None while it loads, or if it cannot read the text.
    """
    name = result.entry.folder.path.name
    for example in sentence_examples() if result.entry.shipped else ():
        if example.settings.text == text and name in example.errors:
            return example.sentences, example.errors[name]
    sentences = read_typed(text, loaders.PARSER.result)
    if sentences is None or encoder is None:
        return None
    with listening(tell) as doubts:
        warn_of_typed(text, sentences, english_probes=result.manifest.settings.treebank is None)
        words = " ".join(sentence.text for sentence in sentences).lower()
        warn_of_unknown([words], encoder.unknown_in, encoder.info.name)
    if doubts:
        return None

    def work() -> Errors:
        from cap_core.composition.phrase_scores import score_sentences

        return score_sentences(encoder, result.manifest, fits, sentences)

    fits = result.fits()
    key = result.entry.folder.path, result.manifest.created, text
    errors = in_turn(key, work, "Embedding every phrase…")
    return None if errors is None else (sentences, errors)


def _show(sentences: Sequence[ScoredSentence], scores: Scores, by_score: bool) -> None:
    made_by = ["# Fits the probes that score this sentence", *making(scores.result.entry)]
    colour = "score" if by_score else "percentile"
    scored_trees(sentences, f"{scores}; coloured by {colour}", made_by)
    nodes = sorted((n for s in sentences for n in s.nodes), key=lambda node: node.percentile)
    head = ["Phrase, least compositional of its kind first", "Score", "Percentile", "Rule", "Among"]
    st.expander("As a table").html(table(head, map(_cells, nodes), "items"))


def _cells(node: ScoredPhrase) -> list[str]:
    return [
        children(node.phrase.left, node.phrase.right),
        node.score,
        node.place or "too few to rank",
        tag("span", in_words(node.phrase.rule), title=node.phrase.rule, cls="prose"),
        tag("small", f"{node.n_peers:,} {node.peers}"),
    ]
