"""Inputs made from the options that cap_core/spec declares. Each is kept in the page's view."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from cap_core.pooling.options import CapSettings, Pooling, SpanOptions

from . import choice

VARIANTS = [name for name in Pooling.options() if name not in SpanOptions.options()]
_OPTIONS = {name: option for name, option in CapSettings.options().items() if option.label}


def option_inputs(
    names: Iterable[str], on_change: Callable[[], None] | None = None
) -> dict[str, Any]:
    """Draw the options that have an input, with the switches last, and return their values."""
    shown = [name for name in names if name in _OPTIONS]
    shown.sort(key=lambda name: _value_when_on(name) is not None)
    return {name: _input(name, on_change) for name in shown}


def variant_state(settings: Pooling) -> dict[str, object]:
    """The parameters of a link that opens the inputs on a sweep's settings."""
    parameters: dict[str, object] = {}
    for name, option in _OPTIONS.items():
        if name not in Pooling.options():
            continue
        if (value := getattr(settings, name)) != CapSettings.default(name):
            parameters[str(option.key)] = value if _value_when_on(name) is None else "true"
    return parameters


def _input(name: str, on_change: Callable[[], None] | None) -> Any:
    option, default = _OPTIONS[name], CapSettings.default(name)
    label, key = str(option.label), str(option.key)
    shared: dict[str, Any] = {"on_change": on_change, "flag": f"--{option.flag}"}
    if (on := _value_when_on(name)) is not None:
        return on if choice.switch(label, key, **shared) else default
    if option.choices:
        words = option.choices if isinstance(option.choices, Mapping) else {}
        names = {each: words.get(each, each).capitalize() for each in option.choices}
        return choice.one_listed(label, names, key, default, names.__getitem__, **shared)
    if isinstance(default, int):
        limits = {"least": option.least, "most": option.most_in_app}
        given = {end: limit for end, limit in limits.items() if limit is not None}
        return choice.whole_number(label, key, default, **shared, **given)
    typed = choice.text(label, key, str(default or ""), placeholder=option.placeholder, **shared)
    return typed or default


def _value_when_on(name: str) -> bool | str | None:
    """None unless the option is drawn as a switch: a flag, or two choices that have no names."""
    choices, default = _OPTIONS[name].choices, CapSettings.default(name)
    if isinstance(default, bool):
        return not default
    is_pair = len(choices) == 2 and not isinstance(choices, Mapping)
    return next(each for each in choices if each != default) if is_pair else None
