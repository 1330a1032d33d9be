"""Choices that are kept in the URL. A link names an option by its label, so labels must stay."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

import streamlit as st

from cap_core.errors import CapError

T = TypeVar("T")


def one_of(
    label: str, options: Mapping[T, str], key: str, default: T | None = None, **more: Any
) -> T:
    """A row of buttons, opening on the first. Their labels are Markdown, so must be ours."""
    chosen = st.segmented_control(
        label,
        list(options),
        default=default if default in options else next(iter(options)),
        format_func=options.__getitem__,
        required=True,
        key=key,
        bind="query-params",
        wrap=True,
        **more,
    )
    return cast(T, chosen)


def one_view(views: Mapping[str, T], key: str = "view", **more: Any) -> tuple[str, T]:
    """Buttons that switch between the parts of a page."""
    names = {name: name for name in views}
    name = one_of(key.capitalize(), names, key, label_visibility="collapsed", **more)
    return name, views[name]


def some_of(label: str, options: Mapping[T, str], key: str, default: Sequence[T]) -> list[T]:
    return st.pills(
        label,
        list(options),
        selection_mode="multi",
        default=default,
        format_func=options.__getitem__,
        key=key,
        bind="query-params",
        wrap=True,
    )


def one_listed(label: str, options: Iterable[str], key: str, **more: Any) -> str:
    """A drop-down list, which shows users' text as it is."""
    listed = list(dict.fromkeys(options))
    return str(st.selectbox(label, listed, key=key, bind="query-params", **more))


def whole_number(label: str, key: str, default: int, **more: Any) -> int:
    try:
        return int(st.number_input(label, value=default, key=key, bind="query-params", **more))
    except OverflowError:  # Streamlit passes over any other bad number in a link
        raise CapError(f"The link’s “{key}” is too large. Remove it from the address.") from None


def examples_row(examples: Mapping[str, T], shown: T | None, use: Callable[[T], None]) -> None:
    """Examples by title. The URL keeps the inputs that ``use`` fills in, not the example."""

    def pick() -> None:
        if title := st.session_state["example"]:
            use(examples[title])

    st.session_state["example"] = next((t for t, e in examples.items() if e == shown), None)
    st.pills("Or try an example", list(examples), key="example", on_change=pick, wrap=True)
