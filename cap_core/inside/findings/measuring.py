"""Run a model on a sample's items, and give the rows to store."""

from collections.abc import Iterator, Sequence
from itertools import product
from statistics import fmean

from cap_core.base.records import Row
from cap_core.engine.edits import Pool
from cap_core.engine.reads import Ids, NextTokens
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.inside.findings.entries import Term, WordNetEntry
from cap_core.inside.findings.manifest import (
    HIDING_DEPTH,
    POOLING_DEPTHS,
    PROTOCOLS,
    READING_DEPTHS,
    layers_at,
)
from cap_core.inside.findings.word_pairs import Draw
from cap_core.inside.heads import find_heads, scan_heads
from cap_core.inside.meaning import CandidateQuery, score_candidates
from cap_core.inside.merges import N_PREDICTIONS, continued, merge_layers
from cap_core.inside.options import DEFAULT_FRAME, FRAMES, HeadsOptions
from cap_core.models.language_model import LanguageModel
from cap_core.text.tokens import Span

_CARRIER = "They talked about the "
_LEAST_JOINING = 1.0
"""In nats. Where cutting all heads costs less, there is too little joining to divide among them."""


def measure_merges(model: LanguageModel, draws: Sequence[Draw]) -> Iterator[Row]:
    placed = (_in_tokens(model, draw) for draw in draws)
    first_tokens = [(ids, start) for ids, (start, _) in placed]
    for draw, layer in zip(draws, merge_layers(model, first_tokens), strict=True):
        yield _about(draw) | {"merge_layer": layer}


def measure_costs(model: LanguageModel, draws: Sequence[Draw]) -> Iterator[Row]:
    layers = layers_at(POOLING_DEPTHS, model.info.n_layers)
    rows, runs = [], []
    for draw in draws:
        ids, (start, end) = _in_tokens(model, draw)
        predictions = NextTokens(tuple(range(end - 1, end - 1 + N_PREDICTIONS)))
        for protocol, layer in product(PROTOCOLS, layers):
            rows.append(_about(draw) | {"protocol": protocol, "layer": layer})
            runs.append(Run(ids, (Pool(layer, ((start, end),), protocol),), (predictions,)))
    for row, [scores] in zip(rows, Engine(model).run(runs), strict=True):
        yield row | {"kl": fmean(score.kl for score in scores)}


def measure_readings(
    model: LanguageModel, framed: Sequence[tuple[WordNetEntry, str]]
) -> Iterator[Row]:
    """Each entry comes with the name of the frame in which it is read."""
    layers = layers_at(READING_DEPTHS, model.info.n_layers)
    for entry, frame in framed:
        definitions = (entry.own_definition, entry.last_word_definition)
        first_words = {"entry": entry.first, "swapped": entry.swapped_first}
        prompts = [f"{_CARRIER}{first} {entry.last}" for first in first_words.values()]
        queries = [
            CandidateQuery(text, (len(_CARRIER), len(text)), definitions) for text in prompts
        ]
        scored = score_candidates(model, queries, PROTOCOLS, (FRAMES[frame],), layers)
        for (condition, first), [by_protocol] in zip(first_words.items(), scored, strict=True):
            for protocol, by_layer in zip(PROTOCOLS, by_protocol, strict=True):
                for layer, (own, of_last_word) in zip(layers, by_layer, strict=True):
                    yield {
                        "item": entry.synset,
                        "condition": condition,
                        "first": first,
                        "last": entry.last,
                        "frame": frame,
                        "defined_by_first": entry.defined_by_first,
                        "protocol": protocol,
                        "layer": layer,
                        "own_log_probability": float(own),
                        "last_word_log_probability": float(of_last_word),
                    }


def is_joined(model: LanguageModel, term: Term) -> bool:
    """Whether the model's answer depends on heads carrying the term into its last token."""
    first_step = next(scan_heads(model, *_heads_question(model, term)))
    return first_step.all_cut_change <= -_LEAST_JOINING


def measure_heads(model: LanguageModel, terms: Sequence[Term]) -> Iterator[Row]:
    for term in terms:
        found = find_heads(model, *_heads_question(model, term))
        about = {"item": term.synset, "condition": term.kind}
        for head in found.heads:
            yield about | {"all_cut_change": found.all_cut_change} | head.model_dump()


def _heads_question(model: LanguageModel, term: Term) -> tuple[str, Span, HeadsOptions]:
    before, after = DEFAULT_FRAME.split("{}")
    start = len(before) + 1
    layer = max(round(HIDING_DEPTH * model.info.n_layers), 1)
    options = HeadsOptions(answer=f" {term.category}", layer=layer)
    return f"{before} {term.text}{after}", (start, start + len(term.text)), options


def _in_tokens(model: LanguageModel, draw: Draw) -> tuple[Ids, Span]:
    """The text's ids after a start token, and the two words' range in them."""
    tokens = model.tokenizer.framed("on").encode(draw.words.text)
    start, end = tokens.covering(draw.words.characters)
    # Two of the treebank's words, such as "%" and ",", can be one token, which leaves too few.
    is_short = len(tokens) < end + N_PREDICTIONS
    return continued(model, tokens.ids) if is_short else tokens.ids, (start, end)


def _about(draw: Draw) -> Row:
    words = draw.words
    return {
        "item": f"{words.sentence}:{words.place}",
        "condition": draw.condition,
        "first": words.first,
        "last": words.last,
        "matched": draw.matched,
        "pair": draw.pair,
    }
