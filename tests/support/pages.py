"""Pages run in this process, without a browser. Nobody is the owner there."""

import html
import re

from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Element

from app import shell

PATHS = [path for menu in shell._MENUS.values() for path in menu]
_SCRIPT = "from app import shell; shell._explaining(lambda: shell._show({!r}))"


def run_page(path, admin=False, **query):
    page = AppTest.from_string(_SCRIPT.format(path), default_timeout=120)
    page.query_params |= query
    page.session_state["admin"] = admin
    return page.run()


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
    """By key in the URL, the labels of its options, if it has any."""
    return {
        proto.query_param_key: [getattr(o, "content", o) for o in getattr(proto, "options", ())]
        for proto in inputs(page)
        if proto.query_param_key
    }


def text(page):
    parts = [element.proto.body for kind in ("html", "markdown") for element in page.get(kind)]
    parts += [html.escape(code.value) for code in page.code]
    return html.unescape(re.sub(r"<[^>]+>", "", "\n".join(parts)))
