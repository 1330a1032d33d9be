"""The protocols, sites and layers on offer. Kept apart from the maths, which needs torch."""

from collections.abc import Iterable
from dataclasses import dataclass

from cap_core.base.errors import CapError, check_choice

PAPER_PROTOCOLS = ("max", "mean", "sum")
PROTOCOLS = (*PAPER_PROTOCOLS, "last", "first")
AVERAGE = "average"
"""In reports, the mean over those of the paper's protocols that a sweep ran."""

RESIDUAL = "residual"
SITE_NAMES = {
    RESIDUAL: "residual stream",
    "attention-pattern": "attention pattern",
    "attention-output": "attention output",
    "mlp-hidden": "feed-forward hidden layer",
    "mlp-output": "feed-forward output",
}
SITES = tuple(SITE_NAMES)
POSITIONS = ("renumbered", "original")


@dataclass(frozen=True)
class Variant:
    """What is pooled, and what becomes of the pooled vectors. See docs/method/pooling.md."""

    site: str = RESIDUAL
    norm_preserving: bool = False
    broadcast: bool = False
    positions: str = "renumbered"

    def __post_init__(self) -> None:
        check_choice("site", self.site, SITES)
        check_choice("positions", self.positions, POSITIONS)


PLAIN = Variant()


def protocols_for(name: str) -> tuple[str, ...]:
    """Those that a report's protocol stands for."""
    return PAPER_PROTOCOLS if name == AVERAGE else (name,)


def check_layers(layers: Iterable[int], n_layers: int) -> None:
    for layer in layers:
        if not 0 <= layer < n_layers:
            raise CapError(f"Layer {layer} is out of range. Choose from 0 to {n_layers - 1}.")


def layer_at(position: float, n_layers: int) -> int:
    """The layer at a relative depth from 0 to 1."""
    return round(position * (n_layers - 1))
