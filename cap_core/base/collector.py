"""Python's garbage collector, set for a process that holds the models' libraries."""

import atexit
import gc
from functools import cache


@cache
def collect_less_often() -> None:
    """Keep the collector from going again and again through the libraries' lasting objects.

    This is for the app and the command line to call. The library leaves its host as it is.
    """
    gc.set_threshold(100_000, 20, 20)
    atexit.register(gc.freeze)
