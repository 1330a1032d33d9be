"""An encoder's vectors for a phrase, its words and its context, centred on a stored mean."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import TYPE_CHECKING

import numpy as np

from cap_core.base.arrays import Floats
from cap_core.literalness.uses import Use, weight_of, words_of
from cap_core.text.tokens import Span

if TYPE_CHECKING:
    from cap_core.models.encoder import Encoder

States = tuple[Floats, list[Span]]
"""A text's ``[layer, token, width]``, and its tokens' characters."""
_SHORT_TEXTS, _CONTEXTS, _DRAWN = 500, 320, 4000


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
    return scaled


def cosine(first: Floats, second: Floats) -> Floats:
    """Of vectors that have length 1."""
    products: Floats = (first * second).sum(-1)
    return products


def among(words: Floats) -> Floats:
    """The mean cosine of every pair."""
    mean: Floats = np.mean([cosine(*pair) for pair in combinations(words, 2)], 0)
    return mean


def in_place(states: States, places: Sequence[Span], centre: Floats) -> Floats | None:
    """``[place, layer, width]``: what stands there in a text. None if it was not read."""
    vectors, offsets = states
    owned = np.array([[a < end and b > start for a, b in offsets] for start, end in places])
    if not len(owned) or not owned.any(1).all():
        return None
    return unit(unit(np.stack([vectors[:, own].mean(1) for own in owned])) - centre)


@dataclass(frozen=True)
class Reading:
    """One use of a phrase. Each vector is ``[layer, width]``, of length 1."""

    phrase: Floats
    words: Floats
    """With the word as the first axis. Each word is read alone, and so is the phrase."""
    weights: Floats
    """Of the words. They sum to 1."""
    context: Floats


class Reader:
    def __init__(self, encoder: "Encoder", depths: Sequence[float]) -> None:
        self.encoder = encoder
        self.layers = [round(depth * encoder.info.n_layers) for depth in depths]

    def centres(self, reference: Sequence[Use]) -> Floats:
        """``[2, layer, width]``: the mean of short texts, and of contexts.

        All texts' vectors point much the same way, and what sets them apart shows once that is
        taken out. The short texts are runs of one to three words of the contexts.
        """
        generator, short = random.Random(0), list[str]()
        contexts = [use.context for use in generator.sample(reference, _CONTEXTS)]
        while len(short) < _SHORT_TEXTS:
            words = words_of(generator.choice(contexts))
            at = generator.randrange(len(words) or 1)
            short.append(" ".join(words[at : at + generator.choice((1, 1, 2, 3))]))
        return np.stack([np.mean(self.wholes(texts), 0) for texts in (short, contexts)])

    def shift(self, language: str) -> Floats:
        """How far a language's centres lie from those of English, judged by words drawn at random.

        Without this, any two texts of another language would be alike just for being in it.
        """
        import wordfreq

        def drawn(code: str) -> Floats:
            generator, chances = random.Random(0), wordfreq.get_frequency_dict(code, "small")
            words = iter(generator.choices(list(chances), list(chances.values()), k=_DRAWN))
            short = [" ".join(islice(words, n)) for n in (1, 1, 2, 3) * (_SHORT_TEXTS // 4)]
            long = [" ".join(islice(words, 16)) for _ in range(_CONTEXTS // 2)]
            return np.stack([self.wholes(texts).mean(0) for texts in (short, long)])

        if language == "en" or language not in wordfreq.available_languages("small"):
            return np.zeros(1, np.float32)
        return np.asarray(drawn(language) - drawn("en"))

    def read(self, uses: Sequence[Use], centres: Floats) -> list[Reading]:
        """Each distinct text is encoded once."""
        parts = {use.phrase: [use.phrase.lower(), *words_of(use.phrase)] for use in uses}
        short = list(dict.fromkeys(text for texts in parts.values() for text in texts))
        alone = dict(zip(short, unit(self.wholes(short) - centres[0]), strict=True))
        contexts = unit(self.wholes([use.context for use in uses]) - centres[1])
        readings = []
        for use, context in zip(uses, contexts, strict=True):
            phrase, *words = parts[use.phrase]
            weights = np.array([weight_of(word) for word in words], np.float32)
            vectors = np.stack([alone[word] for word in words])
            readings.append(Reading(alone[phrase], vectors, weights / weights.sum(), context))
        return readings

    def wholes(self, texts: Sequence[str]) -> Floats:
        """``[text, layer, width]``: the mean over each text's tokens, scaled to length 1."""
        found = self.encoder.token_states(texts, self.layers)
        return unit(np.stack([self._mean(states) for states in found]))

    def _mean(self, states: States) -> Floats:
        """A sentence encoder is trained on its last layer's mean, with the special tokens."""
        vectors, own = states[0], [end > start for start, end in states[1]]
        is_last = np.array(self.layers)[:, None] == self.encoder.info.n_layers
        words = vectors[:, own if any(own) else slice(None)]
        mean: Floats = np.where(is_last, vectors.mean(1), words.mean(1))
        return mean
