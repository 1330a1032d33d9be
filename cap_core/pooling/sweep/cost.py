"""The floating-point operations that a sweep cannot do without.

Only products with weights count. Attention's own are small for short prompts.
"""

from collections.abc import Collection, Sequence

from cap_core.engine.runs import Grouping, Prompt, new_positions
from cap_core.engine.variants import PLAIN, RESIDUAL, Variant
from cap_core.models.layout import Packing
from cap_core.models.sizes import ModelSize


def unpooled_operations(shape: ModelSize, prompts: Collection[Prompt]) -> int:
    distinct = set(prompts)
    rows = [p.ids + tail for p in distinct for tail in p.tails or [()]]
    vectors = len(Packing(rows).ids) if shape.packed else sum(map(len, rows))
    return _operations(shape, vectors, sum(prompt.n_reads for prompt in distinct), 0)


def pooled_operations(
    shape: ModelSize,
    groupings: Collection[Grouping],
    layers: Sequence[int],
    variant: Variant = PLAIN,
) -> int:
    """For one protocol."""
    vectors = reads = 0
    for grouping in {g for g in groupings if g.pools}:
        copies = 1 if shape.packed else len(grouping.answer.tails) or 1
        own = new_positions(grouping.spans, variant, None if shape.packed else 0)
        vectors += copies * len(own) + grouping.prompt.n_reads - 1
        reads += grouping.prompt.n_reads
    late = variant.site != RESIDUAL  # such a run starts as it leaves the block
    return sum(_operations(shape, vectors, reads, layer + late) for layer in layers)


def _operations(shape: ModelSize, vectors: int, reads: int, first_block: int) -> int:
    """Packed, the last block gives keys and values for all vectors, and the rest only for reads."""
    whole_blocks = shape.n_layers - 1 - first_block
    if whole_blocks < 0:
        return 2 * reads * shape.head
    for_all = shape.keys_and_values if shape.packed else shape.block
    decoder = shape.n_layers * shape.block * (shape.kind == "encoder-decoder")
    each_vector = whole_blocks * shape.block + for_all
    each_read = shape.block - for_all + decoder + shape.head
    return int(2 * (vectors * each_vector + reads * each_read))
