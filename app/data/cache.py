"""The one way to keep what was read or computed. Visitors share it, so nothing may change it."""

from collections.abc import Callable
from functools import wraps
from hashlib import sha256
from inspect import signature
from typing import Any, ParamSpec, TypeVar

import pandas as pd
import streamlit as st

from cap_core.results.catalog import Entry

P = ParamSpec("P")
R = TypeVar("R")


def cached(size: int = 1, doing: str = "") -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Keep the last ``size`` values of a function or method, and show ``doing`` while it runs.

    An argument is an entry, a table, an object with a ``cache_key``, a plain value, or a sequence
    or dict of these.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        def stored(key: str, _compute: Callable[[], R]) -> R:
            return _compute()

        stored.__qualname__ = f"{function.__module__}.{function.__qualname__}"  # names the cache
        kept = st.cache_resource(max_entries=size, show_spinner=doing or False)(stored)
        parameters = signature(function)

        @wraps(function)
        def call(*args: P.args, **named: P.kwargs) -> R:
            given = parameters.bind(*args, **named)
            given.apply_defaults()
            key = key_of((*given.args, *given.kwargs.items()))
            return kept(key, lambda: function(*args, **named))

        return call

    return decorate


def key_of(value: Any) -> str:
    """A short text that stands for an argument, so a ``cache_key`` can be worked out once."""
    return sha256(ascii(_key(value)).encode()).hexdigest()


def _key(value: Any) -> Any:
    if isinstance(value, Entry):  # the time tells a folder from one that was made afresh
        return value.folder.path, value.folder.manifest.created
    if isinstance(value, pd.DataFrame):
        return list(value), sha256(pd.util.hash_pandas_object(value).to_numpy()).hexdigest()
    if isinstance(value, dict):
        return _key(list(value.items()))
    if isinstance(value, tuple | list):
        return tuple(map(_key, value))
    return _key(value.cache_key) if hasattr(value, "cache_key") else value
