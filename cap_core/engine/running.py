"""The one way to run a model: give an ``Engine`` some runs, and get what each of them reads."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from cap_core.engine.cache import Cache
from cap_core.engine.checks import Checks
from cap_core.engine.edits import Edit
from cap_core.engine.native import run_natively
from cap_core.engine.packed import run_packed
from cap_core.engine.reads import Answer, Greedy, Ids, Logits, NextTokens, Read, Vectors, Writing
from cap_core.engine.runs import Run, Tap, n_new_vectors, taps_for
from cap_core.engine.scoring import Guess, guesses_for, score_answer, score_tokens
from cap_core.engine.tapped import Tapped
from cap_core.models.arithmetic import exact_inference
from cap_core.models.batching import consecutive_batches
from cap_core.models.language_model import LanguageModel

Found = tuple[Any, ...]
"""What one run gives: a value for each of its reads, in order."""

_FEWEST_RUNS = 4
"""Of one long prompt in a batch, as a batch may have to run that prompt again."""
_KEYS_A_TOKEN = 32
"""Attention gathers a run's keys and values. This many take the memory of a token in a batch."""


class Engine:
    """Runs a model in batches, packed where it can be and else natively. It leaves nothing on it.

    Runs of one prompt should be given next to each other, so that they share its unedited pass.
    A model that is run natively has no cache, and ``keep`` and ``remember`` then save nothing.

    Args:
        keep: Prompts whose unedited pass is computed once, for all later runs that begin alike.
        remember: Whether to keep all that is computed, the edited runs too. That suits a caller
            who reads a few runs again and again.
    """

    def __init__(
        self, model: LanguageModel, keep: Sequence[Ids] = (), remember: bool = False
    ) -> None:
        self.model = model
        self._packed = model.packed
        self._checks = Checks(model)
        self._to_keep = list(keep)
        self._remember = remember
        self._cache = Cache()

    def check(self, edits: Iterable[Edit]) -> None:
        """Raise a ``CapError`` if the model cannot take such edits. Every run is checked so."""
        self._checks.edits(edits)

    def run(self, runs: Iterable[Run]) -> list[Found]:
        """What each run reads, in order. If memory runs out, smaller batches are tried."""
        listed = list(runs)
        return self.model.batches.retrying(
            lambda: [found for batch in self.batches(listed) for found in batch]
        )

    @exact_inference()
    def batches(self, runs: Iterable[Run]) -> Iterator[list[Found]]:
        """As ``run``, but a batch at a time, and with no second try."""
        limit = self.model.batches.tokens
        batch: list[Run] = []
        filled = 0
        for ids, group in groupby(runs, lambda run: run.ids):
            own = list(group)
            sizes = [self._checked_size(run) for run in own]
            needed = len(ids) + sum(sizes)
            if batch and filled + needed > limit:
                yield self._read(batch, self._kept())
                batch, filled = [], 0
            if needed <= limit or len(own) <= _FEWEST_RUNS:
                batch += own
                filled += needed
                continue
            cache = self._with_prompts(self._kept(), [ids])
            for part in consecutive_batches(sizes, max(limit, _FEWEST_RUNS * max(sizes))):
                yield self._read(own[part.start : part.stop], cache)
                cache = self._cache if self._remember else cache
        if batch:
            yield self._read(batch, self._kept())

    def _checked_size(self, run: Run) -> int:
        """What a run adds to a batch beside its prompt, in tokens."""
        self._checks.run(run)
        n_written = sum(read.n_tokens for read in run.reads if isinstance(read, Greedy))
        if self._packed:
            return n_new_vectors(run) + n_written + len(run.ids) // _KEYS_A_TOKEN
        # Native runs are cut into batches of their own. Only what they read stays in memory.
        n_read = sum(len(tap.positions) for read in run.reads for tap in taps_for(run, read))
        return 1 + n_read // self.model.n_layers

    def _kept(self) -> Cache:
        if self._to_keep:
            self._cache = self._with_prompts(self._cache, self._to_keep)
            self._to_keep = []
        return self._cache

    def _with_prompts(self, cache: Cache, prompts: Sequence[Ids]) -> Cache:
        if self._packed:
            cache = cache.copy()
            self._tap([Tap(ids, (), (), (len(ids) - 1,)) for ids in prompts], cache, remember=True)
        return cache

    def _tap(self, taps: Sequence[Tap], cache: Cache, remember: bool) -> Tapped:
        if not taps:
            return Tapped(self.model.device)
        if self._packed:
            return run_packed(self.model, self._packed, taps, cache, remember)
        return run_natively(self.model, self.model.native, taps)

    def _read(self, runs: Sequence[Run], cache: Cache) -> list[Found]:
        asked = [(run, read) for run in runs for read in run.reads]
        writing = [(run, read) for run, read in asked if isinstance(read, Writing)]
        others = [(run, read) for run, read in asked if not isinstance(read, Writing)]
        cache = cache.copy()  # a batch that fails must leave no trace
        values = iter(self._measure(others, cache, remember=self._remember or bool(writing)))
        texts = iter(self._write(writing, cache))
        if self._remember:
            self._cache = cache
        return [
            tuple(next(texts if isinstance(read, Writing) else values) for read in run.reads)
            for run in runs
        ]

    def _measure(
        self, asked: Sequence[tuple[Run, Read]], cache: Cache, remember: bool
    ) -> list[Any]:
        """Every read but text, from one pass."""
        taps = [_with_unedited(run, read) for run, read in asked]
        tapped = self._tap([tap for own in taps for tap in own], cache, remember)
        all_rows = iter(tapped.rows)
        rows = [[next(all_rows) for _ in own] for own in taps]

        guesses = [_guesses(run, read, own) for (run, read), own in zip(asked, rows, strict=True)]
        scores = score_tokens(self.model, tapped.vectors, (g for own in guesses for g in own))
        whole = [
            own[0] for (_, read), own in zip(asked, rows, strict=True) if isinstance(read, Logits)
        ]
        logits = iter(())
        if whole:
            states = tapped.vectors[[row for own in whole for row in own]]
            logits = iter(self.model.logits(states).split([len(own) for own in whole]))

        values: list[Any] = []
        for (_, read), own_rows, own_guesses in zip(asked, rows, guesses, strict=True):
            match read:
                case Answer():
                    values.append(score_answer(read, own_guesses, scores))
                case NextTokens():
                    values.append([scores[guess] for guess in own_guesses])
                case Logits():
                    values.append(next(logits))
                case Vectors():
                    values.append(tapped.vectors[own_rows[0]])
        return values

    def _write(self, asked: Sequence[tuple[Run, Writing]], cache: Cache) -> list[Ids]:
        """The decoding loop. Each step costs one vector for each text that is not finished."""
        tokenizer = self.model.tokenizer
        texts = [rule.begun for _, rule in asked]
        going = [
            n for n, (_, rule) in enumerate(asked) if not rule.is_finished(texts[n], tokenizer)
        ]
        while going:
            taps = []
            for n in going:
                run = asked[n][0]
                taps.append(
                    Tap(run.ids, texts[n], run.edits, [run.answer_position + len(texts[n])])
                )
            tapped = self._tap(taps, cache, remember=True)
            logits = self.model.logits(tapped.vectors)
            still_going = []
            for n, [row] in zip(going, tapped.rows, strict=True):
                rule = asked[n][1]
                if (token := rule.choose(texts[n], logits[row], tokenizer)) is not None:
                    texts[n] += (token,)
                    if not rule.is_finished(texts[n], tokenizer):
                        still_going.append(n)
            going = still_going
        return texts


def _with_unedited(run: Run, read: Read) -> list[Tap]:
    """A read's taps. A score's end with one of the unedited run, to measure the divergence from."""
    taps = taps_for(run, read)
    if isinstance(read, Answer):
        taps.append(Tap(run.ids, taps[0].tail, (), (run.answer_position,)))
    elif isinstance(read, NextTokens):
        taps.append(Tap(run.ids, (), (), read.positions))
    return taps


def _guesses(run: Run, read: Read, rows: Sequence[list[int]]) -> list[Guess]:
    """The tokens that a read scores, from the rows of ``_with_unedited``."""
    if isinstance(read, Answer):
        target = guesses_for(read.target, rows[0], rows[-1])
        return target + guesses_for(read.foil, rows[1], rows[-1]) if read.foil else target
    if isinstance(read, NextTokens):
        return guesses_for([run.ids[position + 1] for position in read.positions], *rows)
    return []
