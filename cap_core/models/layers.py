"""How a model's layers are numbered. Nothing here imports torch."""

from collections.abc import Iterable
from typing import NamedTuple

from cap_core.base.errors import CapError


def check_layers(layers: Iterable[int], n_layers: int) -> None:
    for layer in layers:
        if not 0 <= layer < n_layers:
            raise CapError(f"Layer {layer} is out of range. Choose from 0 to {n_layers - 1}.")


def layer_at(position: float, n_layers: int) -> int:
    """The layer at a relative depth from 0 to 1."""
    return round(position * (n_layers - 1))


class View(NamedTuple):
    representation: str
    layer: int
    """0 is the embeddings, and n what leaves block n. The last is after any final norm."""
