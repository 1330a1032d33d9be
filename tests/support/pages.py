"""Pages run in this process, without a browser. Nobody is the owner there."""

import html
import re
from unittest import mock

from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Element

from app.menu import TITLES
from app.parts import choice

PATHS = list(TITLES)
_SCRIPT = "from app import shell; shell.explaining(lambda: shell._show({!r}))"
_AGAIN = """
import streamlit as st
from app.parts import choice
(widget, label, options, _, default), named = st.session_state["choice"]
for key in list(st.query_params):
    choice._choose(widget, label, options, key, default, **named | {"on_change": None})
"""


def run_page(path, admin=False, **query):
    page = AppTest.from_string(_SCRIPT.format(path), default_timeout=120)
    page.query_params |= query
    page.session_state["admin"] = admin
    with mock.patch.object(choice, "_choose", wraps=choice._choose) as drawn:
        page.run()
    page.choices = {call.args[3]: (call.args, call.kwargs) for call in drawn.call_args_list}
    return page


def errors(page):
    """Exceptions, and the errors that the app caught and explained."""
    shown = [part.proto.body for part in page.get("html") if "notice error" in part.proto.body]
    return [part.value for part in (*page.exception, *page.error)] + shown


def inputs(page):
    """The widgets that hold a value, outside forms."""
    protos = (
        getattr(element, "proto", None) for element in page.main if isinstance(element, Element)
    )
    return [p for p in protos if hasattr(p, "query_param_key") and not getattr(p, "form_id", "")]


def link_state(page):
    """By key in the URL, the labels that select their option when a link holds them."""
    bound = {
        proto.query_param_key: [getattr(o, "content", o) for o in getattr(proto, "options", ())]
        for proto in inputs(page)
        if proto.query_param_key
    }
    return bound | {key: _selecting(page.choices[key]) for key in page.choices}


def _selecting(call):
    """Draws the page's widget once for each label, from a link. Whole pages would be slow."""
    (_, _, options, _, default), named = call
    meant = {label: each for each, label in options.items()} | dict(named.get("aliases") or {})
    again = AppTest.from_string(_AGAIN, default_timeout=120)
    links = {f"link{n}": label for n, label in enumerate(meant)}
    again.session_state["choice"], again.query_params = call, dict(links)
    assert not again.run().exception
    return [
        label
        for key, label in links.items()
        if again.session_state[key] == ([meant[label]] if type(default) is list else meant[label])
    ]


def text(page):
    parts = [element.proto.body for kind in ("html", "markdown") for element in page.get(kind)]
    parts += [html.escape(code.value) for code in page.code]
    return html.unescape(re.sub(r"<[^>]+>", "", "\n".join(parts)))
