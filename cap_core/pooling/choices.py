"""The protocols and layers on offer. Kept apart from the maths, which needs torch."""

from collections.abc import Iterable

from cap_core.errors import CapError

PAPER_PROTOCOLS = ("max", "mean", "sum")
PROTOCOLS = (*PAPER_PROTOCOLS, "last", "first")
AVERAGE = "average"
"""In reports, the mean over those of the paper's protocols that a sweep ran."""


def check_layers(layers: Iterable[int], n_layers: int) -> None:
    for layer in layers:
        if not 0 <= layer < n_layers:
            raise CapError(f"Layer {layer} is out of range. Choose from 0 to {n_layers - 1}.")


def layer_at(position: float, n_layers: int) -> int:
    """The layer at a relative depth from 0 to 1."""
    return round(position * (n_layers - 1))
