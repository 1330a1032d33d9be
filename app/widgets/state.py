"""What each page keeps of a visit. No page can see or change what another keeps.

A page's *view* is its choices, each a parameter of its address. The session holds the view of every
page, and the address is a copy of the one on screen. So a page that is opened from the menu comes
back as it was left. An address that the app did not just write, as from a link or Back, replaces
the view. The widgets of ``choice.py`` show the view and change it.

What does not belong in an address, such as a draft or an upload, goes in the page's ``memory``.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import streamlit as st

View = dict[str, list[str]]

_RETURNED = "_returned"
"""static/page.js adds this parameter on Back and Forward. Without it, an address with no choices
could not be told from a click in the menu."""
_LONGEST_PARAMETER = 6000
"""In characters, once encoded. Proxies refuse an address of over about 8,000."""
_TOO_LONG = "_too_long"
"""This parameter names those that were left out of the address for their length."""
_RECENT_ADDRESSES = 20


@dataclass
class _Page:
    view: View = field(default_factory=dict)
    memory: dict[str, Any] = field(default_factory=dict)
    missing: set[str] = field(default_factory=set)
    """What the link had no room for, and has not been entered again."""


@dataclass
class _Visit:
    path: str = ""
    """The page on screen."""
    pages: dict[str, _Page] = field(default_factory=dict)
    written: deque[View] = field(default_factory=lambda: deque(maxlen=_RECENT_ADDRESSES))
    """The latest addresses. A quick second click comes with one that is already out of date."""


def open_page(path: str) -> None:
    """Settle which view the page shows. The shell calls this before each run of a page."""
    visit = _visit()
    arrived = visit.path != path
    visit.path = path
    page = _page()
    address = {name: st.query_params.get_all(name) for name in st.query_params}
    from_elsewhere = bool(address) if arrived else address not in visit.written
    linked = {name: words for name, words in address.items() if name != _RETURNED}
    if from_elsewhere and linked != _address_of(page.view):
        page.missing = set(linked.pop(_TOO_LONG, ()))
        page.view = linked
    if arrived or address != _address_of(page.view):
        _write_address()
    elif from_elsewhere:
        visit.written.append(address)


def get(name: str, default: str = "") -> str:
    """One parameter of this page's view."""
    words = get_all(name)
    return words[-1] if words else default


def get_all(name: str) -> list[str]:
    return list(_page().view.get(name, ()))


def names() -> set[str]:
    """The parameters that this page's view has. A choice that is at its default has none."""
    return set(_page().view)


def update(**values: object) -> None:
    """Change this page's view, and with it the widgets of these names. None means the default.

    Call it from a callback, or before those widgets are drawn.
    """
    page = _page()
    page.missing -= values.keys()
    view = page.view | {name: _words(value) for name, value in values.items()}
    view = {name: words for name, words in view.items() if words}
    if view != page.view:
        page.view = view
        _write_address()


def forget(*parameters: str) -> None:
    """Put these choices back to their defaults."""
    update(**dict.fromkeys(parameters))


def lacks_text() -> bool:
    """Whether this view came from a link that had no room for its text."""
    return bool(_page().missing)


def memory() -> dict[str, Any]:
    """This page's own dictionary, which lasts until the browser's tab is closed or reloaded."""
    return _page().memory


def key(name: str) -> str:
    """The key of this page's widget ``name``. In CSS, that is the class ``st-key-NAME--PATH``."""
    return f"{name}--{_visit().path}"


def kept(name: str) -> dict[str, Any]:
    """The arguments for a widget whose value is kept for the visit, but not in the address."""
    return {"key": key(name), "persist_state": "session"}


def _visit() -> _Visit:
    visit: _Visit = st.session_state.setdefault("visit", _Visit())
    return visit


def _page() -> _Page:
    visit = _visit()
    return visit.pages.setdefault(visit.path, _Page())


def _words(value: object) -> list[str]:
    """A value as an address spells it. An empty list is one empty word."""
    if value is None:
        return []
    if isinstance(value, list | tuple):
        return [str(each) for each in value] or [""]
    return [str(value).lower() if isinstance(value, bool) else str(value)]


def _address_of(view: View) -> View:
    """A long text stays out of the address, which could otherwise not be opened again."""
    too_long = [
        name
        for name, words in view.items()
        if len(urlencode({name: words}, doseq=True)) > _LONGEST_PARAMETER
    ]
    address = {name: words for name, words in view.items() if name not in too_long}
    return address | {_TOO_LONG: too_long} if too_long else address


def _write_address() -> None:
    address = _address_of(_page().view)
    _visit().written.append(address)
    st.query_params.from_dict(address)
