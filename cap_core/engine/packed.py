"""One pass through a decoder that carries prompts and all their edited runs together.

The batch starts with the unedited tokens, and grows at each block by the runs whose first edit is
there. packed_plan.py says which vectors those are.
"""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor

from cap_core.engine.cache import Cache
from cap_core.engine.edits import AttentionEdit, Regrouping
from cap_core.engine.packed_plan import Cohort, PassPlan
from cap_core.engine.runs import Tap
from cap_core.engine.sites import BlockActivations
from cap_core.engine.tapped import Tapped, blocked_by, with_changes
from cap_core.engine.variants import RESIDUAL
from cap_core.models.attention import Attention, HeadInputs
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Layout
from cap_core.models.packed import ByParts, Packed


def run_packed(
    model: LanguageModel, packed: Packed, taps: Sequence[Tap], cache: Cache, remember: bool
) -> Tapped:
    """If the pass is to ``remember``, it adds all that it computes to the cache."""
    if any(map(_looks_inside_a_block, taps)):
        return _Pass(model, packed, taps, Cache(), remember=False).run()
    return _Pass(model, packed, taps, cache if remember else cache.copy(), remember).run()


def _looks_inside_a_block(tap: Tap) -> bool:
    """A cache holds only streams, keys and values, so such a pass has to start afresh."""
    sites = [edit.variant.site for edit in tap.edits if isinstance(edit, Regrouping)]
    return tap.part != "stream" or any(site != RESIDUAL for site in sites)


class _Pass:
    def __init__(
        self,
        model: LanguageModel,
        packed: Packed,
        taps: Sequence[Tap],
        cache: Cache,
        remember: bool,
    ) -> None:
        self._model, self._packed = model, packed
        self._cache, self._remember = cache, remember
        self._plan = PassPlan(cache, taps, model.n_layers, model.device)
        self._layout = Layout(self._plan.rows, model.device)
        self._n_rows = self._plan.n_unedited_rows
        """How many rows have joined so far."""
        self._lasting_masks: dict[int, Tensor] = {}
        self._inside: BlockActivations
        """Of the latest block in which a site is pooled."""

    def run(self) -> Tapped:
        model, plan = self._model, self._plan
        position_ids = model.tensor(plan.position_ids)
        if plan.ids:
            stream = self._packed.embed(model.tensor(plan.ids), position_ids[: len(plan.ids)])
        else:
            stream = self._cache.tensors["stream", 0][:0]
        placed, n_placed = None, 0
        for layer in range(model.n_layers):
            stream = self._enter(layer, stream)
            if len(stream) > n_placed:
                placed, n_placed = self._packed.place(position_ids[: len(stream)]), len(stream)
            if len(stream):
                stream = self._run_block(layer, stream, placed)
        self._enter(model.n_layers, stream)
        return plan.tapped

    def _enter(self, layer: int, stream: Tensor) -> Tensor:
        """Let the runs that start here join the stream, edit it, and take what is read of it."""
        plan, source = self._plan, ("stream", layer)
        if cohorts := plan.cohorts[layer]:
            unedited = self._cache.joined(source, plan.start, stream, remember=False)
            stream = torch.cat([stream, *(self._first_vectors(c, unedited) for c in cohorts)])
            self._n_rows += sum(len(cohort.members) for cohort in cohorts)
        stream = with_changes(stream, plan.vector_edits["stream", layer])
        if self._remember or plan.tapped.places(source):
            plan.tapped.take(source, self._cache.joined(source, plan.start, stream, self._remember))
        return stream

    def _first_vectors(self, cohort: Cohort, unedited: Tensor) -> Tensor:
        if cohort.variant.site != RESIDUAL:
            return self._inside.leave(cohort)
        return cohort.pooler(unedited, cohort.protocol, cohort.variant)

    def _run_block(self, layer: int, stream: Tensor, placed: Any) -> Tensor:
        plan = self._plan
        needs_mlp = plan.vector_edits["mlp", layer] or plan.tapped.places(("mlp", layer))
        on_mlp = partial(self._on_mlp, layer) if needs_mlp else None
        needed = None
        if layer + 1 == self._model.n_layers and not self._remember:
            places = [slot - plan.start for slot in plan.tapped.places(("stream", layer + 1))]
            needed = [place for place in places if 0 <= place < len(stream)]
        attend = partial(self._attend, layer, stream)
        return self._packed.run_block(layer, stream, placed, attend, on_mlp, needed)

    def _on_mlp(self, layer: int, output: Tensor) -> Tensor:
        output = with_changes(output, self._plan.vector_edits["mlp", layer])
        self._plan.tapped.take(("mlp", layer), output)
        return output

    def _attend(
        self, layer: int, stream: Tensor, attention: Attention, heads: HeadInputs
    ) -> Tensor:
        plan, cache = self._plan, self._cache
        keys = cache.joined(("keys", layer), plan.start, heads.keys, self._remember)
        values = cache.joined(("values", layer), plan.start, heads.values, self._remember)
        buckets = self._layout.first_rows(self._n_rows, self._masks(layer))
        results = attention.results(HeadInputs(heads.queries, keys, values), buckets)
        pools_a_site = any(c.variant.site != RESIDUAL for c in plan.cohorts[layer + 1])
        if pools_a_site and isinstance(self._packed, ByParts):
            block, n = self._packed.blocks[layer], len(plan.ids)
            self._inside = BlockActivations(block, stream[:n], heads, results[:n])
        return results

    def _masks(self, layer: int) -> dict[int, Tensor]:
        """What is blocked in this block, for each bucket that has an edited row."""
        edits = self._plan.attention_edits[layer]
        self._lasting_masks = self._with_edits(
            self._lasting_masks, [e for e in edits if e[1].onward]
        )
        return self._with_edits(self._lasting_masks, [e for e in edits if not e[1].onward])

    def _with_edits(
        self, masks: dict[int, Tensor], edits: Sequence[tuple[int, AttentionEdit]]
    ) -> dict[int, Tensor]:
        if not edits:
            return masks
        masks, n_heads = (
            {number: mask.clone() for number, mask in masks.items()},
            self._model.n_heads,
        )
        for row, edit in edits:
            number, place = self._locations[row]
            bucket = self._layout.buckets[number]
            if number not in masks:
                n_rows, n_queries, n_keys = bucket.distances.shape
                shape = n_rows, n_heads, n_queries, n_keys
                masks[number] = bucket.distances.new_zeros(shape, dtype=torch.bool)
            queries = self._positions[self._plan.start + bucket.queries[place]]
            keys = self._positions[bucket.keys[place]]
            masks[number][place] |= blocked_by(edit, n_heads, queries, keys)
        return masks

    @cached_property
    def _locations(self) -> dict[int, tuple[int, int]]:
        return self._layout.locate()

    @cached_property
    def _positions(self) -> Tensor:
        return self._model.tensor(self._cache.positions)
