"""Background jobs that load the parser and the models.

Model libraries are imported here, on the worker thread, so that no page waits for them.
"""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Generic

from cap_core.corpora.item import Item
from cap_core.progress import Progress
from cap_core.results.folder import ResultFolder
from cap_core.results.probe_manifest import ProbeManifest
from cap_core.results.sweep_manifest import GIVEN_PARSES, SweepSettings
from cap_core.study.dataset import Dataset
from cap_core.study.phrase_sets import with_splits
from cap_core.text.tree import Parser

from .background import IMPORTING, Job, T

if TYPE_CHECKING:
    from cap_core.models.encoder import Encoder
    from cap_core.models.language_model import LanguageModel

MAX_LOADED = 2


class Shelf(Generic[T]):
    """Models of one kind. Loading one forgets the least recently used, past the limit."""

    def __init__(self, load: Callable[[str, Progress], T]) -> None:
        self._load = load
        self._jobs: dict[str, Job[T]] = {}
        self._lock = threading.Lock()

    def job(self, name: str) -> Job[T]:
        def work(progress: Progress) -> T:
            model = self._load(name, progress)
            with self._lock:
                loaded = [other for other, job in self._jobs.items() if job.result is not None]
                for other in loaded[: max(0, len(loaded) + 1 - MAX_LOADED)]:
                    del self._jobs[other]
            return model

        with self._lock:
            known = name in self._jobs
            self._jobs[name] = self._jobs.pop(name) if known else Job("Loading the model", work)
            return self._jobs[name]


def _load_parser(progress: Progress) -> Parser:
    with IMPORTING:
        from cap_core.text.spacy_parser import default_parser
    return default_parser(progress)


def _load_model(name: str, progress: Progress) -> "LanguageModel":
    with IMPORTING:
        from cap_core.models.loading import load_named
    return load_named(name, "auto", "float32", progress)[1]


def _load_encoder(name: str, progress: Progress) -> "Encoder":
    with IMPORTING:
        from cap_core.models.encoder import load_encoder
    return load_encoder(name, progress=progress)


def score_phrases(dataset: Dataset, fitted: ResultFolder[ProbeManifest]) -> None:
    """Store the scores that are missing. The caller waits."""
    with IMPORTING:
        import cap_core.composition.scoring  # noqa: F401
        from cap_core.jobs.scores import fitted_scores
    fitted_scores(with_splits(dataset.phrases, PARSER.wait), fitted)


def sweep_items(items: list[Item], settings: SweepSettings, out: Path, progress: Progress) -> None:
    """On the model that the live page shares. The caller waits."""
    model = MODELS.job(settings.model).wait()
    if settings.needs_parse and settings.parser != GIVEN_PARSES:
        PARSER.wait()
    with IMPORTING:
        from cap_core.jobs.items import worded
        from cap_core.jobs.sweep import run_sweep
    run_sweep(settings, out, progress=progress, model=model, items=worded(items, settings))


PARSER = Job("Loading the parser", _load_parser)
MODELS = Shelf(_load_model)
ENCODERS = Shelf(_load_encoder)
