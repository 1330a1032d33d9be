"""Score a list of items, clean and pooled, into the rows that a sweep stores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

from cap_core.corpora.item import Item
from cap_core.models.batching import batches
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.forward import batch_tokens, clean_pass, pooled_logits
from cap_core.pooling.scores import Scores, score
from cap_core.results.sweep_manifest import SweepSettings
from cap_core.results.tables import Row
from cap_core.text.segment import Segmenter
from cap_core.text.tokens import Tokens
from cap_core.text.tree import Parser


@dataclass(frozen=True)
class Question:
    """An item whose target is one token for the model."""

    item: Item
    target_id: int
    n_tokens: int


class ItemScorer:
    def __init__(
        self, model: LanguageModel, parser: Parser | None, settings: SweepSettings
    ) -> None:
        self._model = model
        self._parser = parser
        self._settings = settings
        self._layers = settings.layers or range(model.info.n_layers)
        self._segmenters = [
            Segmenter(level, settings.depth, settings.join_last_token, settings.seed)
            for level in settings.levels
        ]
        self._decode = cache(model.tokenizer.decode)

    def score(
        self, questions: Sequence[Question], advance: Callable[[int], None]
    ) -> tuple[list[Row], list[Row]]:
        """The clean rows and the pooled rows. ``advance`` gets each finished batch's tokens.

        Questions that share a prompt share its passes.
        """
        asked: dict[str, list[Question]] = {}
        for question in questions:
            asked.setdefault(question.item.prompt, []).append(question)
        prompts = [self._model.tokenizer.encode(prompt) for prompt in asked]

        clean_rows: list[Row] = []
        pooled_rows: list[Row] = []
        for batch in batches([len(tokens) for tokens in prompts], batch_tokens(self._model)):
            part = [(prompts[index], asked[prompts[index].text]) for index in batch]
            for row in self._rows(part):
                (pooled_rows if "layer" in row else clean_rows).append(row)
            advance(sum(len(tokens) * len(sharing) for tokens, sharing in part))
        return clean_rows, pooled_rows

    def _rows(self, batch: Sequence[tuple[Tokens, list[Question]]]) -> Iterator[Row]:
        clean = clean_pass(self._model, [tokens.ids for tokens, _ in batch], self._layers)
        to_pool: dict[int, list[Question]] = {}
        for row, (_, sharing) in enumerate(batch):
            for question in sharing:
                scores = score(clean.logits[row, None], clean.logits[row], question.target_id)
                answer = self._answer(question, scores, 0)
                yield _describe(question) | answer
                if answer["correct"] or self._settings.all_items:
                    to_pool.setdefault(row, []).append(question)

        texts = [batch[row][0].text for row in to_pool]
        parses = self._parser.parse(texts) if self._parser else [()] * len(texts)
        groupings = [
            (row, segmenter.spans(batch[row][0], parse))
            for row, parse in zip(to_pool, parses, strict=True)
            for segmenter in self._segmenters
        ]
        protocols = self._settings.protocols
        for index, logits in pooled_logits(self._model, clean, groupings, self._layers, protocols):
            row, spans = groupings[index]
            grouping = {
                "level": self._segmenters[index % len(self._segmenters)].level,
                "length_before": spans[-1][1],
                "length_after": len(spans),
                "span_sizes": " ".join(str(end - start) for start, end in spans),
            }
            for question in to_pool[row]:
                scores = score(logits.flatten(0, 1), clean.logits[row], question.target_id)
                for run, (layer, protocol) in enumerate(product(self._layers, protocols)):
                    setting = {"layer": layer, "protocol": protocol, "kl": scores.kl[run]}
                    yield grouping | setting | self._answer(question, scores, run)

    def _answer(self, question: Question, scores: Scores, run: int) -> Row:
        return {
            "item": question.item.key,
            "prediction_id": scores.prediction[run],
            "prediction": self._decode(scores.prediction[run]),
            "correct": scores.prediction[run] == question.target_id,
            "target_probability": scores.target_probability[run],
            "target_rank": scores.target_rank[run],
        }


def _describe(question: Question) -> Row:
    item = question.item
    return {
        "synset": item.synset,
        "word": item.word,
        "prompt": None if item.synset else item.prompt,  # corpus text is never stored
        "target": item.target,
        "target_id": question.target_id,
        "target_in_prompt": item.target_in_prompt,
        "n_tokens": question.n_tokens,
    }
