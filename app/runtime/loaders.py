"""Background jobs that load the parser and the models, which stay loaded within a budget of memory.

Model libraries are imported here, on the worker thread, so that no page waits for them.
"""

import gc
import os
import threading
import time
from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING, Any

from cap_core.base.progress import Progress
from cap_core.text.tree import Parse, Parser

from ..data.cache import cached
from .access import model_memory
from .background import IMPORTING, Job, T

if TYPE_CHECKING:
    from cap_core.models.encoder import Encoder
    from cap_core.models.language_model import LanguageModel

Plan = tuple[int, Callable[[], T]]
"""A model's size in bytes, and the call that loads it."""


class LoadedModels:
    """Loads one model at a time, and first unloads the least recently used to make room.

    A model that is larger than the whole budget is loaded alone. Each stays for ``stay`` seconds
    at least, or two pages that want different models could unload each other's for ever.
    """

    def __init__(self, budget: Callable[[], float], stay: float = 5) -> None:
        self._budget, self._stay = budget, stay
        self._jobs: dict[Hashable, Job[Any]] = {}  # least recently used first
        self._loaded: dict[Job[Any], tuple[int, float]] = {}  # each one's size, and since when
        self._sizes: dict[Job[Any], int] = {}
        self._lock, self._loading = threading.Lock(), threading.Lock()

    def job(self, key: Hashable, plan: Callable[[Progress], Plan[T]]) -> Job[T]:
        def work(progress: Progress) -> T:
            size, load = plan(progress)
            _leave_a_core()
            self._sizes[job] = size
            with self._loading:
                self._make_room(size)
                job.result = model = load()
                self._loaded[job] = size, time.monotonic()
                return model

        with self._lock:
            job = self._jobs.pop(key, Job("Loading the model", work))
            self._jobs[key] = job
            return job

    def fit_together(self, jobs: Iterable[Job[Any]]) -> bool:
        """They are taken to, until each one's size is known."""
        sizes = [self._sizes.get(job, 0) for job in set(jobs)]
        return len(sizes) < 2 or not all(sizes) or sum(sizes) <= self._budget()

    def _make_room(self, needed: int) -> None:
        room = self._budget() - needed
        while self._loaded and sum(size for size, _ in self._loaded.values()) > room:
            with self._lock:
                oldest = next(job for job in self._jobs.values() if job in self._loaded)
            _, since = self._loaded.pop(oldest)
            time.sleep(max(0, since + self._stay - time.monotonic()))
            oldest.unload()
            gc.collect()  # a model's parts refer to each other


def language_model(name: str) -> "Job[LanguageModel]":
    def plan(progress: Progress) -> "Plan[LanguageModel]":
        with IMPORTING:
            from cap_core.models.loading import load_named
            from cap_core.models.sizes import language_model_bytes
        size = language_model_bytes(name, progress)
        return size, lambda: load_named(name, "auto", "float32", progress)

    return _MODELS.job(("language model", name), plan)


def fit_together(names: Iterable[str]) -> bool:
    return _MODELS.fit_together(map(language_model, names))


def encoder(name: str, revision: str | None = None) -> "Job[Encoder]":
    def plan(progress: Progress) -> "Plan[Encoder]":
        with IMPORTING:
            from cap_core.models.encoder import load_encoder
            from cap_core.models.sizes import encoder_bytes
        size = encoder_bytes(name, progress, revision)
        return size, lambda: load_encoder(name, progress=progress, revision=revision)

    return _MODELS.job(("encoder", name, revision), plan)


@cached(256)
def parsed(text: str) -> Parse:
    """The parse of a text that a visitor typed."""
    return PARSER.wait().parse([text])[0]


def _load_parser(progress: Progress) -> Parser:
    with IMPORTING:
        from cap_core.parsers.spacy_parser import default_parser
    return default_parser(progress)


def _leave_a_core() -> None:
    """A model's threads wait for each other, so a page that interrupts one stalls them all."""
    if "CAP_PUBLIC" in os.environ and "OMP_NUM_THREADS" not in os.environ:
        import torch

        torch.set_num_threads(max(1, min(torch.get_num_threads(), (os.cpu_count() or 1) - 1)))


def _budget() -> float:
    from cap_core.models.hardware import choose_device, total_memory

    return model_memory(total_memory(choose_device("auto")))


PARSER = Job("Loading the parser", _load_parser)
_MODELS = LoadedModels(_budget)
