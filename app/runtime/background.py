"""Slow set-up that runs beside the pages."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress
from cap_core.corpora.fetching import Located, fetch
from cap_core.corpora.resources import BLIMP, CHIP, TREEBANK, WORDNET, Resource

T = TypeVar("T")

IMPORTING = threading.Lock()
"""torch, spaCy and SciPy share dependencies, which two threads cannot safely import at once."""


class _Cancelled(Exception):
    """Unwinds a job from its next report of progress."""


class Job(Generic[T]):
    """Work that is done once, for all sessions, and can be watched from any of them."""

    def __init__(self, title: str, work: Callable[[Progress], T]) -> None:
        self.result: T | None = None
        self.error: str | None = None
        self.cancelled = False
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
            self.error, self.cancelled = None, False
            threading.Thread(target=self._run, daemon=True).start()

    def unload(self) -> None:
        """Let go of the result. The next start works it out again."""
        with self._claim:
            self.result = None

    def cancel(self) -> None:
        self.cancelled = True

    def wait(self) -> T:
        self.start()
        with self._claim:
            if self.result is None:
                raise CapError(self.error)
            return self.result

    def _run(self) -> None:
        def report(what: str, done: int, total: int | None) -> None:
            if self.cancelled:
                raise _Cancelled
            self.status = (what, done, total)

        try:
            self.result = self._work(report)
        except _Cancelled:
            self.error = "Stopped."
        except (CapError, OSError) as error:
            self.error = str(error)
        except Exception as error:  # a page that waits on this job must learn that it ended
            logging.getLogger(__name__).exception("%s failed", self.status[0])
            self.error = f"{self.status[0]} failed ({error}). The server's log has the details."
        finally:
            self._claim.release()


DOWNLOADS: dict[Resource, Job[Located]] = {
    resource: Job(f"Fetching {resource.title}", partial(fetch, resource))
    for resource in (WORDNET, TREEBANK, CHIP, BLIMP)
}
