"""The one way to run a model: give an ``Engine`` some runs, and get what each of them reads."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cap_core.engine.reads import Ids
from cap_core.engine.runs import Run
from cap_core.models.language_model import LanguageModel

Found = tuple[Any, ...]
"""What one run gives: a value for each of its reads, in order."""


class Engine:
    """Runs a model in batches, and leaves nothing on it.

    Args:
        keep: Prompts whose unedited pass is computed once, and reused by every later call.
    """

    def __init__(self, model: LanguageModel, keep: Sequence[Ids] = ()) -> None:
        self.model = model
        self._keep = keep

    def run(self, runs: Iterable[Run]) -> list[Found]:
        """What each run reads, in the order of the runs."""
        return [found for batch in self.batches(runs) for found in batch]

    def batches(self, runs: Iterable[Run]) -> Iterator[list[Found]]:
        """As ``run``, but a batch at a time."""
        raise NotImplementedError
