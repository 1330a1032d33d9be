"""The floating-point operations that a sweep cannot do without.

Only products with weights count. Attention's own are small for short prompts.
"""

from collections.abc import Collection, Sequence

from cap_core.models.layout import Ids, Packing
from cap_core.models.sizes import ModelSize
from cap_core.pooling.batches import Grouping
from cap_core.pooling.packed import new_positions
from cap_core.spec.pooling import PLAIN, RESIDUAL, Variant


def unpooled_operations(shape: ModelSize, prompts: Collection[Ids]) -> int:
    distinct = list(set(prompts))
    return _operations(shape, len(Packing(distinct).ids), len(distinct), 0)


def pooled_operations(
    shape: ModelSize,
    groupings: Collection[Grouping],
    layers: Sequence[int],
    variant: Variant = PLAIN,
) -> int:
    """For one protocol."""
    pooled = [g for g in set(groupings) if len(g.spans) < len(g.ids)]
    vectors = sum(len(new_positions(g.spans, variant)) for g in pooled)
    late = variant.site != RESIDUAL  # such a run starts as it leaves the block
    return sum(_operations(shape, vectors, len(pooled), layer + late) for layer in layers)


def _operations(shape: ModelSize, vectors: int, answers: int, first_block: int) -> int:
    """The last block gives keys and values for all vectors, and the rest only for answers."""
    whole_blocks = shape.config.num_hidden_layers - 1 - first_block
    if whole_blocks < 0:
        return 2 * answers * shape.head
    each_vector = whole_blocks * shape.block + shape.keys_and_values
    each_answer = shape.block - shape.keys_and_values + shape.head
    return int(2 * (vectors * each_vector + answers * each_answer))
