"""The one way to run a model: give an ``Engine`` some runs, and get what each of them reads."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import ceil

from cap_core.engine.cache import Cache
from cap_core.engine.checks import Checks
from cap_core.engine.edits import Edit
from cap_core.engine.reading import Found, Reader
from cap_core.engine.reads import Ids, Logits, Writing
from cap_core.engine.runs import Run, n_new_vectors, taps_for
from cap_core.models.arithmetic import exact_inference
from cap_core.models.batching import consecutive_batches
from cap_core.models.language_model import LanguageModel
from cap_core.models.native import Native

_FEWEST_RUNS = 4
"""Of one long prompt in a batch, as a batch may have to run that prompt again."""
_TOKENS_A_KEPT_ROW = 4
"""A row of logits that a read keeps takes the memory of this many tokens in a batch."""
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
        self._way = model.packed or model.native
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
        if self._to_keep:
            self._cache = self._reader(self._cache).keep(self._to_keep)
            self._to_keep = []
        limit = self.model.batches.tokens
        batch: list[Run] = []
        filled = 0
        for ids, group in groupby(runs, lambda run: run.ids):
            own = list(group)
            if self.model.kind == "encoder-decoder":  # its decoder answers, wherever the blank is
                own = [run._replace(mask=None) for run in own]
            for run in own:
                self._checks.run(run)
            sizes = [self._size(run) for run in own]
            needed = len(ids) + ceil(sum(sizes))
            if batch and filled + needed > limit:
                yield self._read(batch, self._cache)
                batch, filled = [], 0
            if needed <= limit or len(own) <= _FEWEST_RUNS:
                batch += own
                filled += needed
            else:
                yield from self._in_several_batches(own, sizes)
        if batch:
            yield self._read(batch, self._cache)

    def _in_several_batches(self, runs: list[Run], sizes: list[float]) -> Iterator[list[Found]]:
        """The runs are of one prompt, whose unedited pass is kept until they are done."""
        limit = max(self.model.batches.tokens, _FEWEST_RUNS * max(sizes))
        with_prompt = self._reader(self._cache).keep([runs[0].ids])
        if self._remember:
            self._cache = with_prompt
        for part in consecutive_batches(sizes, limit):
            cache = self._cache if self._remember else with_prompt
            yield self._read(runs[part.start : part.stop], cache)

    def _read(self, runs: Sequence[Run], cache: Cache) -> list[Found]:
        reader = self._reader(cache)
        found = reader.read(runs, self._remember)
        if self._remember:
            self._cache = reader.cache
        return found

    def _reader(self, cache: Cache) -> Reader:
        return Reader(self.model, self._way, cache)

    def _size(self, run: Run) -> float:
        """The memory that a run takes beside its prompt, in tokens of a batch."""
        size = 0
        for read in run.reads:
            if isinstance(read, Logits):
                size += _TOKENS_A_KEPT_ROW * (len(read.positions) if read.positions else 1)
            elif isinstance(read, Writing):
                size += _TOKENS_A_KEPT_ROW + read.n_tokens
        if not isinstance(self._way, Native):
            return size + n_new_vectors(run) + len(run.ids) // _KEYS_A_TOKEN
        # Native runs go in batches of their own, and leave only the vectors that they read. A
        # token of a prompt leaves one vector for each layer.
        n_read = sum(len(tap.positions) for read in run.reads for tap in taps_for(run, read))
        return size + n_read / self.model.n_layers
