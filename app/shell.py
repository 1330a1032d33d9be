"""What every page has around it: the title, the stylesheet and the navigation."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st

from cap_core.base.errors import CapError, StorageError
from cap_core.base.notices import listening
from cap_core.base.settings import ASSETS, home

from .menu import QUESTIONS, TITLES
from .parts.admin import is_admin
from .parts.markup import notice, show_notice
from .runtime.access import is_owner
from .runtime.background import IMPORTING

_STATIC = Path(__file__).parent / "static"
_VIEWS = {"items": "own_items", "types": "phrase_types", "try": "try_it"}
"""The modules that are not named as their paths are."""


def run() -> None:
    page = _study() if "study" in st.query_params or "CAP_STUDY_ONLY" in os.environ else _explorer()
    st.html(_STATIC / "style.css")
    _explaining(page.run)


def _explaining(draw: Callable[[], None]) -> None:
    """What the library refuses or says appears on the page, at the point where it does so."""
    try:
        with listening(lambda told: show_notice(told._replace(text=_fit_to_show(told.text)))):
            draw()
    except CapError as error:
        private = isinstance(error, StorageError) and not (is_owner() or is_admin())
        text = "The ratings cannot be reached just now." if private else str(error)
        notice(_fit_to_show(text), "error")


def _show(path: str) -> None:
    """A page is imported on first use, as some need libraries that take seconds to import."""
    name = f"{__package__}.views.{_VIEWS.get(path, path)}"
    with nullcontext() if name in sys.modules else IMPORTING:
        view = import_module(name)
    view.show()


def _fit_to_show(text: str) -> str:
    """Visitors do not learn the server's paths."""
    if is_owner() or is_admin():
        return text
    return text.replace(str(home()), "CAP_HOME").replace(str(ASSETS), "assets")


def _study() -> st.Page:
    """A single page, because changing page would drop the rater's ID from the address."""
    st.set_page_config("Rating phrases", str(_STATIC / "icon.svg"), layout="centered")
    return st.navigation(
        [st.Page(partial(_show, "rater"), title="Rating phrases", url_path="show")],
        position="hidden",
    )


def _explorer() -> st.Page:
    st.logo(str(_STATIC / "icon.svg"))
    # Every view keeps a path of its own, so that its links last. Only a question's first is listed.
    entries = {next(iter(views)): question for question, views in QUESTIONS.items()}
    st.session_state["pages"] = pages = {
        path: st.Page(
            partial(_show, path),
            title=entries.get(path, title),
            url_path=path,
            default=path == "overview",
            visibility="visible" if path in entries else "hidden",
        )
        for path, title in TITLES.items()
    }
    page = st.navigation(list(pages.values()), position="top")
    path = page.url_path or "overview"
    st.set_page_config(f"{TITLES[path]} · CAP Explorer", str(_STATIC / "icon.svg"), layout="wide")
    script = (_STATIC / "page.js").read_text(encoding="utf-8")
    # Streamlit's sanitiser drops a script that holds anything like a tag, even in a string.
    script = re.sub(r"<(?=[/\w!])", r"\\x3c", script)
    st.html(f"<script>{{{script}}}</script>", unsafe_allow_javascript=True)
    _tabs(path, pages)
    return page


def _tabs(shown: str, pages: Mapping[str, st.Page]) -> None:
    """Links to the views that answer the same question as this one."""
    views = next(views for views in QUESTIONS.values() if shown in views)
    if len(views) == 1:
        return
    with st.container(horizontal=True, gap=None, key="tabs"):
        for path, title in views.items():
            st.page_link(pages[path], label=title)
    # Streamlit marks no entry of the menu while a view that it does not list is open.
    entry = f'[data-testid$="NavLink"][href$="/{next(iter(views))}"]'
    tab = f'.st-key-tabs a[href$="{shown}"]'
    st.html(f"<style>{entry}, {tab} {{ --chosen: 1; }}</style>")
