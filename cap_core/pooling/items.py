"""Score a list of items, unpooled and pooled, into the rows that a sweep stores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from cap_core.base.progress import Tick
from cap_core.base.records import Row
from cap_core.corpora.items import Item
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids
from cap_core.models.tokenizer import Tokenizer
from cap_core.pooling.batches import Grouping, Scores, pooled_logits, score, unpooled_logits
from cap_core.pooling.spans import segment
from cap_core.spec.sweep import SweepSettings
from cap_core.text.tree import Parser


@dataclass(frozen=True, slots=True)
class EncodedItem:
    """An item whose target is one token for the model."""

    item: Item
    target_id: int
    ids: Ids


Uses = dict[Grouping, list[tuple[EncodedItem, str]]]
"""The items and levels that each distinct grouping serves."""


class ItemScorer:
    def __init__(
        self,
        model: LanguageModel,
        tokenizer: Tokenizer,
        parser: Parser | None,
        settings: SweepSettings,
    ) -> None:
        self._model = model
        self._tokenizer = tokenizer
        self._parser = parser
        self._settings = settings
        self._layers = settings.layers or range(model.info.n_layers)
        self._decode = cache(tokenizer.decode)

    def unpooled_rows(self, encoded: Sequence[EncodedItem], tick: Tick) -> list[Row]:
        """A row for each item, in order. ``tick`` is called after each batch."""
        rows = []
        for batch, logits in unpooled_logits(self._model, [each.ids for each in encoded]):
            targets = [(row, encoded[index].target_id) for row, index in enumerate(batch)]
            for index, scores in zip(batch, score(logits[:, None], None, targets), strict=True):
                rows.append(_describe(encoded[index]) | self._answer(encoded[index], scores, 0))
            tick()
        return rows

    def groupings(self, encoded: Sequence[EncodedItem]) -> Uses:
        return group(encoded, self._tokenizer, self._parser, self._settings)

    def pooled_rows(self, uses: Uses, tick: Tick) -> Iterator[Row]:
        protocols, variant = self._settings.protocols, self._settings.variant
        settings = list(product(self._layers, protocols))
        for answers in pooled_logits(self._model, list(uses), self._layers, protocols, variant):
            served = [(row, *use) for row, g in enumerate(answers.groupings) for use in uses[g]]
            targets = [(row, each.target_id) for row, each, _ in served]
            found = score(answers.pooled, answers.unpooled, targets)
            for (row, each, level), scores in zip(served, found, strict=True):
                spans = answers.groupings[row].spans
                grouping = {
                    "level": level,
                    "length_before": spans[-1][1],
                    "length_after": spans[-1][1] if variant.broadcast else len(spans),
                    "span_sizes": " ".join(str(end - start) for start, end in spans),
                }
                for index, (layer, protocol) in enumerate(settings):
                    run = index % len(scores.kl)  # with nothing pooled, one run serves all
                    setting = {"layer": layer, "protocol": protocol, "kl": scores.kl[run]}
                    yield grouping | setting | self._answer(each, scores, run)
            tick()

    def _answer(self, encoded: EncodedItem, scores: Scores, run: int) -> Row:
        return {
            "item": encoded.item.key,
            "prediction_id": scores.prediction[run],
            "prediction": self._decode(scores.prediction[run]),
            "correct": scores.prediction[run] == encoded.target_id,
            "target_probability": scores.target_probability[run],
            "target_rank": scores.target_rank[run],
        }


def group(
    encoded: Sequence[EncodedItem],
    tokenizer: Tokenizer,
    parser: Parser | None,
    settings: SweepSettings,
) -> Uses:
    items, uses = [each.item for each in encoded], defaultdict(list)
    parse = parser.parse if parser else None
    found = segment(items, tokenizer.encode, settings.levels, settings, parse)
    for each, segmented in zip(encoded, found, strict=True):
        for level, spans in segmented.spans.items():
            uses[Grouping(each.ids, spans)].append((each, level))
    return uses


def _describe(encoded: EncodedItem) -> Row:
    item = encoded.item
    return {
        "synset": item.synset,
        "word": item.word,
        "prompt": None if item.synset else item.prompt,  # corpus text is never stored
        "target": item.target,
        "target_id": encoded.target_id,
        "target_in_prompt": item.target_in_prompt,
        "n_tokens": len(encoded.ids),
        "tags": list(item.tags) or None,
    }
