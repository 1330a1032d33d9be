"""The part of a sweep that needs the model. It writes nothing, so it can run on any machine."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, Protocol

from cap_core.base.errors import CapError
from cap_core.base.notices import listening
from cap_core.base.progress import Progress, silent
from cap_core.base.records import Row
from cap_core.corpora.items import Item
from cap_core.engine.checks import check_variant, has_parallel_site
from cap_core.models.batching import release_memory
from cap_core.models.language_model import LanguageModel
from cap_core.models.layers import check_layers
from cap_core.models.loading import load_named
from cap_core.models.tokenizer import Tokenizer
from cap_core.parsers.by_name import get_parser
from cap_core.pooling.sweep.control_rows import control_rows
from cap_core.pooling.sweep.early_warnings import warn_of_few_right, warn_of_hooks, warn_of_spans_in
from cap_core.pooling.sweep.information_rows import InformationMeter, draw_panel
from cap_core.pooling.sweep.item_rows import EncodedItem, ItemScorer, describe, group, segmented
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.pooling.sweep.options import GIVEN_PARSES, SweepSettings
from cap_core.pooling.sweep.selection import select_items, with_start_settled
from cap_core.text.segment import N_DRAWS
from cap_core.text.tree import Parser

Items = Sequence[EncodedItem]
Tables = dict[str, list[Row]]
Advance = Callable[[int], None]
"""Hears how far the current shard has got, out of its ``n_tokens``. It may raise, to cancel."""


@dataclass(frozen=True)
class Plan:
    manifest: SweepManifest
    shards: Sequence[Items]
    panel: Items
    """The sample of items that ``--information`` is measured against. Otherwise empty."""
    left_out: list[Row]


class Workers(Protocol):
    """Whoever runs the model: one ``Worker`` in this process, or several on Ray."""

    def plan(self, settings: SweepSettings, items: Sequence[Item], command: str) -> Plan:
        """Check and tokenise the items, and deal them into shards."""

    def run(
        self, plan: Plan, indices: Sequence[int], advance: Advance
    ) -> Iterator[tuple[int, Tables]]:
        """Each of these shards with its tables, in any order."""

    def release(self) -> None:
        """Give up the model's memory, after the last sweep."""


class Worker:
    """Keeps its model from one sweep to the next, until another is named."""

    def __init__(
        self, device: str, progress: Progress = silent, model: LanguageModel | None = None
    ) -> None:
        self._device = device
        self._progress = progress
        self._given = model
        self._loaded: dict[tuple[str, str], LanguageModel] = {}
        self._ready: tuple[SweepManifest, Parser | None, InformationMeter | None] | None = None

    def plan(self, settings: SweepSettings, items: Sequence[Item], command: str) -> Plan:
        model = self._model(settings)
        check_layers(settings.layers or (), model.n_layers)
        check_variant(model, settings.variant)
        parser = parser_for(settings, self._progress)
        self._progress("Checking the items", 0, None)
        settings = with_start_settled(settings, model.tokenizer, items, parser)
        tokenizer = _framed(model, settings)
        with listening() as heard:  # they travel in the manifest, as this may be another machine
            encoded, counts, left_out = select_items(tokenizer, items, settings, model.seen)
            answers = _kind_of_answers(encoded)
            if settings.information and (answers, model.kind) != ("token", "causal"):
                raise CapError(
                    "Information is measured only for a decoder and targets of one token, without "
                    "foils. Leave --information out. If only some targets are longer, add "
                    "--targets single-token."
                )
            warn_of_spans_in(encoded, tokenizer, parser, settings)
            warn_of_few_right(model, encoded, settings)
            warn_of_hooks(model)
        size = settings.shard_size
        shards = [encoded[start : start + size] for start in range(0, len(encoded), size)]
        manifest = SweepManifest(
            settings=settings,
            method=settings.method(fine_tuned=bool(model.seen)),
            template=str(settings.wording(model.kind) or "") or None,
            model_kind=model.kind,
            answers=answers,
            extras=tuple(name for name, _ in items[0].extras),
            nothing_to_pool="survives" if settings.task else "apart",
            parallel_blocks=has_parallel_site(model, settings.variant),
            model=model.info,
            parser=_parser_name(parser, settings),
            input_sha256=_fingerprint(encoded, settings),
            counts=counts,
            n_shards=len(shards),
            device=model.device.type,
            command=command,
            warnings=tuple(notice.text for notice in heard),
        )
        panel = draw_panel(encoded, settings.seed) if settings.information else []
        listed = left_out if manifest.lists_left_out else []
        rows = [describe(item, settings) | {"reason": reason} for item, reason in listed]
        return Plan(manifest, shards, panel, rows)

    def run(
        self, plan: Plan, indices: Sequence[int], advance: Advance
    ) -> Iterator[tuple[int, Tables]]:
        for index in indices:
            advance(0)
            yield index, self.tables(plan.manifest, plan.panel, plan.shards[index], advance)

    def release(self) -> None:
        self._loaded, self._ready = {}, None
        release_memory()

    def tables(
        self, manifest: SweepManifest, panel: Items, shard: Items, advance: Advance = lambda _: None
    ) -> Tables:
        work = partial(self._tables, manifest, panel, shard, advance)
        return self._model(manifest.settings).batches.retrying(work)

    def _tables(
        self, manifest: SweepManifest, panel: Items, shard: Items, advance: Advance
    ) -> Tables:
        if self._ready is None or self._ready[0] != manifest:
            self._ready = manifest, *self._prepare(manifest, panel)
        _, parser, meter = self._ready
        settings = manifest.settings
        model = self._model(settings)
        scorer = ItemScorer(model, settings)
        items = scorer.unpooled_rows(shard, lambda: advance(0))
        chosen = [
            each
            for each, row in zip(shard, items, strict=True)
            if settings.all_items or row["correct"]
        ]
        found = segmented(chosen, _framed(model, settings), parser, settings)
        uses = group(chosen, found, settings.levels)
        tables: Tables = {"items": items, "pooled": []}
        most_rows = len(items) + len(chosen) * _most_rows_an_item(manifest)
        most_tokens = n_tokens(shard) - 1  # a shard is done only once it is saved

        def tick() -> None:
            n_rows = sum(map(len, tables.values()))
            advance(most_tokens * min(n_rows, most_rows) // most_rows)

        tables["pooled"].extend(scorer.pooled_rows(uses, tick))
        if settings.controls:
            tables["controls"] = []
            tables["controls"].extend(control_rows(model, found, settings, tick))
        if meter:
            tables["lens"] = list(meter.lens_rows(shard, tick))
            tables["redundancy"] = list(meter.redundancy_rows(uses))
        return tables

    def _prepare(
        self, manifest: SweepManifest, panel: Items
    ) -> tuple[Parser | None, InformationMeter | None]:
        settings = manifest.settings
        model, parser = self._model(settings), parser_for(settings, self._progress)
        ours = model.info.revision, model.device.type, _parser_name(parser, settings)
        planned = manifest.model.revision, manifest.device, manifest.parser
        if ours != planned:
            raise CapError(
                f"A worker has the model revision, device and parser {ours}, not {planned}. "
                "Give every machine the same."
            )
        return parser, InformationMeter(model, panel) if panel else None

    def _model(self, settings: SweepSettings) -> LanguageModel:
        if self._given:
            return self._given
        key = settings.model, settings.dtype
        if key not in self._loaded:
            self.release()
            self._loaded[key] = load_named(
                settings.model, self._device, settings.dtype, self._progress
            )
        return self._loaded[key]


def n_tokens(shard: Items) -> int:
    return sum(len(each.ids) for each in shard)


def _most_rows_an_item(manifest: SweepManifest) -> int:
    """Each row is one run of the model, so rows measure a shard's progress."""
    settings, n_protocols = manifest.settings, len(manifest.settings.protocols)
    controls = N_DRAWS * n_protocols + 2  # random spans, the last token and deletion
    if settings.start_token != "on":  # all is run again after a start token
        controls += controls + n_protocols
    per_layer = len(settings.levels) * n_protocols + len(settings.controlled) * controls
    return len(manifest.layers) * per_layer


def parser_for(settings: SweepSettings, progress: Progress) -> Parser | None:
    return get_parser(settings.parser, progress) if settings.uses_parser else None


def _parser_name(parser: Parser | None, settings: SweepSettings) -> str | None:
    if parser:
        return parser.name
    return GIVEN_PARSES if settings.needs_parse else None


def _framed(model: LanguageModel, settings: SweepSettings) -> Tokenizer:
    return model.tokenizer.framed(settings.start_token, settings.chat_template, settings.prefill)


def _kind_of_answers(encoded: Items) -> Literal["token", "sequence", "pair"]:
    if encoded[0].answer.foil:
        return "pair"
    return "sequence" if any(each.answer.tails for each in encoded) else "token"


def _fingerprint(encoded: Items, settings: SweepSettings) -> str:
    """A hash of the items. Stored results are resumed by it, so what it covers must not change."""
    described: list[object] = []
    for each in encoded:
        item, (first_token, *other_tokens) = each.item, each.answer.target
        fields: list[object] = [item.key, item.prompt, first_token]
        if item.spans or item.brackets or item.tags:
            fields += [item.spans, item.brackets, item.tags]
        if other_tokens or each.answer.foil or item.extras:
            fields += [other_tokens, each.answer.foil, item.extras]
        described.append(fields)
    if settings.chat_template:  # whose tokens the prompt alone does not settle
        described += [each.ids for each in encoded]
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()
