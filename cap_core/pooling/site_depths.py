"""How deep each site lies in its block, so that curves of different sites can be compared."""

from cap_core.engine.variants import RESIDUAL, SITES


def site_offset(site: str, parallel: bool = False) -> float:
    """How much of its block has already run on the separate tokens when a site is pooled.

    A layer plus this offset is an axis that all sites can share. In a ``parallel`` block, as in
    Pythia, the feed-forward network runs beside attention, so it too sees the separate tokens.
    """
    if site == RESIDUAL:
        return 0.0
    return 0.5 if site.startswith("attention") and not parallel else 1.0


def site_note(site: str, parallel: bool = False) -> str:
    """Why a site looks gentler than the residual stream at the same layer. Empty for the stream."""
    offset = site_offset(site, parallel)
    if offset == 0:
        return ""
    if offset < 1:
        return (
            f"The {SITES[site]} is pooled after its block’s attention has read the separate "
            "tokens, so it lies halfway between the residual stream of that layer and of the next."
        )
    said = (
        f"The {SITES[site]} is pooled after its whole block has read the separate tokens, so "
        "compare it with the residual stream one layer later."
    )
    if site == "attention-pattern":
        return said
    return f"{said} With the plain mean, the two are the same run."
