"""Cut work into batches that need no padding, and that fit in the device's memory."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import torch

from cap_core.base.errors import CapError, is_out_of_memory

T = TypeVar("T")

CPU_TOKENS = 2048
"""A batch's tokens on a CPU. Larger tensors get fresh pages from the system every time."""
TOKENS_A_HEAD_ROW = 16
"""A row of logits is as long as the vocabulary, so it counts as this many of a batch's tokens."""
_FEWEST_TOKENS = 64
_MOST_TOKENS = 65_536


def release_memory() -> None:
    """Give the GPU back what dropped models and batches held. Accelerate's hooks form cycles."""
    if torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()
    elif torch.backends.mps.is_available():
        torch.mps.empty_cache()


class BatchLimit:
    """The most tokens in a batch. It only ever shrinks, so threads can share it."""

    def __init__(self, device: torch.device, bytes_a_token: int, on_cpu: int) -> None:
        self.tokens = on_cpu
        if device.type == "cuda":
            release_memory()
            half_of_free = torch.cuda.mem_get_info(device)[0] // 2
            self.tokens = min(max(half_of_free // bytes_a_token, _FEWEST_TOKENS), _MOST_TOKENS)

    def retrying(self, work: Callable[[], T]) -> T:
        """Start ``work`` afresh with batches of half the size, whenever memory runs out."""
        while True:
            try:
                return work()
            except (RuntimeError, MemoryError) as error:
                if not is_out_of_memory(error):
                    raise
                if self.tokens <= _FEWEST_TOKENS:
                    raise CapError(
                        "Memory ran out even with the smallest batches. Stop other programs, or "
                        "use shorter prompts. Or try --dtype bfloat16 or --device cpu."
                    ) from None
            # Outside the handler, whose traceback holds on to the failed batch.
            self.tokens //= 2
            release_memory()


def batches(lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Indices of rows of equal length. One longer than ``max_tokens`` is a batch of its own."""
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    for length, indices in by_length.items():
        size = max(1, max_tokens // length)
        for start in range(0, len(indices), size):
            yield indices[start : start + size]


def consecutive_batches(sizes: Sequence[float], limit: float) -> Iterator[range]:
    """Runs of neighbouring indices whose sizes fit the limit. One that is too large goes alone."""
    start, total = 0, 0.0
    for index, size in enumerate(sizes):
        if total + size > limit and index > start:
            yield range(start, index)
            start, total = index, 0
        total += size
    if sizes:
        yield range(start, len(sizes))


def bytes_a_token(config: Any, dtype: torch.dtype) -> int:
    """A generous estimate of the memory that each token of a batch takes while it runs."""
    config = config.get_text_config()
    width, hidden = config.hidden_size, getattr(config, "intermediate_size", None)
    hidden = hidden if isinstance(hidden, int) else 4 * width
    kept = config.num_hidden_layers * width  # the native way keeps the stream at every layer
    logits = 3 * 4 * config.vocab_size // TOKENS_A_HEAD_ROW
    return int((24 * width + 3 * hidden + kept) * dtype.itemsize + logits)
