"""Pool the vectors of each span into one (equations 2 to 4 of the CAP paper)."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from cap_core.errors import check_choice
from cap_core.pooling.choices import PROTOCOLS
from cap_core.text.tokens import Span

_REDUCTIONS: dict[str, Callable[[Tensor, int], Tensor]] = {
    "max": torch.amax,
    "mean": torch.mean,
    "sum": torch.sum,
}


def pool(stream: Tensor, spans: Sequence[Span], protocol: str) -> Tensor:
    """``[..., token, width]`` → ``[..., span, width]``, for spans that tile the tokens.

    Reducing span by span gives the same bits on every run. A scatter would take one call, but
    on a GPU it adds in no fixed order.
    """
    check_choice("protocol", protocol, PROTOCOLS)
    pooled = stream[..., [end - 1 if protocol == "last" else start for start, end in spans], :]
    if reduce := _REDUCTIONS.get(protocol):
        for index, (start, end) in enumerate(spans):
            if end - start > 1:
                pooled[..., index, :] = reduce(stream[..., start:end, :], -2)
    return pooled
