"""Choices that are kept in the URL."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, cast

import streamlit as st

T = TypeVar("T")


def one_of(
    label: str, names: Mapping[T, str], key: str, default: T | None = None, **more: Any
) -> T:
    """A row of buttons, opening on the first. Names are read as Markdown, so must be ours."""
    chosen = st.segmented_control(
        label,
        list(names),
        default=default if default in names else next(iter(names)),
        format_func=names.__getitem__,
        required=True,
        key=key,
        bind="query-params",
        **more,
    )
    return cast(T, chosen)


def one_listed(label: str, options: Iterable[str], key: str, **more: Any) -> str:
    """A drop-down list, which shows users' text as it is."""
    listed = list(dict.fromkeys(options))
    return str(st.selectbox(label, listed, key=key, bind="query-params", **more))
