"""Refuse, with the reason, a run that a model cannot take or that would mean nothing."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

from cap_core.base.errors import CapError
from cap_core.engine.edits import AttentionEdit, Edit, Regrouping, Sizes, VectorEdit, check_numbers
from cap_core.engine.reads import Answer, Greedy, Logits, NextTokens, Read, Vectors
from cap_core.engine.runs import Run
from cap_core.engine.variants import RESIDUAL, Variant
from cap_core.models.capabilities import check_mlps, obeys_masks
from cap_core.models.language_model import LanguageModel
from cap_core.models.layers import check_layers
from cap_core.models.packed import ByParts


def check_variant(model: LanguageModel, variant: Variant) -> None:
    if variant.site != RESIDUAL and not isinstance(model.packed, ByParts):
        raise CapError(
            f"The site {variant.site} is not offered by {_named(model)}, whose blocks are run "
            "whole. Leave --site out, to pool the residual stream."
        )
    if variant.positions == "original" and not model.native.takes_positions:
        raise CapError(
            f"{_named(model)} cannot be told its tokens' positions. Leave --positions out."
        )


def has_parallel_site(model: LanguageModel, variant: Variant) -> bool:
    """Whether the site lies inside blocks whose feed-forward network runs beside attention."""
    packed = model.packed
    return variant.site != RESIDUAL and isinstance(packed, ByParts) and packed.blocks[0].parallel


class Checks:
    """Remembers what it has found out about the model."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self._width = math.prod(model.native.shape)
        self._variants: set[Variant] = set()
        self._mlps_checked = False

    def edits(self, edits: Iterable[Edit]) -> None:
        for edit in edits:
            check_layers([edit.layer], self._model.n_layers)
            if isinstance(edit, AttentionEdit) and self._why_no_attention_edits:
                raise CapError(
                    f"No token or head can be cut off in {_named(self._model)}: "
                    f"{self._why_no_attention_edits}. Choose a decoder such as GPT-2 or SmolLM2."
                )
            if isinstance(edit, VectorEdit) and edit.part == "mlp" and not self._mlps_checked:
                if not isinstance(self._model.packed, ByParts):
                    check_mlps(self._model.native)
                self._mlps_checked = True
            if isinstance(edit, Regrouping) and edit.variant not in self._variants:
                check_variant(self._model, edit.variant)
                self._variants.add(edit.variant)

    def run(self, run: Run) -> None:
        if not run.ids:
            raise CapError("A run needs at least one token.")
        self._model.tokenizer.check_length(len(run.ids))
        self.edits(run.edits)
        _check_order(run.edits)
        for edit in run.edits:
            edit.check(Sizes(len(run.ids), self._model.n_heads, self._width))
        for read in run.reads:
            self._read(run, read)

    def _read(self, run: Run, read: Read) -> None:
        model, n_tokens = self._model, len(run.ids)
        match read:
            case Answer(target, foil):
                longest = max(len(target), len(foil))
                if not target or (model.kind == "masked" and longest > 1):
                    raise CapError("An answer needs a token, and a masked model fills only one.")
                if model.kind == "causal":
                    model.tokenizer.check_length(n_tokens + longest - 1, "prompt with its answer")
            case NextTokens(positions):
                if model.kind != "causal":
                    raise CapError(f"{_named(model)} predicts no next token. Choose a decoder.")
                check_numbers("position", positions, n_tokens - 1)
            case Logits(positions, after):
                if model.kind == "causal":
                    model.tokenizer.check_length(n_tokens + len(after))
                if positions is None:
                    return
                if model.kind == "encoder-decoder":
                    raise CapError("T5's output head reads its decoder, not the prompt's tokens.")
                check_numbers("position", positions, n_tokens + len(after))
            case Vectors(layer, positions):
                check_layers(
                    [layer], model.n_layers + 1 if read.part == "stream" else model.n_layers
                )
                check_numbers("position", positions, n_tokens)
            case Greedy(n_new):
                if model.kind == "masked":
                    raise CapError(
                        "A masked model fills one blank, and writes no text. Leave --generate out."
                    )
                model.tokenizer.check_length(n_tokens + n_new - 1, "prompt with its new text")

    @cached_property
    def _why_no_attention_edits(self) -> str:
        model = self._model
        if model.kind != "causal":
            return "it is not a decoder"
        if model.packed or (model.n_heads and obeys_masks(model.native, model.n_heads)):
            return ""
        return "its tokens do not meet only in attention that takes a mask for each head"


def _check_order(edits: Sequence[Edit]) -> None:
    """Spans are pooled from the unedited stream, so no other edit may come before."""
    for number, edit in enumerate(edits):
        if isinstance(edit, Regrouping):
            first_free = edit.layer if edit.variant.site == RESIDUAL else edit.layer + 1
            if number > 0 or any(other.layer < first_free for other in edits[1:]):
                raise CapError("A run can pool or delete only once, and before its other edits.")


def _named(model: LanguageModel) -> str:
    return f"{model.info.name} ({'with hooks' if model.hooked else model.info.family})"
