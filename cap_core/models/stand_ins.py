"""Run a model with some of its parts replaced, without touching the model that others share."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from torch import Tensor, nn

Call = Callable[[Tensor], Any]
"""Runs a block on a stream, with whatever else its model passed to it."""


def replaced(module: nn.Module, parts: Mapping[str, nn.Module]) -> nn.Module:
    """A twin with other parts at these paths. It shares all other parts, weights and hooks."""
    if "" in parts:
        return parts[""]
    twin = copy.copy(module)
    vars(twin).pop("forward", None)  # Accelerate's is bound to the original
    vars(twin)["_modules"] = children = dict(vars(module)["_modules"])
    for name in {path.partition(".")[0] for path in parts}:
        below = {p[len(name) + 1 :]: x for p, x in parts.items() if p.partition(".")[0] == name}
        children[name] = replaced(children[name], below)
    return twin


class StandIn(nn.Module):
    """Takes a block's place. ``act`` gets the stream and the call, and gives the output."""

    def __init__(self, block: nn.Module, act: Callable[[Tensor, Call], Any]) -> None:
        super().__init__()
        vars(self).update(block=block, act=act)

    def __getattr__(self, name: str) -> Any:
        """Models ask their blocks for such things as their kind of attention."""
        return getattr(vars(self)["block"], name)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if args:
            return self.act(args[0], lambda stream: self.block(stream, *args[1:], **kwargs))
        given = kwargs.pop("hidden_states")
        return self.act(given, lambda stream: self.block(hidden_states=stream, **kwargs))
