"""The one way to keep what was read or computed. Visitors share it, so nothing may change it."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

import streamlit as st

from cap_core.analysis.sweeps import Sweep
from cap_core.results.catalog import Entry

P = ParamSpec("P")
R = TypeVar("R")


def cached(size: int = 1, doing: str = "") -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Keep the last ``size`` values of a function or method, and show ``doing`` while it runs.

    An argument is a result, an object with a ``cache_key``, a plain value or a tuple of these.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        def stored(key: str, _compute: Callable[[], R]) -> R:
            return _compute()

        stored.__qualname__ = f"{function.__module__}.{function.__qualname__}"  # names the cache
        kept = st.cache_resource(stored, max_entries=size, show_spinner=doing or False)

        @wraps(function)
        def call(*args: P.args, **named: P.kwargs) -> R:
            key = repr(_key((*args, *named.items())))
            return cast(R, kept(key, lambda: function(*args, **named)))

        return call

    return decorate


def _key(value: Any) -> Any:
    if isinstance(value, Entry):  # the time tells a folder from one that was made afresh
        return value.folder.path, value.folder.manifest.created
    if isinstance(value, Sweep):
        return _key((value.entry, value.among))
    if isinstance(value, tuple):
        return tuple(map(_key, value))
    return _key(value.cache_key) if hasattr(value, "cache_key") else value
