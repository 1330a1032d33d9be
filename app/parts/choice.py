"""Choices that are kept in the URL. A link names an option by its label, so labels must stay.

A widget that moves on the page stops updating the URL (Streamlit 1.69). So whatever comes and goes
above one needs a container that is always there.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

import streamlit as st

from cap_core.base.errors import CapError

T = TypeVar("T")

_LARGEST = 2**53 - 1  # that a browser holds exactly


def kept(key: str, options: Sequence[Any], default: Any) -> dict[str, Any]:
    """The arguments that keep a widget in the URL, even as its options and default change.

    By itself, Streamlit then keeps or resets the value and leaves the URL, which may now mean
    something else. It does rewrite the URL for a value that is set from code.
    """
    state, page = st.session_state, st.context.url
    last_page, *last = state.setdefault("offered", {}).get(key, (False,))
    state["offered"][key] = page, options, default
    if last_page == page and key in state:
        value = state[key]
        if isinstance(default, list):
            value = [item for item in value if item in options]
        elif value is None or value not in options:
            value = default
        if last != [options, default] or value != state[key]:
            state[key] = value
    return {"key": key, "bind": "query-params"}


def one_of(
    label: str, options: Mapping[T, str], key: str, default: T | None = None, **more: Any
) -> T:
    """A row of buttons, opening on the first. Their labels are Markdown, so must be ours."""
    default = default if default in options else next(iter(options))
    chosen = st.segmented_control(
        label,
        list(options),
        default=default,
        format_func=options.__getitem__,
        required=True,
        wrap=True,
        **kept(key, list(options), default),
        **more,
    )
    return cast(T, chosen)


def one_view(views: Mapping[str, T], key: str = "view", **more: Any) -> tuple[str, T]:
    """Buttons that switch between the parts of a page."""
    names = {name: name for name in views}
    name = one_of(key.capitalize(), names, key, label_visibility="collapsed", **more)
    return name, views[name]


def some_of(label: str, options: Mapping[T, str], key: str, default: list[T]) -> list[T]:
    return st.pills(
        label,
        list(options),
        selection_mode="multi",
        default=default,
        format_func=options.__getitem__,
        wrap=True,
        **kept(key, list(options), default),
    )


def one_listed(
    label: str, options: Iterable[str], key: str, default: str | None = None, **more: Any
) -> str:
    """A drop-down list, which shows users' text as it is."""
    listed = list(dict.fromkeys(options))
    index = listed.index(default) if default in listed else 0
    return str(st.selectbox(label, listed, index, **kept(key, listed, listed[index]), **more))


def some_listed(
    label: str, options: list[str], key: str, default: list[str], **more: Any
) -> list[str]:
    return st.multiselect(label, options, default, **kept(key, options, default), **more)


def one_layer(layers: list[int], default: int, **more: Any) -> int:
    if len(layers) == 1:
        return layers[0]
    return st.select_slider("Layer", layers, default, **kept("layer", layers, default), **more)


def whole_number(
    label: str, key: str, default: int, least: int = -_LARGEST, most: int = _LARGEST, **more: Any
) -> int:
    bound = kept(key, range(least, most + 1), default)
    try:
        return int(st.number_input(label, least, most, default, **bound, **more))
    except OverflowError:  # Streamlit passes over any other bad number in a link
        raise CapError(f"The link’s “{key}” is too large. Remove it from the address.") from None


def examples_row(examples: Mapping[str, T], shown: T | None, use: Callable[[T], None]) -> None:
    """Examples by title. The URL keeps the inputs that ``use`` fills in, not the example."""

    def pick() -> None:
        if title := st.session_state["example"]:
            use(examples[title])

    st.session_state["example"] = next((t for t, e in examples.items() if e == shown), None)
    st.pills("Or try an example", list(examples), key="example", on_change=pick, wrap=True)
