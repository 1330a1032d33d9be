"""The model's output layer, made exact in low precision and fast on a CPU."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

_PIECE = 4096
"""Tokens of the vocabulary. On a CPU, the product in such pieces is a quarter faster."""


class OutputHead(nn.Module):
    """Always float32: in 16 bits, logits near 100 lie on steps of 0.5, and the best tokens tie."""

    def __init__(self, layer: nn.Module, dtype: torch.dtype) -> None:
        super().__init__()
        self.layer: Any = layer if dtype == torch.float32 else copy.deepcopy(layer).float()

    @property
    def weight(self) -> Any:
        return self.layer.weight

    def forward(self, vectors: Tensor) -> Any:
        if type(self.layer) is not nn.Linear or not self.weight.is_cpu:
            return self.layer(vectors.float())
        rows = vectors.flatten(0, -2).float() if vectors.ndim > 1 else vectors[None].float()
        logits = rows.new_empty(len(rows), len(self.weight))
        for piece, out in zip(self.weight.split(_PIECE), logits.split(_PIECE, 1), strict=True):
            torch.mm(rows, piece.T, out=out)
        if self.layer.bias is not None:
            logits += self.layer.bias
        return logits.view(*vectors.shape[:-1], -1)
