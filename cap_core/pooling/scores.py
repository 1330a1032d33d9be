"""What distributions over the next token say about targets."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Scores:
    """For one target, with an entry for each setting."""

    prediction: list[int]
    target_probability: list[float]
    target_rank: list[int]
    """1 for the most likely token."""
    kl: list[float]
    """KL(clean ‖ this), in nats."""


@torch.inference_mode()
def score(
    logits: Tensor, clean_logits: Tensor | None, targets: Sequence[tuple[int, int]]
) -> list[Scores]:
    """Score ``[row, setting, vocabulary]`` logits for each ``(row, token id)`` in ``targets``.

    ``clean_logits`` is ``[row, vocabulary]``, or None if these are the clean ones.
    """
    rows, ids = torch.tensor(targets, device=logits.device).T
    best, top = logits.max(-1)
    own = logits[rows, :, ids]
    ranks = torch.stack(
        [(logits[row] > own[i, :, None]).sum(-1) for i, (row, _) in enumerate(targets)]
    )
    log_p = logits.log_softmax(-1)
    probabilities = log_p[rows, :, ids].exp()
    kl = torch.zeros_like(best)
    if clean_logits is not None:
        log_clean = clean_logits.log_softmax(-1)[:, None]
        # Rounding can leave a divergence a hair below zero.
        kl = log_p.sub_(log_clean).mul_(log_clean.exp()).sum(-1).neg().clamp(min=0).abs()
    columns = top[rows], probabilities, ranks + 1, kl[rows]
    return [Scores(*found) for found in zip(*(column.tolist() for column in columns), strict=True)]
