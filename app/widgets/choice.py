"""Widgets whose values are kept in the page's view, and so in its address (see ``state.py``).

Each takes the ``name`` of its parameter. An option is spelled there by its id, so that rewording a
label breaks no link. A value that the widget does not offer counts as the default.

Further keywords go to Streamlit's widget. ``on_change`` is called once the view holds the new
value. ``flag`` is the command line's flag for the same thing (see ``messages.py``).
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar, cast

import streamlit as st

from cap_core.figures import labels

from ..data.sweeps import StoredSweep
from . import state
from .messages import name_control

T = TypeVar("T")

_LARGEST = 2**53 - 1  # that a browser holds exactly
_MEASURES_HELP = (
    "Survival is the share of right answers that stay right. Log-probability is how much less "
    "likely the right answer becomes. The margin is by how much it beats the wrong one of its pair."
)


def one_of(
    label: str, options: Mapping[T, str], name: str, default: T | None = None, **more: Any
) -> T:
    """A row of buttons, from each id's label. These are Markdown, so must be our own words."""
    usual = default if default in options else next(iter(options))
    chosen = _one(name, options, usual)
    buttons = partial(st.segmented_control, required=True, wrap=True, format_func=options.get)
    _draw(buttons, label, name, chosen, usual, options=list(options), default=chosen, **more)
    return cast(T, chosen)


def some_of(
    label: str, options: Mapping[T, str], name: str, default: list[T], **more: Any
) -> list[T]:
    """Buttons of which any number may be on."""
    chosen = _several(name, options, default)
    pills = partial(st.pills, selection_mode="multi", wrap=True, format_func=options.get)
    _draw(pills, label, name, chosen, default, options=list(options), default=chosen, **more)
    return chosen


def one_listed(
    label: str,
    ids: Iterable[str],
    name: str,
    default: str | None = None,
    format_func: Callable[[str], str] = str,
    **more: Any,
) -> str:
    """A drop-down list, which shows users' text as it is. It may ``accept_new_options``."""
    options = list(dict.fromkeys(ids))
    usual = default if default in options else options[0]
    options = _with_typed(name, options, more)
    chosen = str(_one(name, options, usual))
    box = partial(st.selectbox, options=options, format_func=format_func)
    _draw(box, label, name, chosen, usual, index=options.index(chosen), **more)
    return chosen


def one_or_none(
    label: str, ids: Iterable[str], name: str, format_func: Callable[[str], str] = str, **more: Any
) -> str | None:
    """A drop-down list that starts empty and can be cleared. It may ``accept_new_options``."""
    options = _with_typed(name, list(ids), more)
    chosen = _one(name, options, None)
    box = partial(st.selectbox, options=options, index=None, format_func=format_func)
    _draw(box, label, name, chosen, None, **more)
    return chosen


def some_listed(
    label: str,
    ids: Iterable[str],
    name: str,
    default: list[str],
    format_func: Callable[[str], str] = str,
    **more: Any,
) -> list[str]:
    options = list(ids)
    chosen = _several(name, options, default)[: more.get("max_selections")]
    box = partial(st.multiselect, options=options, format_func=format_func)
    _draw(box, label, name, chosen, default, default=chosen, **more)
    return chosen


def one_tab(tabs: Mapping[str, tuple[str, T]], name: str = "view", **more: Any) -> tuple[str, T]:
    """Buttons that switch between the parts of a page, from each id's label and content."""
    titles = {each: title for each, (title, _) in tabs.items()}
    chosen = one_of(name.capitalize(), titles, name, label_visibility="collapsed", **more)
    return chosen, tabs[chosen][1]


def text(label: str, name: str, default: str = "", *, area: bool = False, **more: Any) -> str:
    """A line of text, or several lines in an ``area``."""
    typed = state.get(name, default)
    box = st.text_area if area else st.text_input
    _draw(box, label, name, typed, default, value=typed, **more)
    return typed


def switch(label: str, name: str, default: bool = False, **more: Any) -> bool:
    on = _is_on(name, default)
    _draw(st.toggle, label, name, on, default, value=on, **more)
    return on


def expander(label: str, name: str, default: bool = False, **more: Any) -> Any:
    """Use it in a ``with``. Its ``open`` says whether its content is worth making."""
    # `expanded` is part of an expander's identity, so it must not follow the view.
    is_open = _is_on(name, default)
    return _draw(st.expander, label, name, is_open, default, expanded=default, **more)


def whole_number(
    label: str, name: str, default: int, least: int = -_LARGEST, most: int = _LARGEST, **more: Any
) -> int:
    number = _number(name, range(least, most + 1), default)
    box = partial(st.number_input, min_value=least, max_value=most)
    _draw(box, label, name, number, default, value=number, **more)
    return number


def slider(label: str, numbers: Sequence[int], name: str, default: int, **more: Any) -> int:
    """One of ``numbers``. If there is only one, nothing is drawn."""
    if len(numbers) == 1:
        return numbers[0]
    number = _number(name, numbers, default)
    _draw(st.select_slider, label, name, number, default, options=numbers, value=number, **more)
    return number


def page_number(n_pages: int, name: str = "page", **more: Any) -> int:
    """From 1. If there is only one page, nothing is drawn."""
    if n_pages <= 1:
        return 1
    number = _number(name, range(1, n_pages + 1), 1)
    _draw(st.pagination, n_pages, name, number, 1, default=number, **more)
    return number


def one_layer(layers: list[int], default: int, **more: Any) -> int:
    return slider("Layer", layers, "layer", default, **more)


def one_measure(sweeps: Iterable[StoredSweep], if_pooled: bool = False) -> str:
    """``if_pooled`` also offers survival without the items that had nothing to pool."""
    manifests = [sweep.manifest for sweep in sweeps]
    offered, hint = dict(labels.MEASURES), _MEASURES_HELP
    if {manifest.answers for manifest in manifests} != {"pair"}:
        del offered["margin_change"]
    if if_pooled and not all(manifest.sets_apart for manifest in manifests):
        hint += " Survival if pooled leaves out the answers that had nothing to pool."
    else:
        del offered["pooled_survival"]
    return one_of("Measure", offered, "measure", help=hint)


def one_model(sweeps: Sequence[StoredSweep], **more: Any) -> list[StoredSweep]:
    """The sweeps of the chosen model."""
    names = model_names(sweeps, "model")
    model = one_listed("Model", names, "model", format_func=names.__getitem__, **more)
    return [sweep for sweep in sweeps if sweep.model_id == model]


def model_names(sweeps: Sequence[StoredSweep], name: str) -> dict[str, str]:
    """Each model's label by its id, for the choice ``name``.

    A link to one result names that result, so this also turns it into its model in the view.
    """
    model_of = {sweep.id: sweep.model_id for sweep in sweeps}
    if linked := state.get_all(name):
        state.update(**{name: [model_of.get(word, word) for word in linked]})
    return {sweep.model_id: sweep.entry.label for sweep in sweeps}


def examples_row(
    examples: Mapping[str, T],
    shown: T | None,
    use: Callable[[T], None],
    label: str = "Or try an example",
) -> None:
    """Examples by title. The view keeps the inputs that ``use`` fills in, not the example."""
    key = state.key("example")

    def pick() -> None:
        if title := st.session_state[key]:
            use(examples[title])

    st.session_state[key] = next((t for t, e in examples.items() if e == shown), None)
    st.pills(label, list(examples), key=key, on_change=pick, wrap=True)


def _draw(
    widget: Callable[..., T],
    label: object,
    name: str,
    shown: object,
    usual: object,
    /,
    on_change: Callable[[], None] | None = None,
    flag: str | None = None,
    **more: Any,
) -> T:
    """Draw ``widget`` with the value ``shown``, and put any change to it in the view."""
    key = state.key(name)

    def changed() -> None:
        value = st.session_state[key]
        state.update(**{name: None if value == usual else value})
        if on_change:
            on_change()

    if flag:
        name_control(flag, str(label))
    # Setting a value overrules a click that is on its way, so it is done only when needed.
    if key not in st.session_state or st.session_state[key] != shown:
        st.session_state[key] = shown
    return widget(label, key=key, on_change=changed, **more)


def _one(name: str, options: Iterable[T], default: T | None) -> T | None:
    linked = _offered(name, options)
    return linked[-1] if linked else default


def _several(name: str, options: Iterable[T], default: list[T]) -> list[T]:
    if state.get_all(name) == [""]:
        return []
    return _offered(name, options) or list(default)


def _offered(name: str, options: Iterable[T]) -> list[T]:
    """The options that the view names, each once."""
    by_word = {str(option): option for option in options}
    return [by_word[word] for word in dict.fromkeys(state.get_all(name)) if word in by_word]


def _with_typed(name: str, options: list[str], more: Mapping[str, Any]) -> list[str]:
    """The options, and the one that was typed, if the list accepts new ones."""
    typed = state.get(name)
    if more.get("accept_new_options") and typed and typed not in options:
        return [*options, typed]
    return options


def _number(name: str, allowed: Sequence[int], default: int) -> int:
    try:
        number = int(state.get(name))
    except ValueError:
        return default
    return number if number in allowed else default


def _is_on(name: str, default: bool) -> bool:
    return {"true": True, "false": False}.get(state.get(name).lower(), default)
