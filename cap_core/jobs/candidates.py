"""Candidate scores from a model's vectors. None of them reads a rating."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cap_core.base.arrays import Floats
from cap_core.composition.embedding import embed_texts
from cap_core.composition.phrases import index_texts
from cap_core.composition.probes import Probe, distance
from cap_core.models.batching import batches
from cap_core.models.encoder import Encoder
from cap_core.spec.probe import View

Candidate = tuple[str, str, Floats]
"""A family, a name, and a score for each phrase."""

_LEAD = "they said: "  # keeps the phrase off position 0, and gives each word its leading space
_COMPONENTS = 256


def layer_scores(
    encoder: Encoder,
    probes: Mapping[View, Mapping[str, Probe]],
    left: Sequence[str],
    right: Sequence[str],
) -> Iterator[Candidate]:
    """The paper's score at every layer, and the sum of the children in whitened spaces."""
    texts, rows = index_texts(left, right)
    views = [view for view in probes if view.layer > 0]
    for view, vectors in embed_texts(encoder, texts, views).items():
        where = f"{encoder.info.name}, {view.representation}, layer {view.layer}"
        a, b, parent = vectors[rows.T]
        for name in ("add", "aff"):
            yield "layers", f"{where}, {name}", 1 - distance(probes[view][name](a, b), parent)
        for space, moved in _spaces(vectors):
            a, b, parent = moved[rows.T]
            yield "whitening", f"{where}, add, {space}", 1 - distance(a + b, parent)


def context_scores(
    encoder: Encoder, left: Sequence[str], right: Sequence[str]
) -> Iterator[Candidate]:
    """How little each child's own tokens change between standing alone and in the phrase."""
    alone = [(text, [(0, len(text))]) for text in (*left, *right)]
    joined = [
        (f"{a} {b}", [(0, len(a)), (len(a) + 1, len(a) + 1 + len(b))])
        for a, b in zip(left, right, strict=True)
    ]
    apart = _span_means(encoder, alone)[:, 0]
    inside = np.concatenate(_span_means(encoder, joined).swapaxes(0, 1))
    for layer in range(1, encoder.info.n_layers + 1):
        both = np.concatenate([apart[:, layer], inside[:, layer]])
        for space, moved in (("raw", both), next(_spaces(both))):
            kept = (1 - distance(*np.split(moved, 2))).reshape(2, -1)
            for name, combine in (("mean", np.mean), ("least", np.min)):
                where = f"{encoder.info.name}, layer {layer}, {name} of the children, {space}"
                yield "word in context", where, combine(kept, axis=0)


def _spaces(vectors: Floats) -> Iterator[tuple[str, Floats]]:
    """Both are fitted on the set's own vectors."""
    standard = (vectors - vectors.mean(0)) / (vectors.std(0) + 1e-9)
    yield "standardised", standard
    variances, axes = np.linalg.eigh(standard.T @ standard)
    top = slice(-min(_COMPONENTS, len(vectors) // 4), None)
    yield "whitened", standard @ axes[:, top] / np.sqrt(np.maximum(variances[top], 1e-6))


def _span_means(encoder: Encoder, items: Sequence[tuple[str, list[tuple[int, int]]]]) -> Floats:
    """``[item, span, layer, width]``: the mean over the tokens that end inside each span."""
    encoded = encoder.tokenize_with_ends([_LEAD + text for text, _ in items])
    means: dict[int, Floats] = {}
    for batch in batches([len(ids) for ids, _ in encoded], 1024):
        states = encoder.states([encoded[index][0] for index in batch])
        for index, own in zip(batch, states, strict=True):
            ends = np.array(encoded[index][1]) - len(_LEAD)
            chosen = [(start < ends) & (ends <= end) for start, end in items[index][1]]
            means[index] = np.stack([own[:, tokens].mean(1) for tokens in chosen])
    return np.stack([means[index] for index in range(len(items))])
