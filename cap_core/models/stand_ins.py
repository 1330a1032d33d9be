"""Run a model with some of its parts replaced, without touching the model that others share."""

import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from cap_core.base.errors import CapError

Change = Callable[[Tensor], Tensor]
"""Gets ``[vector, width]``, and gives what the model should go on with."""

_MLP_NAMES = ("mlp", "feed_forward", "fc2")
_NO_MLP = (
    "This model's blocks have no MLP whose output stands apart from the rest, so it cannot be read "
    "or replaced. Choose another model."
)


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


@dataclass(frozen=True)
class BlockCall:
    """Runs a block on a stream, with whatever else its model passed to it."""

    block: nn.Module
    args: tuple[Any, ...] | None
    """Those after the stream. None if the model passed the stream by name."""
    kwargs: dict[str, Any]

    def __call__(self, stream: Tensor) -> Any:
        if self.args is None:
            return self.block(hidden_states=stream, **self.kwargs)
        return self.block(stream, *self.args, **self.kwargs)

    def with_parts(self, parts: Mapping[str, nn.Module]) -> "BlockCall":
        return replace(self, block=replaced(self.block, parts))

    def with_mlp_changed(self, change: Change) -> "BlockCall":
        children = dict(self.block.named_children())
        name = next((name for name in _MLP_NAMES if name in children), None)
        if name is None:
            raise CapError(_NO_MLP)
        return self.with_parts({name: _ChangedMlp(children[name], change)})

    def with_attention_blocked(self, blocked: Tensor) -> "BlockCall":
        """A decoder's block with more in its mask: where ``[row, head, query, key]`` is true.

        Families differ in what they do with a mask, so ``capabilities.py`` tries this first.
        """
        args, kwargs = list(self.args or ()), dict(self.kwargs)
        after_stream = list(inspect.signature(self.block.forward).parameters)[1:]
        place = after_stream.index("attention_mask")
        if place < len(args):
            args[place] = _mask_with(args[place], blocked)
            return replace(self, args=tuple(args))
        kwargs["attention_mask"] = _mask_with(kwargs.get("attention_mask"), blocked)
        return replace(self, kwargs=kwargs)


def _mask_with(mask: Tensor | None, blocked: Tensor) -> Tensor:
    """Transformers' masks are true where a key is seen, or are added to the scores."""
    if mask is None:  # its sign for plain causal attention
        mask = torch.ones(blocked.shape[2:], dtype=torch.bool, device=blocked.device).tril()
    blocked = blocked.to(mask.device)
    if mask.dtype == torch.bool:
        return mask & ~blocked
    return torch.where(blocked, torch.finfo(mask.dtype).min, mask)


class _ChangedMlp(nn.Module):
    def __init__(self, mlp: nn.Module, change: Change) -> None:
        super().__init__()
        self.mlp = mlp
        self.change = change

    def forward(self, *args: Any, **kwargs: Any) -> Tensor:
        output = self.mlp(*args, **kwargs)
        # BLOOM's, for one, also gets the residual stream, and returns the sum.
        if len(args) + len(kwargs) > 1 or not isinstance(output, Tensor):
            raise CapError(_NO_MLP)
        return self.change(output.flatten(0, -2)).view_as(output)


class StandIn(nn.Module):
    """Takes a block's place. ``act`` gets the stream and the call, and gives the output."""

    def __init__(self, block: nn.Module, act: Callable[[Tensor, BlockCall], Any]) -> None:
        super().__init__()
        vars(self).update(block=block, act=act)

    def __getattr__(self, name: str) -> Any:
        """Models ask their blocks for such things as their kind of attention."""
        return getattr(vars(self)["block"], name)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if args:
            return self.act(args[0], BlockCall(self.block, args[1:], kwargs))
        stream = kwargs.pop("hidden_states")
        return self.act(stream, BlockCall(self.block, None, kwargs))
