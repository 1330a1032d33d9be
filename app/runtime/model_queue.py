"""Requests for a model take turns, first come first served, and first answers before long work.

Run side by side, twenty would each take twenty times as long, need twenty batches' memory, and
leave no processor for those who only browse or rate.
"""

import threading
import time
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate, takewhile
from typing import Any, Generic

from cap_core.base.errors import CapError

from .access import queue_limit
from .background import T

_KEPT_ANSWERS = 512
_BATCH_TOKENS = 320
_PAUSE_AN_ANSWER = 0.2
"""Seconds for which long work pauses for each recent answer, as that has yet to be sent and more
questions may follow."""
_LONGEST_PAUSE = 2.5
_RECENT_SECONDS = 5.0
_PATIENCE = 15.0
"""Seconds for which long work lets others go first, and for which it is kept once abandoned."""
_STEPS_A_TURN = 8
"""After so many steps, long work lets other long work that has had fewer go on."""


class QueueFullError(CapError):
    """Asking again later may work."""


@dataclass(frozen=True)
class Batched(Generic[T]):
    """A question that is run together with the others of its ``group`` that are waiting."""

    group: Hashable
    question: Any
    tokens: int
    run: Callable[[list[Any]], Sequence[T]]


@dataclass(frozen=True)
class Stepwise(Generic[T]):
    """Long work, which gives way to all other kinds whenever it yields its share done."""

    start: Callable[[], Generator[float, None, T]]


Work = Callable[[], T] | Batched[T] | Stepwise[T]


class QueuedWork(Future[T]):
    def __init__(self, work: Work[T]) -> None:
        super().__init__()
        self.is_long = isinstance(work, Stepwise)
        self.work: Any = work.start() if isinstance(work, Stepwise) else work
        self.share_done = 0.0
        self.n_askers = 0
        self.n_steps = 0
        self.left_at = 0.0


class ModelQueue:
    """Equal requests share one run, and its answer is kept for later ones."""

    def __init__(self) -> None:
        self._requests: dict[Hashable, QueuedWork[Any]] = {}  # oldest first
        self._changed = threading.Condition()
        self._worker: threading.Thread | None = None
        self._pause_ends = 0.0
        self._stepped_at = 0.0
        self._answered_at: list[float] = []

    @contextmanager
    def place(self, key: Hashable, work: Work[T]) -> Iterator[QueuedWork[T]]:
        """A request that everyone leaves before its turn is dropped. Long work is paused first."""
        with self._changed:
            request = self._requests.get(key) or self._join(key, QueuedWork(work))
            request.n_askers += 1
            self._changed.notify_all()
        try:
            yield request
        finally:
            with self._changed:
                request.n_askers -= 1
                request.left_at = time.monotonic()
                if not (request.n_askers or request.is_long):
                    request.cancel()
                self._forget()
                self._changed.notify_all()

    def ahead_of(self, request: QueuedWork[Any]) -> int:
        with self._changed:
            alike = self._open(request.is_long)
            earlier = takewhile(lambda other: other is not request, alike)
            return 0 if request.running() or request.n_steps else len(list(earlier))

    def give_way(self) -> None:
        """For work on another thread: returns once nobody is waiting for a first answer."""
        with self._changed:
            self._changed.wait_for(lambda: not self._open(long=False), _PATIENCE)
            pause = self._pause_ends - time.monotonic()
        time.sleep(max(pause, 0))

    def _open(self, long: bool) -> list[QueuedWork[Any]]:
        """The long requests, or else the short ones, that are running or that someone awaits."""
        alike = (each for each in self._requests.values() if each.is_long == long)
        return [each for each in alike if not each.done() and (each.n_askers or each.running())]

    def _join(self, key: Hashable, request: QueuedWork[T]) -> QueuedWork[T]:
        limit, alike = queue_limit(), self._open(request.is_long)
        if len(alike) >= limit:
            raise QueueFullError(
                f"The model is busy: its queue holds {limit:,} requests, and is full. Try again "
                "in a moment. The examples and the other pages need no turn."
            )
        if request.is_long and not alike:
            self._stepped_at = time.monotonic()
        self._requests[key] = request
        if self._worker is None:
            self._worker = threading.Thread(target=self._serve, name="model", daemon=True)
            self._worker.start()
        return request

    def _forget(self) -> None:
        """Drop old answers, abandoned work and failures.

        A failure's traceback holds the model, and another try may work.
        """
        age, stale = 0, time.monotonic() - _PATIENCE
        for key, request in reversed(list(self._requests.items())):
            if request.done():
                age += 1
                if age > _KEPT_ANSWERS or request.cancelled() or request.exception():
                    del self._requests[key]
            elif request.is_long and not request.n_askers and request.left_at < stale:
                del self._requests[key]

    def _serve(self) -> None:
        while True:
            self._take_turn()

    def _take_turn(self) -> None:
        with self._changed:
            turn = self._choose()
            if not turn:
                pause = self._pause_ends - time.monotonic()
                self._changed.wait(pause if pause > 0 else _PATIENCE)
                self._forget()
                return
        if turn[0].is_long:
            _step(turn[0])
        else:
            _answer(turn)
        with self._changed:
            now = time.monotonic()
            if turn[0].is_long:
                self._stepped_at = now
            else:
                self._answered_at = [at for at in self._answered_at if at > now - _RECENT_SECONDS]
                self._answered_at += [now] * len(turn)
                pause = min(_PAUSE_AN_ANSWER * len(self._answered_at), _LONGEST_PAUSE)
                self._pause_ends = now + pause
            self._changed.notify_all()

    def _choose(self) -> list[QueuedWork[Any]]:
        """One long request, or the oldest short one with any that can be run together with it."""
        now, short, long = time.monotonic(), self._open(long=False), self._open(long=True)
        is_free = not short and now >= self._pause_ends
        is_overdue = now > self._stepped_at + _PATIENCE
        if long and (is_free or is_overdue):
            return [min(long, key=lambda request: request.n_steps // _STEPS_A_TURN)]
        turn = _first_batch(short) if short else []
        return [request for request in turn if request.set_running_or_notify_cancel()]


def _first_batch(requests: Sequence[QueuedWork[Any]]) -> Sequence[QueuedWork[Any]]:
    """The first request, and the next of its group as far as their tokens fit into one batch."""
    first = requests[0].work
    if not isinstance(first, Batched):
        return requests[:1]
    batched = [request for request in requests if isinstance(request.work, Batched)]
    alike = [request for request in batched if request.work.group == first.group]
    totals = accumulate(request.work.tokens for request in alike)
    n_fitting = sum(total <= _BATCH_TOKENS for total in totals)
    return alike[: max(1, n_fitting)]


def _answer(turn: Sequence[QueuedWork[Any]]) -> None:
    works = [request.work for request in turn]
    results = None
    if len(turn) > 1:
        with suppress(Exception):  # each is then tried alone, so that only the guilty one fails
            results = works[0].run([work.question for work in works])
    for number, (request, work) in enumerate(zip(turn, works, strict=True)):
        request.work = None  # it holds the model, which may be unloaded
        try:
            if results is not None:
                request.set_result(results[number])
            elif isinstance(work, Batched):
                request.set_result(work.run([work.question])[0])
            else:
                request.set_result(work())
        except Exception as error:
            request.set_exception(error)


def _step(request: QueuedWork[Any]) -> None:
    request.n_steps += 1
    try:
        request.share_done = next(request.work)
    except StopIteration as end:
        request.set_result(end.value)
    except Exception as error:
        request.set_exception(error)


QUEUE = ModelQueue()
