"""Every measure that the search for a phrase's score tries. Each gives a number for each use."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch

from cap_core.base.arrays import Floats
from cap_core.literalness.uses import Finder, Use, words_of
from cap_core.literalness.vectors import Reader, Reading, States, among, cosine, in_place, unit
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.runs import Answer, Grouping
from cap_core.pooling.scoring import score_all
from cap_core.text.tokens import Span, tile

DEPTHS = (0, 1 / 6, 1 / 2, 1)
_AT = ("layer 0", "an early layer", "the middle layer", "the last layer")
Row = dict[str, float]


_ALONE: dict[str, Callable[[Reading], Floats]] = {
    "context and phrase": lambda r: cosine(r.context, r.phrase),
    "context and words": lambda r: r.weights @ cosine(r.context, r.words),
    "context and its nearest word": lambda r: cosine(r.context, r.words).max(0),
    "context and its furthest word": lambda r: cosine(r.context, r.words).min(0),
    "phrase and words": lambda r: r.weights @ cosine(r.phrase, r.words),
    "phrase and its furthest word": lambda r: cosine(r.phrase, r.words).min(0),
    "words with each other": lambda r: among(r.words),
}


def by_encoder(reader: Reader, centres: Floats, uses: Sequence[Use], whole: bool) -> Iterator[Row]:
    """``whole`` also reads each sentence with its phrase in it."""
    sentences = [use.sentence for use in uses if whole]
    states = iter(reader.encoder.token_states(sentences, reader.layers))
    for use, reading in zip(uses, reader.read(uses, centres), strict=True):
        found = {name: measure(reading) for name, measure in _ALONE.items()}
        if whole:
            found |= _in_place(next(states), use.places, reading, centres[1])
        yield {
            f"{n}, at {at}": float(v) for n in found for at, v in zip(_AT, found[n], strict=True)
        }


def _in_place(
    states: States, places: Sequence[Span], reading: Reading, centre: Floats
) -> dict[str, Floats]:
    if (words := in_place(states, places, centre)) is None:
        return {}
    owned = [any(a < end and b > start for start, end in places) for a, b in states[1]]
    phrase = unit(unit(states[0][:, owned].mean(1)) - centre)
    return {
        "phrase in its sentence and alone": cosine(phrase, reading.phrase),
        "words in their sentence and alone": reading.weights @ cosine(words, reading.words),
        "phrase in its sentence and context": cosine(phrase, reading.context),
        "words in their sentence with each other": among(words),
    }


def by_counting(finder: Finder, uses: Sequence[Use]) -> Iterator[Row]:
    for use in uses:
        around = set(words_of(use.context))
        long = [word for word in words_of(use.phrase) if len(word) > 3] or words_of(use.phrase)
        echoed = np.mean([not around.isdisjoint(finder.forms[word]) for word in long])
        yield {"words that recur in the context": float(echoed)}


def by_likelihood(model: LanguageModel, uses: Sequence[Use]) -> Iterator[Row]:
    """How far the phrase's first word raises the chance of the rest, for each of the rest."""
    tokenizer, asked = model.tokenizer.framed("on"), {}
    for phrase in {use.phrase for use in uses}:
        first, _, rest = phrase.replace("-", " ").partition(" ")
        answer = Answer(model.tokenizer.encode(f" {rest}").ids)
        asked[phrase] = [
            Grouping(tokenizer.encode(f" {w}").ids, (), answer) for w in (first, "and")
        ]
    scores = dict(score_all(model, [g for pair in asked.values() for g in pair]))
    for use in uses:
        together, apart = (scores[g][0].log_probability for g in asked[use.phrase])
        n = len(words_of(use.phrase)) - 1
        yield {"chance of the rest": together / n, "pull of the first word": (together - apart) / n}


def by_pooling(model: LanguageModel, uses: Sequence[Use]) -> Iterator[Row]:
    """CAP: how much less likely the next five tokens become once the phrase is one vector."""
    tokenizer, asked, layers = model.tokenizer.framed("on"), [], (2, 6)
    for use in uses:
        tokens = tokenizer.encode(f" {use.sentence} .")
        places = use.places or [(0, 1)]
        start, end = tokens.covering((places[0][0] + 1, places[-1][1] + 1))
        ids = tokens.ids[:1] + tokens.ids[max(1, start - 12) : end]
        spans = tile([(len(ids) - (end - start), len(ids))], len(ids))
        asked.append(Grouping(ids, spans, Answer(tokens.ids[end : end + 5])))
    scores = dict(score_all(model, asked, layers, ["mean"]))
    for clean, *pooled in (scores[grouping] for grouping in asked):
        row = {}
        for layer, run in zip(layers, pooled, strict=False):
            row[f"pooling at layer {layer}, next token"] = run.kl
            row[f"pooling at layer {layer}, next five"] = (
                clean.log_probability - run.log_probability
            )
        yield row


@torch.inference_mode()
def by_slot(model: LanguageModel, uses: Sequence[Use]) -> Iterator[Row]:
    """With the phrase replaced by one blank, how much the sentence raises its words' chances."""

    def chances(prompt: str, words: list[str]) -> Floats:
        tokens = model.tokenizer.encode(prompt)
        final = model.native.run(model.tensor([tokens.ids])).final[0, tokens.mask]
        firsts = [ids[0] for ids in model.tokenizer.target_ids([prompt] * len(words), words)]
        return model.logits(final[None])[0].log_softmax(-1)[firsts].numpy()

    for use in uses:
        if not use.places:
            yield {}
            continue
        before, after = use.sentence[: use.places[0][0]], use.sentence[use.places[-1][1] :]
        words = words_of(use.phrase)
        there = chances(f"{before[-80:].rstrip()} [MASK]{after[:80]}", words)
        gain = there - chances("the [MASK]", words)
        yield {"slot, mean word": float(gain.mean()), "slot, best word": float(gain.max())}
