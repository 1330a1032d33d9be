"""Inputs made from the options that cap_core/spec declares. Each is kept in the URL."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import streamlit as st

from cap_core.spec.pooling import CapSettings, Pooling, SpanOptions, Variant

from .choice import one_listed, whole_number

VARIANTS = [name for name in Pooling.options() if name not in SpanOptions.options()]
_OPTIONS = {name: option for name, option in CapSettings.options().items() if option.label}
_KEEP_SPANS = {*Variant.options(), "joint"}


def option_inputs(
    names: Iterable[str], on_change: Callable[[], None] | None = None
) -> dict[str, Any]:
    """Draw those that have an input, switches last, and return their values.

    ``on_change`` is called when the prompt's tokens or their spans may have changed.
    """
    shown = sorted((name for name in names if name in _OPTIONS), key=lambda n: _on(n) is not None)
    return {name: _input(name, None if name in _KEEP_SPANS else on_change) for name in shown}


def variant_state(settings: Pooling) -> dict[str, object]:
    """What a link needs, to open the inputs on a sweep's settings."""
    return {
        str(_OPTIONS[name].key): value if _on(name) is None else "true"
        for name, value in settings.changed().items()
        if name in _OPTIONS and value not in tuple(_OPTIONS[name].unlisted)
    }


def _input(name: str, on_change: Callable[[], None] | None) -> Any:
    option, default = _OPTIONS[name], CapSettings.default(name)
    label, key = str(option.label), str(option.key)
    bound: dict[str, Any] = {"key": key, "bind": "query-params", "on_change": on_change}
    if (on := _on(name)) is not None:
        return on if st.toggle(label, **bound) else default
    if option.choices:
        words = option.choices if isinstance(option.choices, Mapping) else {}
        names = {each: words.get(each, each).capitalize() for each in option.choices}
        return one_listed(label, names, key, default, names.__getitem__, on_change=on_change)
    if isinstance(default, int):
        limits = {"least": option.least, "most": option.most_in_app}
        given = {end: limit for end, limit in limits.items() if limit is not None}
        return whole_number(label, key, default, on_change=on_change, **given)
    return (
        st.text_input(label, str(default or ""), placeholder=option.placeholder, **bound) or default
    )


def _on(name: str) -> bool | str | None:
    """What a switch stands for when it is on. A switch is a flag, or two choices without names."""
    choices, default = _OPTIONS[name].choices, CapSettings.default(name)
    if isinstance(default, bool):
        return not default
    is_pair = len(choices) == 2 and not isinstance(choices, Mapping)
    return next(each for each in choices if each != default) if is_pair else None
