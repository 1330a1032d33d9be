"""Score a list of items, unpooled and pooled, into the rows that a sweep stores."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from cap_core.base.progress import Tick
from cap_core.base.records import Row
from cap_core.corpora.items import Item
from cap_core.engine.reads import Answer, Ids, Score
from cap_core.models.language_model import LanguageModel
from cap_core.models.tokenizer import Tokenizer
from cap_core.pooling.spans import Segmented, segment
from cap_core.pooling.sweep.groupings import Grouping, pooling_at, score_all
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.text.tokens import Span, tile
from cap_core.text.tree import Parser


@dataclass(frozen=True, slots=True)
class EncodedItem:
    """An item that the model can score."""

    item: Item
    answer: Answer
    ids: Ids
    mask: int | None = None

    def grouped(self, spans: tuple[Span, ...] = ()) -> Grouping:
        return Grouping(self.ids, spans, self.answer, self.mask)


Uses = dict[Grouping, list[tuple[EncodedItem, str]]]
"""The items and levels that each distinct grouping serves."""
Found = list[tuple[EncodedItem, Segmented]]


class ItemScorer:
    def __init__(self, model: LanguageModel, settings: SweepSettings) -> None:
        self._model = model
        self._settings = settings
        self._layers = settings.layers or range(model.n_layers)
        self._decode = cache(model.tokenizer.decode)

    def unpooled_rows(self, encoded: Sequence[EncodedItem], tick: Tick) -> list[Row]:
        """A row for each item, in order. ``tick`` is called after each batch."""
        scores = dict(score_all(self._model, [each.grouped() for each in encoded], tick=tick))
        return [
            describe(each.item, self._settings)
            | {"target_id": each.answer.target[0], "n_tokens": len(each.ids)}
            | self._answer(each.item, scores[each.grouped()][0])
            for each in encoded
        ]

    def pooled_rows(self, uses: Uses, tick: Tick) -> Iterator[Row]:
        protocols, variant = self._settings.protocols, self._settings.variant
        settings = list(product(self._layers, protocols))
        edits_for = pooling_at(self._layers, protocols, variant)
        for grouping, (clean, *pooled) in score_all(self._model, uses, edits_for, tick):
            spans = grouping.spans
            described = {
                "length_before": spans[-1][1],
                "length_after": spans[-1][1] if variant.broadcast else len(spans),
                "span_sizes": " ".join(str(end - start) for start, end in spans),
            }
            runs = zip(settings, pooled or [clean] * len(settings), strict=True)
            for (each, level), ((layer, protocol), run) in product(uses[grouping], runs):
                setting = {"level": level, "layer": layer, "protocol": protocol, "kl": run.kl}
                yield described | setting | self._answer(each.item, run)

    def _answer(self, item: Item, score: Score) -> Row:
        prediction = self._decode(*score.prediction)
        return {
            "item": item.key,
            "prediction_id": score.prediction[0],
            "prediction": _storable(prediction, item, self._settings),
            "correct": score.correct,
            "target_probability": score.probability,
            "target_rank": score.rank,
            "log_probability": score.log_probability,
            "margin": score.margin,
        }


def segmented(
    encoded: Sequence[EncodedItem],
    tokenizer: Tokenizer,
    parser: Parser | None,
    settings: SweepSettings,
) -> Found:
    """Without the pairs of sentences that share no word, and so have no prompt."""
    with_prompt = [each for each in encoded if each.item.prompt]
    items, parse = [each.item for each in with_prompt], parser.parse if parser else None
    found = segment(items, tokenizer.encode, settings.levels, settings, parse)
    return list(zip(with_prompt, found, strict=True))


def group(encoded: Sequence[EncodedItem], found: Found, levels: Iterable[str]) -> Uses:
    uses, by_key = defaultdict(list), {each.item.key: own.spans for each, own in found}
    for each, level in product(encoded, levels):
        spans = by_key[each.item.key][level] if each.item.prompt else tile([], len(each.ids))
        uses[each.grouped(spans)].append((each, level))
    return uses


def describe(item: Item, settings: SweepSettings) -> Row:
    shift = item.subject_span[0]  # an item's spans count from the start of its subject
    return {
        "item": item.key,
        "synset": item.synset,
        "word": item.word,
        "prompt": None if settings.task else item.prompt,
        "target": _storable(item.target, item, settings).strip(),
        "target_in_prompt": item.target_in_prompt,
        "spans": ", ".join(f"{start + shift}:{end + shift}" for start, end in item.spans) or None,
        "tags": list(item.tags) or None,
        "foil": _storable(item.foil, item, settings).strip() or None,
        "extras": [cell for _, cell in item.extras] or None,
    }


def _storable(text: str, item: Item, settings: SweepSettings) -> str:
    """A corpus's sentences are never stored, so only the first word of their endings is."""
    return f" {text.split()[0]}" if item.whole and settings.task else text
