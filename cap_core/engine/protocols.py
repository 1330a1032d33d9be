"""Pool the vectors of each span into one (equations 2 to 4 of the CAP paper)."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from cap_core.base.errors import CapError
from cap_core.engine.edits import Protocol
from cap_core.engine.variants import PLAIN, Variant

_REDUCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "max": lambda spans: spans.amax(1),
    "mean": lambda spans: spans.mean(1),
    "sum": lambda spans: spans.sum(1),
    "last": lambda spans: spans[:, -1],
    "first": lambda spans: spans[:, 0],
}
"""For each protocol that variants.py declares, ``[span, token, width]`` → ``[span, width]``.
A span of one token is left as it is, and never comes here."""


class Pooler:
    """Pools fixed groups of a tensor's rows.

    Groups of one size are reduced together, which gives the same bits on every run. A scatter
    would take one call, but on a GPU it adds in no fixed order.
    """

    def __init__(self, groups: Sequence[Sequence[int]], device: torch.device) -> None:
        by_size = defaultdict(list)
        for place, group in enumerate(groups):
            if len(group) > 1:
                by_size[len(group)].append(place)
        self._firsts = torch.tensor([group[0] for group in groups], device=device)
        self._larger = []
        for places in by_size.values():
            distinct: dict[tuple[int, ...], int] = {}  # a broadcast span comes once for each token
            numbers = [distinct.setdefault(tuple(groups[at]), len(distinct)) for at in places]
            parts = places, list(distinct), numbers
            self._larger.append([torch.tensor(part, device=device) for part in parts])

    def __call__(self, vectors: Tensor, protocol: Protocol, variant: Variant = PLAIN) -> Tensor:
        """``[row, ...]`` → ``[group, ...]``."""
        flat = vectors.flatten(1)
        pooled = flat.index_select(0, self._firsts)
        for places, members, numbers in self._larger:
            spans = flat[members]
            reduced = _reduce(spans, protocol)
            if variant.norm_preserving:
                wanted = spans.float().norm(dim=-1).mean(1, keepdim=True)
                reduced = (torch.nn.functional.normalize(reduced.float()) * wanted).to(flat.dtype)
            pooled[places] = reduced[numbers]
        return pooled.view(-1, *vectors.shape[1:])


def _reduce(spans: Tensor, protocol: Protocol) -> Tensor:
    if isinstance(protocol, str):
        return _REDUCTIONS[protocol](spans)
    pooled = [protocol(span) for span in spans]
    if any(not isinstance(one, Tensor) or one.shape != spans.shape[2:] for one in pooled):
        raise CapError(
            f"A protocol gets a span's vectors, here of the shape {list(spans.shape[1:])}. It must "
            f"return one tensor of the shape {list(spans.shape[2:])}, as lambda v: v.mean(0) does."
        )
    return torch.stack(pooled).to(spans)
