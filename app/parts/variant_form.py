"""The variants of the method, as inputs that are kept in the URL."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import streamlit as st

from cap_core.spec.pooling import PLAIN, SITE_NAMES, Variant
from cap_core.spec.sweep import SweepSettings

_SITES = {site: name.capitalize() for site, name in SITE_NAMES.items()}
_START_TOKENS = {"tokenizer": "The model’s own", "on": "On", "off": "Off"}
_JOINTS = {"auto": "A space where one belongs", "space": "Always a space", "none": "As typed"}
_TOGGLES: dict[str, tuple[str, str, object]] = {  # key in the URL: label, setting, value when on
    "norm": ("Keep the span’s mean norm", "norm_preserving", True),
    "broadcast": ("Keep the length (broadcast)", "broadcast", True),
    "positions": ("Keep the original rotary positions", "positions", "original"),
    "unpooled": ("Leave the template unpooled", "pool_template", False),
    "spaces": ("Spaces for underscores", "underscores", "spaces"),
    "chat": ("Use the model’s chat template", "chat_template", True),
}


@dataclass(frozen=True)
class Variants:
    """Named as a sweep's settings are."""

    site: str = PLAIN.site
    norm_preserving: bool = False
    broadcast: bool = False
    positions: str = PLAIN.positions
    pool_template: bool = True
    underscores: str = "kept"
    chat_template: bool = False
    start_token: str = "tokenizer"
    template: str | None = None
    joint: str = "auto"

    @property
    def variant(self) -> Variant:
        return Variant(**{field.name: getattr(self, field.name) for field in fields(Variant)})

    def settings(self) -> dict[str, Any]:
        return asdict(self)


def variant_form(on_change: Callable[[], None] | None = None) -> Variants:
    """``on_change`` is called when the prompt's tokens or their spans may have changed."""
    bound: dict[str, Any] = {"bind": "query-params", "on_change": on_change}

    def choose(label: str, names: Mapping[str, str], key: str, **more: Any) -> str:
        return str(st.selectbox(label, list(names), format_func=names.__getitem__, key=key, **more))

    chosen: dict[str, Any] = {
        "site": choose("What is pooled", _SITES, "site", bind="query-params"),
        "start_token": choose("Start-of-text token", _START_TOKENS, "start", **bound),
        "joint": choose("Between prompt and answer", _JOINTS, "joint", bind="query-params"),
        "template": st.text_input(
            "Your own template", key="template", placeholder='{} is a kind of "', **bound
        )
        or None,
    }
    for key, (label, setting, value) in _TOGGLES.items():
        callback = None if setting in vars(PLAIN) else on_change
        if st.toggle(label, key=key, bind="query-params", on_change=callback):
            chosen[setting] = value
    return Variants(**chosen)


def variant_state(settings: SweepSettings) -> dict[str, str | None]:
    """What a link needs, to open the form on a sweep's variants."""
    state: dict[str, str | None] = {
        key: "true" for key, (_, name, on) in _TOGGLES.items() if getattr(settings, name) == on
    }
    if settings.site != PLAIN.site:
        state["site"] = _SITES[settings.site]
    if settings.start_token != "tokenizer":
        state["start"] = _START_TOKENS[settings.start_token]
    if settings.joint in ("space", "none"):
        state["joint"] = _JOINTS[settings.joint]
    return state | {"template": settings.template}
