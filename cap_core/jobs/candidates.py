"""Candidates for a score that follows people more closely than the paper's, and the choice of one.

They come from a model's vectors or from a decoder's predictions. Only ``choose`` reads a rating.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
import torch

from cap_core.base.arrays import Floats
from cap_core.base.correlation import spearman
from cap_core.composition.embedding import embed_texts
from cap_core.composition.phrases import index_texts
from cap_core.composition.probes import Probe, distance
from cap_core.models.batching import batches, consecutive_batches
from cap_core.models.encoder import Encoder
from cap_core.models.language_model import LanguageModel
from cap_core.pooling import engines
from cap_core.pooling.runs import Grouping
from cap_core.pooling.scoring import score_all
from cap_core.results.evaluations import Outcome, Tried
from cap_core.spec.probe import View
from cap_core.text.tokens import tile

Candidate = tuple[str, str, Floats]
"""A family, a name, and a score for each phrase."""

_LEAD = "they said: "  # keeps the phrase off position 0, and gives each word its leading space
_COMPONENTS = 256
_PLAIN = "They wrote about"
_CUES = ("As the idiom goes,", "In slang, the expression")
_BEFORE, _AFTER = "The phrase", " means"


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


def pooling_scores(model: LanguageModel, phrases: Sequence[str]) -> Iterator[Candidate]:
    """CAP's damage: how far the prediction moves when the phrase becomes one vector."""
    layers = sorted({model.info.n_layers * quarter // 4 for quarter in (1, 2, 3)})
    prompts = [model.tokenizer.encode(f"{_BEFORE} {phrase}{_AFTER}").ids for phrase in phrases]
    start = len(model.tokenizer.encode(_BEFORE))
    after = len(model.tokenizer.encode(_BEFORE + _AFTER)) - start
    groupings = [Grouping(ids, tile([(start, len(ids) - after)], len(ids))) for ids in prompts]
    found = dict(score_all(model, groupings, layers, ["mean"]))
    divergences = ([run.kl for run in found[g][1:]] or [0] * len(layers) for g in groupings)
    damage = np.array(list(divergences), np.float32)
    for layer, values in zip(layers, damage.T, strict=True):
        yield "pooling damage", f"{model.info.name}, mean at layer {layer}", values


def likelihood_scores(
    model: LanguageModel, left: Sequence[str], right: Sequence[str]
) -> Iterator[Candidate]:
    """How strongly the children attract each other, and how much an idiom cue raises the phrase.

    These measure whether the model knows a phrase as a fixed expression, not how it composes it.
    """
    phrases = [f"{a} {b}" for a, b in zip(left, right, strict=True)]
    whole, first, second = (
        _log_probability(model, _PLAIN, texts) for texts in (phrases, left, right)
    )
    yield "likelihood", f"{model.info.name}, mutual information", whole - first - second
    for cue in _CUES:
        lift = _log_probability(model, cue, phrases) - whole
        yield "likelihood", f"{model.info.name}, lift after “{cue}”", lift


@torch.inference_mode()
def _log_probability(model: LanguageModel, lead: str, texts: Sequence[str]) -> Floats:
    start = len(model.tokenizer.encode(lead))
    rows = [model.tokenizer.encode(f"{lead} {text}").ids for text in texts]
    totals = np.empty(len(rows), np.float32)
    for batch in consecutive_batches([len(row) for row in rows], 512):
        paths, (*_, stream) = engines.streams(model, [rows[index][:-1] for index in batch])
        scores = model.logits(stream).log_softmax(-1)
        for index, path in zip(batch, paths, strict=True):
            totals[index] = scores[list(path[start - 1 :]), list(rows[index][start:])].sum().item()
    return totals


def held_out_items(idioms: pd.Series, seed: int) -> pd.Series:
    """An idiom and its matches fall on the same side."""
    groups = np.random.default_rng(seed).permutation(sorted(set(idioms)))
    return idioms.isin(groups[len(groups) // 2 :])


def choose(candidates: pd.DataFrame, human: pd.Series, held_out: pd.Series) -> Outcome:
    """``candidates`` has a column for each family and name.

    Tried are each one alone, then every combination of the families' best.
    """
    choosing = human[~held_out[human.index]]
    rho = candidates.apply(lambda values: spearman(values, choosing).rho)
    tried = [
        Tried(family=family, name=name, rho=None if np.isnan(value) else value)
        for (family, name), value in rho.items()
    ]
    best = list(rho.dropna().abs().groupby(level=0, sort=False).idxmax())
    ranks = (candidates[best] * np.sign(rho[best])).rank(pct=True)
    fits = {}
    for size in range(1, len(best) + 1):
        for members in combinations(best, size):
            fits[members] = spearman(ranks[list(members)].mean(axis=1), choosing)
            if size > 1:
                name = " + ".join(family for family, _ in members)
                tried.append(Tried(family="combination", name=name, rho=fits[members].rho))
    winner = max(fits, key=lambda members: fits[members].rho)
    scores = ranks[list(winner)].mean(axis=1)
    return Outcome(
        tried=tuple(tried),
        members=tuple(f"{family}: {name}" for family, name in winner),
        choosing=fits[winner],
        held_out=spearman(scores, human[held_out[human.index]]),
        is_held_out=tuple(held_out),
        scores=tuple(scores),
    )
