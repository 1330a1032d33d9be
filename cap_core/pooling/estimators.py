"""Estimators for section 5 of the CAP paper, in bits. docs/information.md gives their limits."""

import math

import torch
from torch import Tensor

_NATS_IN_A_BIT = math.log(2)
_MOST_CORRELATION = 1 - 1e-6


def entropy(log_p: Tensor) -> Tensor:
    """Of each distribution in ``[..., outcome]`` log-probabilities."""
    nats: Tensor = torch.special.entr(log_p.exp()).sum(-1)
    return nats / _NATS_IN_A_BIT


def information_gain(own: Tensor, others: Tensor, n_others: Tensor | int) -> Tensor:
    """How much likelier each target is given its own prompt than given any prompt.

    The mean over items is the InfoNCE lower bound on the mutual information of target and prompt
    (van den Oord, Li and Vinyals 2018). It cannot pass log₂(n_others + 1).

    Args:
        own: The log-probability of each item's target, given its own prompt.
        others: The log of that target's probabilities summed over other prompts.
        n_others: How many other prompts.
    """
    average = torch.logaddexp(own, others) - torch.as_tensor(n_others + 1.0).log()
    return (own - average) / _NATS_IN_A_BIT


def redundancy(first: Tensor, second: Tensor) -> Tensor:
    """The mutual information of two standardised ``[..., width]`` vectors, for each coordinate.

    It takes their coordinates as draws from a pair of Gaussians, for which it is −½ log₂(1 − ρ²).
    """
    first, second = (vector - vector.mean(-1, keepdim=True) for vector in (first, second))
    squared = torch.cosine_similarity(first, second, dim=-1).square().clamp(max=_MOST_CORRELATION)
    return -0.5 * torch.log1p(-squared) / _NATS_IN_A_BIT
