"""Check at which layers a model and a frame can read plain words at all.

Where they cannot, what the model writes for a span says nothing of that span. The words and the
rule for a layer were fixed before any model was tried.
"""

import re
from collections import Counter
from weakref import WeakKeyDictionary

from cap_core.inside.decoders import encode
from cap_core.inside.frames import SlotFrame, span_vectors
from cap_core.inside.spans import token_span
from cap_core.models.language_model import LanguageModel

PLAIN_WORDS = {
    "dog": ("animal", "mammal", "pet", "canine"),
    "apple": ("fruit", "food"),
    "hammer": ("tool", "nail"),
    "shirt": ("clothing", "clothes", "garment"),
    "doctor": ("physician", "medical", "medicine", "person"),
}
"""A word is read rightly if its reading holds the word itself, or one of these."""
N_NEEDED = 3
"""A layer is readable if this many of the words are read rightly there."""
LEAST_SHARE = 1 / 3
"""A model and a frame can be read if this share of the layers is readable.

It was raised from a quarter after GPT-2 just passed, by repeating each word at three layers.
"""

_CONTEXT = "They talked about the {}"
_N_TOKENS = 8
_checked: WeakKeyDictionary[LanguageModel, dict[str, frozenset[int]]] = WeakKeyDictionary()


def can_be_read(model: LanguageModel, frame: str) -> bool:
    return len(readable_layers(model, frame)) >= LEAST_SHARE * model.n_layers


def readable_layers(model: LanguageModel, frame: str) -> frozenset[int]:
    """Found once for each loaded model and frame, unless the model has hooks, which may change."""
    known = {} if model.hooked else _checked.setdefault(model, {})
    if frame not in known:
        known[frame] = _check(model, SlotFrame(model, frame))
    return known[frame]


def _check(model: LanguageModel, frame: SlotFrame) -> frozenset[int]:
    """The last words are tried only at the layers that the first words leave undecided."""
    words, layers = list(PLAIN_WORDS), range(model.n_layers)
    right = _count_right(model, frame, words[:N_NEEDED], list(layers))
    rest = words[N_NEEDED:]
    if undecided := [m for m in layers if right[m] < N_NEEDED <= right[m] + len(rest)]:
        right += _count_right(model, frame, rest, undecided)
    return frozenset(layer for layer in layers if right[layer] >= N_NEEDED)


def _count_right(
    model: LanguageModel, frame: SlotFrame, words: list[str], layers: list[int]
) -> Counter[int]:
    spans = []
    for word in words:
        tokens = encode(model, _CONTEXT.format(word), "prompt")
        spans.append((tokens.ids, token_span(tokens, word).positions))
    by_word = span_vectors(model, spans, ["last"], layers)
    written = frame.write([vector for [vectors] in by_word for vector in vectors], _N_TOKENS)
    tests = [(word, layer) for word in words for layer in layers]
    return Counter(
        layer
        for (word, layer), reading in zip(tests, written, strict=True)
        if not reading.is_echo and _is_right(word, reading.text)
    )


def _is_right(word: str, reading: str) -> bool:
    signs = "|".join([word, *PLAIN_WORDS[word]])
    return bool(re.search(rf"\b({signs})s?\b", reading, re.IGNORECASE))
