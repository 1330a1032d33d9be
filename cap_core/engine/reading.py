"""Work out what a batch of runs reads: everything but text from one pass, and text step by step."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from cap_core.engine.cache import Cache
from cap_core.engine.native import run_natively
from cap_core.engine.packed import run_packed
from cap_core.engine.reads import Answer, Ids, Logits, NextTokens, Read, Vectors, Writing
from cap_core.engine.runs import Run, Tap, tap_after, taps_for
from cap_core.engine.scoring import Guess, guesses_for, score_answer, score_tokens
from cap_core.engine.tapped import Tapped
from cap_core.models.batching import TOKENS_A_HEAD_ROW
from cap_core.models.language_model import LanguageModel
from cap_core.models.native import Native
from cap_core.models.packed import Packed

Found = tuple[Any, ...]
"""What one run gives: a value for each of its reads, in order."""


class Reader:
    """It adds only to its own copy of the cache, so a batch that fails leaves no trace."""

    def __init__(self, model: LanguageModel, way: Packed | Native, cache: Cache) -> None:
        self._model = model
        self._way = way
        self.cache = cache.copy()

    def keep(self, prompts: Sequence[Ids]) -> Cache:
        """Add these prompts' unedited pass to the cache."""
        if not isinstance(self._way, Native):
            self._tap([tap_after(Run(ids), ()) for ids in prompts], remember=True)
        return self.cache

    def read(self, runs: Sequence[Run], remember: bool) -> list[Found]:
        writing, others = [], []
        for run in runs:
            for read in run.reads:
                if isinstance(read, Writing):
                    writing.append((run, read))
                else:
                    others.append((run, read))
        values = iter(self._in_one_pass(others, remember or bool(writing)))
        texts = iter(self._write(writing))
        return [
            tuple(next(texts if isinstance(read, Writing) else values) for read in run.reads)
            for run in runs
        ]

    def _in_one_pass(self, asked: Sequence[tuple[Run, Read]], remember: bool) -> list[Any]:
        own_taps = [taps_for(run, read) for run, read in asked]
        unedited_taps = [_unedited_tap(run, read) for run, read in asked]
        distinct = [tap for tap in dict.fromkeys(unedited_taps) if tap]
        tapped = self._tap([*(tap for own in own_taps for tap in own), *distinct], remember)
        all_rows = iter(tapped.rows)
        rows = [[next(all_rows) for _ in own] for own in own_taps]
        unedited_rows = dict(zip(distinct, all_rows, strict=True))

        guesses = [
            _guesses(run, read, own, unedited_rows[tap]) if tap else []
            for (run, read), own, tap in zip(asked, rows, unedited_taps, strict=True)
        ]
        scores = score_tokens(
            lambda chosen: self._logits(tapped.vectors[chosen]),
            (guess for own in guesses for guess in own),
            rows_at_once=max(1, self._model.batches.tokens // TOKENS_A_HEAD_ROW),
        )
        logit_rows = [
            own[0] for (_, read), own in zip(asked, rows, strict=True) if isinstance(read, Logits)
        ]
        logits = iter(self._logits_of_each(tapped.vectors, logit_rows))

        values: list[Any] = []
        for (_, read), own_rows, own_guesses in zip(asked, rows, guesses, strict=True):
            match read:
                case Answer():
                    values.append(score_answer(read, [scores[guess] for guess in own_guesses]))
                case NextTokens():
                    values.append([scores[guess] for guess in own_guesses])
                case Logits():
                    values.append(next(logits))
                case Vectors():
                    values.append(tapped.vectors[own_rows[0]])
        return values

    def _write(self, asked: Sequence[tuple[Run, Writing]]) -> list[Ids]:
        """The decoding loop. Each step adds one token to every text that is not finished."""
        tokenizer = self._model.tokenizer
        runs, rules = [run for run, _ in asked], [rule for _, rule in asked]
        texts = [rule.begun for rule in rules]
        going = list(range(len(asked)))
        while going := [n for n in going if not rules[n].is_finished(texts[n], tokenizer)]:
            tapped = self._tap([tap_after(runs[n], texts[n]) for n in going], remember=True)
            logits = self._logits(tapped.vectors)
            extended = []
            for n, [row] in zip(going, tapped.rows, strict=True):
                token = rules[n].choose(texts[n], logits[row], tokenizer)
                if token is not None:
                    texts[n] += (token,)
                    extended.append(n)
            going = extended
        return texts

    def _tap(self, taps: Sequence[Tap], remember: bool) -> Tapped:
        if not taps:
            return Tapped(self._model.device)
        if isinstance(self._way, Native):
            return run_natively(self._model, self._way, taps)
        return run_packed(self._model, self._way, taps, self.cache, remember)

    def _logits(self, states: Tensor) -> Tensor:
        return self._way.logits(states).float()

    def _logits_of_each(self, vectors: Tensor, rows: Sequence[list[int]]) -> Sequence[Tensor]:
        """For several reads, from one call of the output head."""
        if not rows:
            return []
        logits = self._logits(vectors[[row for own in rows for row in own]])
        return logits.split_with_sizes([len(own) for own in rows])


def _unedited_tap(run: Run, read: Read) -> Tap | None:
    """What a score's divergence is measured from."""
    if isinstance(read, Answer):
        return Tap(run.ids, read.target[:-1], (), (run.answer_position,))
    if isinstance(read, NextTokens):
        return Tap(run.ids, (), (), read.positions)
    return None


def _guesses(run: Run, read: Read, rows: Sequence[list[int]], unedited: list[int]) -> list[Guess]:
    """The tokens that a read scores, given the rows of each of its taps."""
    if isinstance(read, NextTokens):
        return guesses_for([run.ids[at + 1] for at in read.positions], rows[0], unedited)
    assert isinstance(read, Answer)
    guesses = guesses_for(read.target, rows[0], unedited)
    if read.foil:
        guesses += guesses_for(read.foil, rows[1], unedited)
    return guesses
