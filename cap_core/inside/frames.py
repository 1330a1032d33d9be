"""Read a vector by putting it in the slot of a frame, which asks the model for a definition.

This is a Patchscope (Ghandeharioun et al., 2024). A vector that entered block m of its own text
takes the place of the slot's token as that enters block m.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor

from cap_core.base.errors import CapError
from cap_core.engine.edits import Patch, Protocol
from cap_core.engine.protocols import Pooler
from cap_core.engine.reads import Answer, Greedy, Ids, Read, Vectors
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.inside.decoders import encode
from cap_core.models.language_model import LanguageModel
from cap_core.text.target_spacing import AS_TYPED

MAX_READING_TOKENS = 16

_FILLER = "x"
"""Stands in the slot. The blocks below the patched one see it, so it should mean little."""
_CLAUSE_END = re.compile(r"[,;.] ")
_LAST_WORD = re.compile(r"\s+\S*$")

LayerVector = tuple[int, Tensor]


class Written(NamedTuple):
    text: str
    is_cut_short: bool
    is_echo: bool = False
    """Whether it is no more than the frame gives by itself, or holds no word."""


def span_vectors(
    model: LanguageModel,
    spans: Sequence[tuple[Ids, range]],
    protocols: Sequence[Protocol],
    layers: Sequence[int],
) -> list[list[list[LayerVector]]]:
    """For each span, given as a prompt's ids and positions: its vectors by protocol and layer."""
    runs = [
        Run(ids, reads=tuple(Vectors(layer, tuple(positions)) for layer in layers))
        for ids, positions in spans
    ]
    found = []
    for by_layer in Engine(model).run(runs):
        pool = Pooler([range(len(by_layer[0]))], by_layer[0].device)
        pooled = [[pool(tokens, protocol)[0] for tokens in by_layer] for protocol in protocols]
        found.append([list(zip(layers, vectors, strict=True)) for vectors in pooled])
    return found


class SlotFrame:
    """A frame in one model's tokens. Its text before the slot is run only once."""

    def __init__(self, model: LanguageModel, frame: str) -> None:
        before, after = frame.rstrip(" ").split("{}")
        if not before or before[-1].isspace():
            before = before.rstrip(" ") + " "
        self._text = before + _FILLER + after
        tokens = encode(model, self._text, "frame", room=MAX_READING_TOKENS)
        self._slot = tokens.covering((len(before), len(before) + len(_FILLER)))[1] - 1
        if tokens.pieces()[self._slot].strip() != _FILLER:
            raise CapError(
                "The frame's slot shares a token with the text beside it. Put spaces around {}."
            )
        self._ids = tokens.ids
        self._words = _words(f"{before} {after}")
        self._answer_words = _last_words(frame)
        self._tokenizer = model.tokenizer
        self._engine = Engine(model, keep=[tokens.ids])

    def write(
        self, vectors: Sequence[LayerVector], n_tokens: int = MAX_READING_TOKENS
    ) -> list[Written]:
        """What the model writes for each vector, up to a line break."""
        reads = (Greedy(n_tokens, until="\n"),)
        runs = [Run(self._ids, (), reads), *self._runs(vectors, reads)]
        unpatched, *lines = (self._line(ids, n_tokens) for (ids,) in self._engine.run(runs))
        return [line._replace(is_echo=self._echoes(line, unpatched)) for line in lines]

    def score(self, vectors: Sequence[LayerVector], candidates: Sequence[str]) -> list[list[float]]:
        """For each vector, the log-probability of each candidate, with a space before it."""
        spaced = [f" {candidate}" for candidate in candidates]
        targets = self._tokenizer.target_ids([self._text] * len(spaced), spaced, AS_TYPED, True)
        for candidate, target in zip(candidates, targets, strict=True):
            if not target:
                raise CapError(f"The candidate {candidate[:40]!r} has no tokens. Give another.")
            self._tokenizer.check_length(len(self._ids) + len(target), "frame with its candidate")
        found = self._engine.run(self._runs(vectors, tuple(map(Answer, targets))))
        return [[score.log_probability for score in scores] for scores in found]

    def borrowed(self, text: str) -> set[str]:
        """The words of the text that end an answer in this frame, as “tree” does."""
        return self._answer_words.intersection(words_of(text))

    def _runs(self, vectors: Sequence[LayerVector], reads: tuple[Read, ...]) -> list[Run]:
        return [Run(self._ids, (Patch(m, self._slot, vector),), reads) for m, vector in vectors]

    def _line(self, ids: Ids, n_tokens: int) -> Written:
        """A line that the limit cuts off loses its last word, which may be only begun."""
        line, line_break, _ = self._tokenizer.decode(*ids).partition("\n")
        if line_break or len(ids) < n_tokens:
            return Written(line.strip(), is_cut_short=False)
        return Written(_LAST_WORD.sub("", line.strip()).rstrip("\ufffd"), is_cut_short=True)

    def _echoes(self, written: Written, unpatched: Written) -> bool:
        """Whether its first clause is in the frame, or is written with no vector in the slot."""
        words, words_unpatched = (
            _words(_CLAUSE_END.split(line.text)[0]) for line in (written, unpatched)
        )
        return not words.strip() or words in self._words or words == words_unpatched


def _last_words(frame: str) -> set[str]:
    examples = (words_of(line) for line in frame.splitlines() if "{}" not in line)
    return {words[-1] for words in examples if words}


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _words(text: str) -> str:
    """Lower-case words with a space on each side, so that ``in`` compares whole words."""
    return " ".join(["", *words_of(text), ""])
