"""Run one window unpooled and pooled, into the rows that are stored for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from cap_core.base.records import Row
from cap_core.engine.edits import Pool
from cap_core.engine.reads import NextTokens
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.models.language_model import LanguageModel
from cap_core.models.tokenizer import Tokenizer
from cap_core.pooling.running_text.options import TextSettings
from cap_core.pooling.running_text.spans import window_spans
from cap_core.pooling.running_text.windows import Window
from cap_core.text.tokens import Span, Tokens
from cap_core.text.tree import Parser


@dataclass(frozen=True)
class WindowScorer:
    model: LanguageModel
    parser: Parser | None
    settings: TextSettings
    layers: Sequence[int]

    @property
    def tokenizer(self) -> Tokenizer:
        own = self.model.tokenizer
        return own.framed("on") if own.start else own

    def spans(self, window: Window) -> tuple[Tokens, dict[str, tuple[Span, ...]]]:
        """The window's tokens, and its spans at each level."""
        tokens, settings = self.tokenizer.encode(window.text), self.settings
        parse = self.parser.parse([window.text])[0] if self.parser else ()
        return tokens, {
            level: window_spans(tokens, level, settings, parse) for level in settings.levels
        }

    def rows(self, window: Window) -> list[Row]:
        """One for each level, protocol and layer."""
        tokens, spans_by_level = self.spans(window)
        n_start = len(tokens.start_tokens)
        place = {
            "window": window.number,
            "start": window.start,
            "end": window.start + len(window.text),
            "n_tokens": len(tokens) - n_start,
        }
        engine = Engine(self.model, keep=[tokens.ids])
        return [
            place | {"level": level, "n_groups": len(spans) - n_start} | measured
            for level, spans in spans_by_level.items()
            for measured in self._measure(engine, tokens, spans)
        ]

    def _measure(self, engine: Engine, tokens: Tokens, spans: tuple[Span, ...]) -> list[Row]:
        """A span's vector has seen all of its tokens, so it may predict only what follows it."""
        positions = tuple(end - 1 for _, end in spans[:-1] if end >= len(tokens.start_tokens))
        reads, variant = (NextTokens(positions),), self.settings.variant
        settings = list(product(self.layers, self.settings.protocols))
        runs = [Run(tokens.ids, (), reads)]
        for layer, protocol in settings:
            runs.append(Run(tokens.ids, (Pool(layer, spans, protocol, variant),), reads))
        # A last window may hold a single token, and with no start token nothing predicts that.
        found = engine.run(runs) if positions else [([],)] * len(runs)
        clean, *pooled = (scores for [scores] in found)
        return [
            {
                "layer": layer,
                "protocol": protocol,
                "n_predictions": len(positions),
                "clean_log_probability": sum(score.log_probability for score in clean),
                "log_probability": sum(score.log_probability for score in scores),
                "kl": sum(score.kl for score in scores),
            }
            for (layer, protocol), scores in zip(settings, pooled, strict=True)
        ]
