"""Candidate scores from what a decoder predicts. None of them reads a rating."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from cap_core.composition.vectors import Floats
from cap_core.models.batching import batches
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.forward import clean_pass, pooled_logits
from cap_core.study.search.geometry import Candidate
from cap_core.text.tokens import spans_from_ends

_PLAIN = "They wrote about"
_CUES = ("As the idiom goes,", "In slang, the expression")
_BEFORE, _AFTER = "The phrase", " means"


def pooling_scores(model: LanguageModel, phrases: Sequence[str]) -> Iterator[Candidate]:
    """CAP's damage: how far the prediction moves when the phrase becomes one vector."""
    layers = sorted({model.info.n_layers * quarter // 4 for quarter in (1, 2, 3)})
    prompts = [model.tokenizer.encode(f"{_BEFORE} {phrase}{_AFTER}").ids for phrase in phrases]
    start = len(model.tokenizer.encode(_BEFORE))
    after = len(model.tokenizer.encode(_BEFORE + _AFTER)) - start
    damage = np.empty((len(phrases), len(layers)), np.float32)
    for batch in batches([len(ids) for ids in prompts], 512):
        size = len(prompts[batch[0]])
        spans = spans_from_ends([*range(1, start + 1), *range(size - after, size + 1)])
        clean = clean_pass(model, [prompts[index] for index in batch], layers)
        groupings = [(row, spans) for row in range(len(batch))]
        for row, logits in pooled_logits(model, clean, groupings, layers, ["mean"]):
            before, pooled = clean.logits[row].log_softmax(-1), logits[:, 0].log_softmax(-1)
            damage[batch[row]] = (before.exp() * (before - pooled)).sum(-1).cpu().numpy()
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
    for batch in batches([len(row) for row in rows], 512):
        ids = torch.tensor([rows[index] for index in batch], device=model.device)
        stream = model.embed(ids[:, :-1])
        for layer in range(model.info.n_layers):
            stream = model.block(layer, stream)
        scores = model.logits(stream[:, start - 1 :]).log_softmax(-1)
        totals[batch] = scores.gather(2, ids[:, start:, None]).sum((1, 2)).cpu().numpy()
    return totals
