"""The ways to pool a span, by name. Nothing here imports torch: the maths is in protocols.py."""

from cap_core.base.options import Options, option

PROTOCOL_NAMES = {
    "max": "max",
    "mean": "mean",
    "sum": "sum",
    "last": "last token",
    "first": "first token",
}
"""Each protocol's id and its name in words. Add a new one last: colours follow this order."""
PROTOCOLS = tuple(PROTOCOL_NAMES)
RESIDUAL = "residual"
SITES = {
    RESIDUAL: "residual stream",
    "attention-pattern": "attention pattern",
    "attention-output": "attention output",
    "mlp-hidden": "feed-forward hidden layer",
    "mlp-output": "feed-forward output",
}


class Variant(Options):
    """What is pooled, and what becomes of the pooled vectors. See docs/method/pooling.md.

    Declare a new variant here, with the paper's way as its default. The maths gets this record.
    """

    site: str = option(
        RESIDUAL,
        "What is pooled. The residual stream is pooled as it enters the block.",
        SITES,
        departs=SITES.get,
        label="What is pooled",
    )
    norm_preserving: bool = option(
        False,
        "Rescale a pooled vector to its span's mean norm.",
        departs="norm-preserving",
        label="Keep the span’s mean norm",
        key="norm",
    )
    broadcast: bool = option(
        False,
        "Write a pooled vector over its span, keeping the length.",
        label="Keep the length (broadcast)",
    )
    positions: str = option(
        "renumbered",
        "Rotary positions after pooling.",
        ("renumbered", "original"),
        departs="original positions",
        label="Keep the original rotary positions",
    )


PLAIN = Variant()
