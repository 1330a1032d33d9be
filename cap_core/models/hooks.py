"""A user's hooks on a model. PyTorch has no public way to list them or to set them aside."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn

_HOOKS = ("_forward_hooks", "_forward_pre_hooks")
_LIBRARIES_OWN = ("transformers.", "transformer_lens.model_bridge.")
"""Transformers leaves hooks on a model that was asked for its hidden states. A bridge has some."""


def has_hooks(module: nn.Module) -> bool:
    return any(
        not str(getattr(hook, "__module__", "")).startswith(_LIBRARIES_OWN)
        for part in module.modules()
        for name in _HOOKS
        for hook in vars(part)[name].values()
    )


@contextmanager
def plain(module: nn.Module) -> Iterator[None]:
    """Without dropout or hooks for a moment. A hook may not bear any tokens but its owner's."""
    names = ("training", *_HOOKS)
    before = [(part, {name: vars(part)[name] for name in names}) for part in module.modules()]
    for part, _ in before:
        vars(part).update({name: OrderedDict() for name in _HOOKS}, training=False)
    try:
        yield
    finally:
        for part, state in before:
            vars(part).update(state)
