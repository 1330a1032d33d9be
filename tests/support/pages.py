"""Pages run in this process, without a browser. Nobody is the owner there.

So that tests can show results of their own, these are shared unless ``shared`` is False.
"""

import html
import re
from unittest import mock

from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Element

from app.menu import TITLES
from app.widgets import choice

PATHS = list(TITLES)
_SCRIPT = """
import pytest
from app import shell
from app.widgets import state
with pytest.MonkeyPatch.context() as patch:
    if {shared}:
        patch.setenv("CAP_SHARE_RESULTS", "1")
    state.open_page({path!r})
    shell.explaining(lambda: shell._show({path!r}))
"""


def run_page(path, admin=False, **query):
    """A page passes over a value that it does not offer, so a test's link must have none."""
    page = run_link(path, admin, **query)
    for name in query.keys() & page.choices.keys():
        linked, offered = page.query_params.get(name, ""), page.choices[name]
        words = {linked} if isinstance(linked, str) else set(linked)
        assert not offered or words <= {"", *offered}, f"{name}={linked} is not among {offered}"
    return page


def run_link(path, admin=False, shared=True, **query):
    page = AppTest.from_string(_SCRIPT.format(path=path, shared=shared), default_timeout=120)
    page.query_params |= query
    page.session_state["admin"] = admin
    with mock.patch.object(choice, "_draw", wraps=choice._draw) as drawn:
        page.run()
    page.choices = {call.args[2]: _options(call) for call in drawn.call_args_list}
    return page


def _options(call):
    named = getattr(call.args[0], "keywords", {}) | call.kwargs
    return [str(option) for option in named.get("options", ())]


def key(page, name):
    """The key of the page's widget ``name``, as in ``page.selectbox(key(page, "model"))``."""
    return f"{name}--{page.session_state['visit'].path}"


def chosen(page, name):
    """What the page's widget ``name`` shows."""
    return page.session_state[key(page, name)]


def errors(page):
    """Exceptions, and the errors that the app caught and explained."""
    shown = [part.proto.body for part in page.get("html") if "notice error" in part.proto.body]
    return [part.value for part in (*page.exception, *page.error)] + shown


def inputs(page):
    """The widgets that hold a value, outside forms."""
    protos = (
        getattr(element, "proto", None) for element in page.main if isinstance(element, Element)
    )
    return [p for p in protos if hasattr(p, "set_value") and not getattr(p, "form_id", "")]


def link_state(page):
    """Each parameter that the page's widgets read from its address, with the ids that it takes."""
    return page.choices


def text(page):
    parts = [element.proto.body for kind in ("html", "markdown") for element in page.get(kind)]
    parts += [html.escape(code.value) for code in page.code]
    return html.unescape(re.sub(r"<[^>]+>", "", "\n".join(parts)))
