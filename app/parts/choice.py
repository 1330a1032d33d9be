"""Choices that are kept in the URL.

Streamlit's ``bind="query-params"`` spells an option by its label, so rewording it would break
links. It serves for numbers, text and switches. Named options go through :func:`_choose`, which
writes their ids.

A bound widget that moves on the page stops updating the URL (Streamlit 1.69). So whatever comes
and goes above one needs a container that is always there.
"""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar, cast

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from cap_core.base.errors import CapError

from .. import labels
from ..data.sweeps import StoredSweep

T = TypeVar("T")

_LARGEST = 2**53 - 1  # that a browser holds exactly
_MEASURES_HELP = (
    "Survival is the share of right answers that stay right. Log-probability is how much less "
    "likely the right answer becomes. The margin is by how much it beats the wrong one of its pair."
)


def one_of(
    label: str, options: Mapping[T, str], key: str, default: T | None = None, **more: Any
) -> T:
    """A row of buttons, from each id's label. These are Markdown, so must be our own words."""
    buttons = partial(st.segmented_control, required=True, wrap=True)
    return cast(T, _choose(buttons, label, options, key, default, **more))


def some_of(
    label: str, options: Mapping[T, str], key: str, default: list[T], **more: Any
) -> list[T]:
    pills = partial(st.pills, selection_mode="multi", wrap=True)
    return list(_choose(pills, label, options, key, default, **more))


def one_listed(
    label: str,
    ids: Iterable[str],
    key: str,
    default: str | None = None,
    format_func: Callable[[str], str] = str,
    **more: Any,
) -> str:
    """A drop-down list, which shows users' text as it is."""
    options = {each: format_func(each) for each in ids}
    return str(_choose(st.selectbox, label, options, key, default, **more))


def some_listed(
    label: str,
    ids: Iterable[str],
    key: str,
    default: list[str],
    format_func: Callable[[str], str] = str,
    **more: Any,
) -> list[str]:
    options = {each: format_func(each) for each in ids}
    return list(_choose(st.multiselect, label, options, key, default, **more))


def one_tab(tabs: Mapping[str, tuple[str, T]], key: str = "view", **more: Any) -> tuple[str, T]:
    """Buttons that switch between the parts of a page, from each id's label and content."""
    titles = {each: title for each, (title, _) in tabs.items()}
    chosen = one_of(key.capitalize(), titles, key, label_visibility="collapsed", **more)
    return chosen, tabs[chosen][1]


def _choose(
    widget: Callable[..., Any],
    label: str,
    options: Mapping[Any, str],
    key: str,
    default: Any,
    aliases: Mapping[str, Any] | None = None,
    **more: Any,
) -> Any:
    """Draw ``widget``, whose value is an id, or a list of them if ``default`` is a list.

    The URL decides when the widget appears and after Back. From then on it follows the widget.
    A link may also name an option by its label, as 0.1.0 did, or by one of its ``aliases``.
    """
    state, several = st.session_state, isinstance(default, list)
    if not several and default not in options:
        default = next(iter(options))
    run = get_script_run_ctx()
    same_page, same_offer = _offer(key, options, default)
    arrived = key not in state or same_page is False or bool(run and run.is_history_navigation)
    linked = st.query_params.get_all(key)
    if arrived:
        ids = {name: each for each, name in options.items()} | dict(aliases or {})
        ids |= {str(each): each for each in options}
        named = list(dict.fromkeys(ids[word] for word in linked if ids.get(word) in options))
        if several:
            state[key] = named[: more.get("max_selections")] if named or linked == [""] else default
        else:
            state[key] = named[-1] if named else default
    else:
        _keep_offered(key, options, default, same_offer)
    chosen = widget(label, list(options), format_func=options.__getitem__, key=key, **more)
    words = [] if chosen == default else list(map(str, chosen if several else [chosen])) or [""]
    if words != linked and not arrived:
        if words:
            st.query_params[key] = words
        else:
            del st.query_params[key]
    return chosen


def kept(key: str, options: Sequence[int], default: int) -> dict[str, Any]:
    """The arguments that keep a number in the URL, even as its range and default change.

    By itself, Streamlit then keeps or resets the value and leaves the URL, which may now mean
    something else. It does rewrite the URL for a value that is set from code.
    """
    same_page, same_offer = _offer(key, options, default)
    if same_page and key in st.session_state:
        _keep_offered(key, options, default, same_offer)
    return {"key": key, "bind": "query-params"}


def _offer(key: str, options: Container[Any], default: Any) -> tuple[bool | None, bool]:
    """Whether ``key`` was last drawn on this page (None if never), and with these options."""
    offered = st.session_state.setdefault("offered", {})
    last, offered[key] = offered.get(key), (st.context.url, options, default)
    return last and last[0] == st.context.url, last == offered[key]


def _keep_offered(key: str, options: Container[Any], default: Any, same_offer: bool) -> None:
    """Setting a value overrules a click that is on its way, so it is done only when needed."""
    value = st.session_state[key]
    if isinstance(default, list):
        value = [item for item in value if item in options]
    elif value is None or value not in options:
        value = default
    if not same_offer or value != st.session_state[key]:
        st.session_state[key] = value


def one_model(sweeps: Sequence[StoredSweep], **more: Any) -> list[StoredSweep]:
    """The sweeps of the chosen model."""
    model = one_listed("Model", key="model", **models_of(sweeps), **more)
    return [sweep for sweep in sweeps if sweep.model_id == model]


def models_of(sweeps: Sequence[StoredSweep]) -> dict[str, Any]:
    """The arguments of a list of models. In a link, any result's id stands for its model."""
    names = {sweep.model_id: sweep.entry.label for sweep in sweeps}
    aliases = {sweep.id: sweep.model_id for sweep in sweeps}
    return {"ids": names, "format_func": names.get, "aliases": aliases}


def one_measure(sweeps: Iterable[StoredSweep]) -> str:
    paired = {sweep.manifest.answers for sweep in sweeps} == {"pair"}
    offered = {m: name for m, name in labels.MEASURES.items() if paired or m != "margin_change"}
    return one_of("Measure", offered, "measure", help=_MEASURES_HELP)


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
