"""Slow set-up that runs beside the pages: downloads, and loading the parser and the models.

Model libraries are imported here, on the worker thread, so that no page waits for them.
"""

import logging
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeVar

from cap_core.corpora.fetching import Located, fetch
from cap_core.corpora.resources import WORDNET
from cap_core.errors import CapError
from cap_core.progress import Progress
from cap_core.text.tree import Parser

if TYPE_CHECKING:
    from cap_core.models.language_model import LanguageModel

T = TypeVar("T")

MAX_MODELS = 2

# torch and spaCy import one another's dependencies, which is not safe from two threads at once.
_IMPORTING = threading.Lock()


class Job(Generic[T]):
    """Work that is done once, for all sessions, and can be watched from any of them."""

    def __init__(self, title: str, work: Callable[[Progress], T]) -> None:
        self.result: T | None = None
        self.error: str | None = None
        self.status: tuple[str, int, int | None] = (title, 0, None)
        self._work = work
        self._claim = threading.Lock()

    @property
    def finished(self) -> bool:
        return self.result is not None or self.error is not None

    @property
    def running(self) -> bool:
        return self._claim.locked()

    def start(self) -> None:
        """Begin, or begin again after a failure. Does nothing while running or once done."""
        if self.result is None and self._claim.acquire(blocking=False):
            self.error = None
            threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        def report(what: str, done: int, total: int | None) -> None:
            self.status = (what, done, total)

        try:
            self.result = self._work(report)
        except (CapError, OSError) as error:
            self.error = str(error)
        except Exception as error:  # a page that waits on this job must learn that it ended
            logging.getLogger(__name__).exception("%s failed", self.status[0])
            self.error = f"{self.status[0]} failed ({error}). The server's log has the details."
        finally:
            self._claim.release()


def _load_parser(progress: Progress) -> Parser:
    with _IMPORTING:
        from cap_core.text.spacy_parser import default_parser
    return default_parser(progress)


PARSER = Job("Loading the parser", _load_parser)
WORDNET_DOWNLOAD: Job[Located] = Job("Fetching WordNet", lambda progress: fetch(WORDNET, progress))

_models: dict[str, Job["LanguageModel"]] = {}
_models_lock = threading.Lock()


def model_job(name: str) -> Job["LanguageModel"]:
    """The job that loads a model. Starting one forgets the least recently used, past the limit."""

    def load(progress: Progress) -> "LanguageModel":
        with _IMPORTING:
            from cap_core.models.files import fetch_model
            from cap_core.models.loading import load_model
        fetch_model(name, progress)
        progress("Loading the model", 0, None)
        with _models_lock:
            loaded = [other for other, job in _models.items() if job.result is not None]
            for other in loaded[: max(0, len(loaded) + 1 - MAX_MODELS)]:
                del _models[other]
        return load_model(name)

    with _models_lock:
        _models[name] = _models.pop(name, None) or Job("Loading the model", load)
        return _models[name]
