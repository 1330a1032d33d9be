"""What every page has around it: the title, the stylesheet and the navigation."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path

import streamlit as st

from .data.catalog import OWN
from .menu import QUESTIONS, TITLES
from .runtime.access import sees_own_results
from .runtime.background import IMPORTING
from .widgets import state
from .widgets.markup import notice
from .widgets.reruns import explaining

_STATIC = Path(__file__).parent / "static"
_FOLDERS = {"items": "own_items", "types": "phrase_types", "try": "try_it"}
"""The pages' folders that are not named as their paths are."""
_NAMING_RESULTS = ("model", "models", "beside", "first", "second")
"""The parameters by which pages' links name stored results."""
_NOT_SHARED = (
    "This link is to a result that is not shared, so the page shows a public one. The app’s owner "
    "can share their results with the setting CAP_SHARE_RESULTS=1."
)


def run() -> None:
    page = _study() if "study" in st.query_params or "CAP_STUDY_ONLY" in os.environ else _explorer()
    st.html(_STATIC / "style.css")
    explaining(page.run)


def _show(path: str) -> None:
    """A page is imported on first use, as some need libraries that take seconds to import."""
    name = f"{__package__}.screens.{_FOLDERS.get(path, path)}.page"
    with nullcontext() if name in sys.modules else IMPORTING:
        view = import_module(name)
    view.show()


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
    state.open_page(path)
    st.set_page_config(f"{TITLES[path]} · CAP Explorer", str(_STATIC / "icon.svg"), layout="wide")
    script = (_STATIC / "page.js").read_text(encoding="utf-8")
    # Streamlit's sanitiser drops a script that holds anything like a tag, even in a string.
    script = re.sub(r"<(?=[/\w!])", r"\\x3c", script)
    st.html(f"<script>{{{script}}}</script>", unsafe_allow_javascript=True)
    _tabs(path, pages)
    if state.lacks_text():
        notice("This link had no room for its long text. Paste the text in again.", "warning")
    explaining(_say_if_not_shared)
    return page


def _say_if_not_shared() -> None:
    """The page would otherwise show a shipped result in silence, in place of the linked one."""
    linked = (each for name in _NAMING_RESULTS for each in state.get_all(name))
    if any(each.startswith(OWN) for each in linked) and not sees_own_results():
        notice(_NOT_SHARED, "warning")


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
