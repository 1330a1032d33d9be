"""The floating-point operations that a sweep cannot do without.

Only products with weights count. Attention's own are small for short prompts. Prompts that are
alike as far as a pooled span also share its vectors, which is rare, and is not counted.
"""

from collections.abc import Collection, Sequence

from cap_core.engine.edits import Pool
from cap_core.engine.reads import Answer
from cap_core.engine.runs import shape_of
from cap_core.engine.variants import PLAIN, RESIDUAL, Variant
from cap_core.models.sizes import ModelSize
from cap_core.pooling.sweep.groupings import Grouping


def unpooled_operations(size: ModelSize, groupings: Collection[Grouping]) -> int:
    distinct = {(grouping.ids, grouping.answer.tails): grouping.answer for grouping in groupings}
    sequences = [ids + tail for ids, tails in distinct for tail in tails or [()]]
    if size.packed:  # sequences share what they begin with
        vectors = len({ids[:end] for ids in sequences for end in range(1, len(ids) + 1)})
    else:
        vectors = sum(map(len, sequences))
    return _operations(size, vectors, sum(map(_n_reads, distinct.values())), 0)


def pooled_operations(
    size: ModelSize,
    groupings: Collection[Grouping],
    layers: Sequence[int],
    variant: Variant = PLAIN,
) -> int:
    """For one protocol."""
    vectors = reads = 0
    for ids, spans, answer, _ in {grouping for grouping in groupings if grouping.pools}:
        shape = shape_of([Pool(0, spans, variant=variant)], len(ids))
        if size.packed:
            vectors += len(shape.groups) - shape.n_shared
        else:
            vectors += len(shape.groups) * max(1, len(answer.tails))
        vectors += _n_reads(answer) - 1
        reads += _n_reads(answer)
    late = variant.site != RESIDUAL  # such a run starts as it leaves the block
    return sum(_operations(size, vectors, reads, layer + late) for layer in layers)


def _n_reads(answer: Answer) -> int:
    return 1 + sum(map(len, answer.tails))


def _operations(size: ModelSize, vectors: int, reads: int, first_block: int) -> int:
    """Packed, the last block gives keys and values for all vectors, and the rest only for reads."""
    whole_blocks = size.n_layers - 1 - first_block
    if whole_blocks < 0:
        return 2 * reads * size.head
    for_all = size.keys_and_values if size.packed else size.block
    decoder = size.n_layers * size.block if size.kind == "encoder-decoder" else 0
    each_vector = whole_blocks * size.block + for_all
    each_read = size.block - for_all + decoder + size.head
    return int(2 * (vectors * each_vector + reads * each_read))
