"""Work out which vectors a packed pass has to compute, and give each of them a slot.

The unedited sequences come first, and share the tokens that they begin with. An edited sequence
shares with its unedited one all blocks below its first edit, and all tokens before it. Nothing is
computed past the last position that is read, or if the cache has it.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import torch

from cap_core.engine.cache import Cache
from cap_core.engine.edits import AttentionEdit, Part, Protocol, VectorEdit
from cap_core.engine.protocols import Pooler
from cap_core.engine.runs import Shape, Tap, shape_of
from cap_core.engine.tapped import Tapped
from cap_core.engine.variants import Variant
from cap_core.models.layout import Ids, PackedRow
from cap_core.text.tokens import Span


class Member(NamedTuple):
    """One edited row."""

    path: Ids
    """The slots of its unedited tokens."""
    groups: tuple[Span, ...]
    n_known: int
    """Other rows, or the cache, have the vectors of this many groups."""


class Cohort(NamedTuple):
    """Edited rows that join the pass at one block, and are pooled in one way."""

    protocol: Protocol
    variant: Variant
    members: tuple[Member, ...]
    pooler: Pooler
    """From the unedited slots to each member's own vectors in turn."""


class _Wanted(NamedTuple):
    tap: Tap
    shape: Shape
    layer: int
    indices: list[int]
    """Of the tapped vectors in their sequence."""
    is_edited: bool
    """Whether an edit can change any of them."""


class PassPlan:
    """Making one adds its slots to the cache. A place counts only the vectors of this pass."""

    def __init__(
        self, cache: Cache, taps: Sequence[Tap], n_layers: int, device: torch.device
    ) -> None:
        self.start = len(cache)
        """The first new slot."""
        self.ids: list[int] = []
        """The tokens of the new unedited vectors."""
        self.position_ids: list[int] = []
        self.rows: list[PackedRow] = []
        self.cohorts: dict[int, list[Cohort]] = defaultdict(list)
        """By the block that they enter first."""
        self.vector_edits: dict[tuple[Part, int], list[tuple[int, VectorEdit]]] = defaultdict(list)
        """By part and layer, each with its vector's place."""
        self.attention_edits: dict[int, list[tuple[int, AttentionEdit]]] = defaultdict(list)
        """By layer, each with its row's number."""
        self.tapped = Tapped(device)
        self._cache = cache

        wanted = [_wanted(tap, n_layers) for tap in taps]
        paths = self._add_unedited(wanted)
        self.n_unedited_rows = len(self.rows)
        edited_paths = self._add_edited(wanted, paths, device)
        for number, (tap, _, layer, indices, is_edited) in enumerate(wanted):
            path = edited_paths[number] if is_edited else paths[number]
            slots = [path[index] for index in indices]
            self.tapped.rows.append(self.tapped.ask((tap.part, layer), slots))

    def _add_unedited(self, wanted: Sequence[_Wanted]) -> list[Ids]:
        """The unedited path of each tap, at least as far as it is needed."""
        ends: dict[Ids, int] = defaultdict(int)
        for tap, shape, _, indices, is_edited in wanted:
            end = shape.groups[max(indices)][1] if is_edited else max(indices) + 1
            ends[tap.ids + tap.tail] = max(ends[tap.ids + tap.tail], end)
        paths = {ids: self._add_tokens(ids[:end]) for ids, end in ends.items()}
        return [paths[each.tap.ids + each.tap.tail] for each in wanted]

    def _add_tokens(self, ids: Ids) -> Ids:
        path, slot, n_own = [], -1, 0
        known, positions = self._cache.unedited, self._cache.positions
        for position, token in enumerate(ids):
            slot = known.setdefault((slot, token), len(positions))
            path.append(slot)
            if slot == len(positions):
                positions.append(position)
                self.position_ids.append(position)
                self.ids.append(token)
                n_own += 1
        if n_own:
            self.rows.append(PackedRow(tuple(path), n_own))
        return tuple(path)

    def _add_edited(
        self, wanted: Sequence[_Wanted], paths: Sequence[Ids], device: torch.device
    ) -> dict[int, Ids]:
        """The edited paths, by their tap's number. Slots are given in the order of joining."""

        @cache  # most cohorts pool the same spans
        def pooler(members: tuple[Member, ...]) -> Pooler:
            groups = [m.path[start:end] for m in members for start, end in m.groups[m.n_known :]]
            return Pooler(groups, device)

        alike = defaultdict(list)
        for number, (_, shape, _, _, is_edited) in enumerate(wanted):
            if is_edited and shape.layer is not None:
                alike[shape.layer, shape.protocol, shape.variant].append(number)

        edited_paths = {}
        for layer, protocol, variant in sorted(alike, key=lambda key: key[0]):
            found = []
            for number in alike[layer, protocol, variant]:
                edited_paths[number], member = self._add_row(wanted[number], paths[number])
                if member.n_known < len(member.groups):
                    found.append(member)
            if members := tuple(found):
                self.cohorts[layer].append(Cohort(protocol, variant, members, pooler(members)))
        return edited_paths

    def _add_row(self, wanted: _Wanted, unedited: Ids) -> tuple[Ids, Member]:
        shape, edits, end = wanted.shape, wanted.tap.edits, max(wanted.indices) + 1
        known, positions = self._cache.edited.setdefault(edits, {}), self._cache.positions
        slots, n_known = list(unedited[: shape.n_shared]), shape.n_shared
        for index in range(shape.n_shared, end):
            position = shape.positions[index]
            key = unedited[shape.groups[index][1] - 1], position
            slots.append(known.setdefault(key, len(positions)))
            if slots[-1] == len(positions):
                positions.append(position)
            else:
                n_known += 1

        path = tuple(slots)
        if n_known < end:
            for edit in edits:
                if isinstance(edit, AttentionEdit):
                    self.attention_edits[edit.layer].append((len(self.rows), edit))
                elif isinstance(edit, VectorEdit):
                    for index in map(shape.find, edit.positions):
                        if n_known <= index < end:
                            place = path[index] - self.start
                            self.vector_edits[edit.part, edit.layer].append((place, edit))
            self.position_ids += shape.position_ids[n_known:end]
            self.rows.append(PackedRow(path, end - n_known))
        return path, Member(unedited, shape.groups[:end], n_known)


def _wanted(tap: Tap, n_layers: int) -> _Wanted:
    shape = shape_of(tap.edits, len(tap.ids) + len(tap.tail))
    layer = n_layers if tap.layer is None else tap.layer
    if shape.layer is None or layer < shape.layer:
        return _Wanted(tap, shape, layer, list(tap.positions), False)
    indices = [shape.find(position) for position in tap.positions]
    return _Wanted(tap, shape, layer, indices, max(indices) >= shape.n_shared)
