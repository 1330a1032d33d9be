"""Requests for a model take turns, first come first served.

Run side by side, twenty would each take twenty times as long, need twenty batches' memory, and
leave no processor for those who only browse or rate.
"""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

from cap_core.base.errors import CapError

from .access import queue_limit
from .background import T

_KEPT_ANSWERS = 256


class QueueFullError(CapError):
    """Asking again later may work."""


class ModelQueue:
    """Equal requests share one run, and its answer is kept for later ones."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1, "model")
        self._answers: dict[Hashable, Future[Any]] = {}  # oldest first
        self._askers: Counter[Future[Any]] = Counter()
        self._lock = threading.Lock()

    @contextmanager
    def place(self, key: Hashable, work: Callable[[], T]) -> Iterator[Future[T]]:
        """A request that everyone leaves before its turn is dropped."""
        with self._lock:
            answer = self._answers.get(key) or self._join(key, work)
            self._askers[answer] += 1
        try:
            yield answer
        finally:
            with self._lock:
                self._askers -= Counter([answer])
                if answer not in self._askers:
                    answer.cancel()
                self._forget()

    def ahead_of(self, answer: Future[Any]) -> int:
        with self._lock:
            earlier = takewhile(lambda other: other is not answer, self._answers.values())
            return sum(not other.done() for other in earlier)

    def _join(self, key: Hashable, work: Callable[[], T]) -> Future[T]:
        limit = queue_limit()
        if sum(not answer.done() for answer in self._answers.values()) >= limit:
            raise QueueFullError(
                f"The model is busy: its queue holds {limit:,} requests, and is full. Try again "
                "in a moment. The examples and the other pages need no turn."
            )
        self._answers[key] = self._worker.submit(work)
        return self._answers[key]

    def _forget(self) -> None:
        """Failures too: their tracebacks hold the model, and another try may work."""
        done = [(key, answer) for key, answer in self._answers.items() if answer.done()]
        for age, (key, answer) in enumerate(reversed(done)):
            if age >= _KEPT_ANSWERS or answer.cancelled() or answer.exception():
                del self._answers[key]


QUEUE = ModelQueue()
