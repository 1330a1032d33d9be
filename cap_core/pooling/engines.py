"""Choose the way to run a model."""

from cap_core.pooling.packed import final_states

__all__ = ["final_states"]
