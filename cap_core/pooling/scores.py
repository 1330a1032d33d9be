"""What a distribution over the next token says about a target."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Scores:
    """One entry for each row of logits."""

    prediction: list[int]
    target_probability: list[float]
    target_rank: list[int]
    """1 for the most likely token."""
    kl: list[float]
    """KL(clean ‖ this), in nats."""


@torch.inference_mode()
def score(logits: Tensor, clean_logits: Tensor, target: int) -> Scores:
    """Score ``[row, vocabulary]`` logits against a target and the clean ``[vocabulary]`` ones."""
    log_p = logits.log_softmax(-1)
    log_clean = clean_logits.log_softmax(-1)
    # Rounding can leave a divergence a hair below zero.
    kl = ((log_clean - log_p) * log_clean.exp()).sum(-1).clamp(min=0)
    return Scores(
        prediction=logits.argmax(-1).tolist(),
        target_probability=log_p[:, target].exp().tolist(),
        target_rank=((logits > logits[:, target, None]).sum(-1) + 1).tolist(),
        kl=kl.tolist(),
    )
