"""Run any model by its own forward pass, on whole sequences.

This is the way for encoders, for models with hooks, and for decoders that cannot be packed. An
edited sequence starts at its first edited block, from the unedited stream. Sequences of equal
length run together, so nothing is padded.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor

from cap_core.engine.edits import AttentionEdit, Edit, Part, VectorEdit
from cap_core.engine.protocols import Pooler
from cap_core.engine.runs import Shape, Tap, shape_of
from cap_core.engine.tapped import Tapped, blocked_by, with_changes
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids
from cap_core.models.native import Native, stream_of
from cap_core.models.stand_ins import BlockCall


class _Row(NamedTuple):
    """One sequence that the model runs."""

    ids: Ids
    decoder_ids: Ids
    edits: tuple[Edit, ...]


def run_natively(model: LanguageModel, native: Native, taps: Sequence[Tap]) -> Tapped:
    rows = _rows_for(model, taps)
    unedited = [row._replace(edits=()) for row in rows]
    shapes = {row: shape_of(row.edits, len(row.ids)) for row in dict.fromkeys(unedited + rows)}
    batches = _batches(model, native, shapes)
    homes = {row: (batch, place) for batch in batches for place, row in enumerate(batch.rows)}
    tapped = Tapped(model.device)

    def ask(row: _Row, part: Part, layer: int | None, indices: Sequence[int]) -> list[int]:
        batch, place = homes[row]
        reads_decoder = layer is None and model.kind == "encoder-decoder"
        length = 1 + len(row.decoder_ids) if reads_decoder else len(shapes[row].groups)
        return tapped.ask((batch, part, layer), [place * length + index for index in indices])

    for tap, row, plain in zip(taps, rows, unedited, strict=True):
        first_edited = shapes[row].layer
        if first_edited is None or (tap.layer is not None and tap.layer < first_edited):
            row = plain
        if tap.layer is None and model.kind == "encoder-decoder":
            n_opening = len(model.tokenizer.answer_opening(tap.ids))
            indices = [n_opening + position - (len(tap.ids) - 1) for position in tap.positions]
        else:
            indices = [shapes[row].find(position) for position in tap.positions]
        tapped.rows.append(ask(row, tap.part, tap.layer, indices))

    sources: dict[tuple[_Row, int], Ids] = {}
    for batch in batches:
        if batch.layer is not None:
            for row in batch.rows:
                key = row._replace(edits=()), batch.layer
                if key not in sources:
                    sources[key] = tuple(ask(key[0], "stream", batch.layer, range(len(row.ids))))
                batch.sources.append(sources[key])
    for batch in batches:
        batch.run(tapped)
    return tapped


def _rows_for(model: LanguageModel, taps: Sequence[Tap]) -> list[_Row]:
    """The row of each tap. A tail is served by a longer one of its run that begins with it."""
    tails: dict[tuple[Ids, tuple[Edit, ...]], dict[Ids, None]] = defaultdict(dict)
    for tap in taps:
        tails[tap.ids, tap.edits][tap.tail] = None
    rows = []
    for tap in taps:
        longer = (t for t in tails[tap.ids, tap.edits] if t[: len(tap.tail)] == tap.tail)
        tail = max(longer, key=len)
        if model.kind == "encoder-decoder":
            rows.append(_Row(tap.ids, model.tokenizer.answer_opening(tap.ids) + tail, tap.edits))
        else:
            rows.append(_Row(tap.ids + tail, (), tap.edits))
    return rows


def _batches(model: LanguageModel, native: Native, shapes: dict[_Row, Shape]) -> list["_Batch"]:
    """In the order of the rows, so the unedited ones are run first."""
    alike: dict[tuple[Any, ...], dict[Any, list[_Row]]] = defaultdict(lambda: defaultdict(list))
    for row, shape in shapes.items():
        if shape.layer is not None or not row.edits:
            sizes = len(shape.groups), len(row.decoder_ids)
            by_way = alike[sizes, shape.layer, shape.variant.positions]
            by_way[shape.protocol, shape.variant].append(row)
    batches = []
    for (sizes, _, _), by_way in alike.items():
        rows = [row for own in by_way.values() for row in own]  # so that they are pooled together
        n_rows = max(1, model.batches.tokens // sum(sizes))
        for start in range(0, len(rows), n_rows):
            some = rows[start : start + n_rows]
            batches.append(_Batch(model, native, some, [shapes[row] for row in some]))
    return batches


class _Batch:
    """Rows of one length that start at one block."""

    def __init__(
        self, model: LanguageModel, native: Native, rows: list[_Row], shapes: list[Shape]
    ) -> None:
        self._model, self._native = model, native
        self.rows, self._shapes = rows, shapes
        self.layer = shapes[0].layer
        self.sources: list[Ids] = []
        """For each edited row, where its unedited stream lies among the tapped vectors."""
        self._length = len(shapes[0].groups)
        self._vector_edits: dict[tuple[Part, int], list[tuple[int, VectorEdit]]] = defaultdict(list)
        self._attention_edits: list[tuple[int, AttentionEdit]] = []
        for number, (row, shape) in enumerate(zip(rows, shapes, strict=True)):
            for edit in row.edits:
                if isinstance(edit, VectorEdit):
                    for position in edit.positions:
                        place = number * self._length + shape.find(position)
                        self._vector_edits[edit.part, edit.layer].append((place, edit))
                elif isinstance(edit, AttentionEdit):
                    self._attention_edits.append((number, edit))

    def run(self, tapped: Tapped) -> None:
        tensor, positions, decoder_ids = self._model.tensor, None, None
        if self._shapes[0].variant.positions == "original":
            positions = tensor([shape.position_ids for shape in self._shapes])
        if self.rows[0].decoder_ids:
            decoder_ids = tensor([row.decoder_ids for row in self.rows])
        if self.layer is None:
            start = tensor([row.ids for row in self.rows])
        else:
            start = self._first_vectors(tapped.vectors)
        act = partial(self._run_block, tapped)
        final = self._native.run(
            start, self.layer, act, positions=positions, decoder_ids=decoder_ids
        )
        tapped.take((self, "stream", None), final.flatten(0, 1))

    def _first_vectors(self, vectors: Tensor) -> Tensor:
        parts = []
        both = zip(self._shapes, self.sources, strict=True)
        for way, alike in groupby(both, lambda pair: (pair[0].protocol, pair[0].variant)):
            groups = [source[start:end] for shape, source in alike for start, end in shape.groups]
            parts.append(Pooler(groups, self._model.device)(vectors, *way))
        return torch.cat(parts).view(len(self.rows), self._length, -1)

    def _run_block(self, tapped: Tapped, layer: int, stream: Tensor, call: BlockCall) -> Any:
        def visit(part: Part, at: int, vectors: Tensor) -> Tensor:
            flat = vectors.reshape(len(self.rows) * self._length, -1)
            flat = with_changes(flat, self._vector_edits[part, at])
            tapped.take((self, part, at), flat)
            return flat.view(vectors.shape)

        if self._vector_edits["mlp", layer] or tapped.places((self, "mlp", layer)):
            call = call.with_mlp_changed(partial(visit, "mlp", layer))
        if (blocked := self._mask(layer)) is not None:
            call = call.with_attention_blocked(blocked)
        output = call(visit("stream", layer, stream))
        if layer + 1 == self._model.n_layers:
            visit("stream", layer + 1, stream_of(output))
        return output

    def _mask(self, layer: int) -> Tensor | None:
        """``[row, head, query, key]``, true where an edit stops attention in this block."""
        acting = [
            (row, edit)
            for row, edit in self._attention_edits
            if edit.layer == layer or (edit.onward and edit.layer < layer)
        ]
        if not acting:
            return None
        n_heads = self._model.n_heads
        shape = len(self.rows), n_heads, self._length, self._length
        mask = torch.zeros(shape, dtype=torch.bool, device=self._model.device)
        for row, edit in acting:
            positions = self._model.tensor(self._shapes[row].positions)
            mask[row] |= blocked_by(edit, n_heads, positions, positions)
        return mask
