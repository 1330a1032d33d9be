"""The models that stay loaded, within a budget of memory."""

import gc
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from cap_core.base.progress import Progress

from .background import Job, T


class _Loaded(NamedTuple):
    size: int
    since: float


class LoadedModels:
    """Loads one model at a time, and first unloads the least recently used to make room.

    A model that is larger than the whole budget is loaded alone. Each stays for ``stay`` seconds
    at least, or two pages that want different models could unload each other's for ever.
    """

    def __init__(self, budget: Callable[[], float], stay: float = 5) -> None:
        self._budget, self._stay = budget, stay
        self._jobs: dict[Hashable, Job[Any]] = {}  # least recently used first
        self._loaded: dict[Job[Any], _Loaded] = {}
        self._lock, self._loading = threading.Lock(), threading.Lock()

    def job(
        self, name: str, measure: Callable[..., int], load: Callable[..., T], *more: Hashable
    ) -> Job[T]:
        """``measure`` gives the size in bytes. Both get the name, a ``Progress`` and ``more``."""

        def work(progress: Progress) -> T:
            size = measure(name, progress, *more)
            with self._loading:
                self._make_room(size)
                job.result = model = load(name, progress, *more)
                self._loaded[job] = _Loaded(size, time.monotonic())
                return model

        with self._lock:
            job = self._jobs.pop((name, load, more), Job("Loading the model", work))
            self._jobs[name, load, more] = job
            return job

    def _make_room(self, size: int) -> None:
        room = self._budget() - size
        while self._loaded and sum(held.size for held in self._loaded.values()) > room:
            with self._lock:
                oldest = next(job for job in self._jobs.values() if job in self._loaded)
            time.sleep(max(0, self._loaded.pop(oldest).since + self._stay - time.monotonic()))
            oldest.unload()
            gc.collect()  # a model's parts refer to each other
