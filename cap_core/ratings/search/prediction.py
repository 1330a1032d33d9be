"""Candidate scores from what a decoder predicts. None of them reads a rating."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch

from cap_core.base.arrays import Floats
from cap_core.models.batching import consecutive_batches
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Packing
from cap_core.pooling.batches import Grouping, pooled_logits
from cap_core.ratings.search.geometry import Candidate
from cap_core.text.tokens import tile

_PLAIN = "They wrote about"
_CUES = ("As the idiom goes,", "In slang, the expression")
_BEFORE, _AFTER = "The phrase", " means"


def pooling_scores(model: LanguageModel, phrases: Sequence[str]) -> Iterator[Candidate]:
    """CAP's damage: how far the prediction moves when the phrase becomes one vector."""
    layers = sorted({model.info.n_layers * quarter // 4 for quarter in (1, 2, 3)})
    prompts = [model.tokenizer.encode(f"{_BEFORE} {phrase}{_AFTER}").ids for phrase in phrases]
    start = len(model.tokenizer.encode(_BEFORE))
    after = len(model.tokenizer.encode(_BEFORE + _AFTER)) - start
    groupings = [Grouping(ids, tile([(start, len(ids) - after)], len(ids))) for ids in prompts]
    found: dict[Grouping, Floats] = {}
    for answers in pooled_logits(model, groupings, layers, ["mean"]):
        before, pooled = answers.clean[:, None].log_softmax(-1), answers.pooled.log_softmax(-1)
        divergences = (before.exp() * (before - pooled)).sum(-1).expand(-1, len(layers))
        found.update(zip(answers.groupings, divergences.cpu().numpy(), strict=True))
    damage = np.stack([found[grouping] for grouping in groupings])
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
        packing = Packing([rows[index][:-1] for index in batch])
        *_, stream = model.streams(packing)
        scores = model.logits(stream).log_softmax(-1)
        for index, row in zip(batch, packing.rows, strict=True):
            totals[index] = (
                scores[list(row.path[start - 1 :]), list(rows[index][start:])].sum().item()
            )
    return totals
