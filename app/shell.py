"""What every page has around it: the title, the stylesheet and the navigation."""

import os
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import ModuleType

import streamlit as st

from cap_core.errors import CapError, StorageError
from cap_core.settings import ASSETS, home

from .access import is_owner
from .background import IMPORTING
from .parts.admin import is_admin
from .parts.markup import notice

_STATIC = Path(__file__).parent / "static"
_PAGES = {
    "": {
        "overview": ("Overview", "overview"),
        "live": ("Live", "live"),
        "replication": ("Replication", "replication"),
    },
    "Pooling": {
        "curves": ("Layer curves", "curves"),
        "controls": ("Controls", "controls"),
        "information": ("Information", "information"),
        "items": ("Your items", "own_items"),
    },
    "Composition": {
        "probes": ("Probes", "probes"),
        "types": ("Phrase types", "phrase_types"),
        "sentence": ("Your sentence", "sentence"),
    },
    "Ratings": {
        "people": ("People and models", "people"),
        "try": ("Try it", "try_it"),
        "studies": ("Studies", "studies"),
    },
}


def run() -> None:
    page = _study() if "study" in st.query_params or "CAP_STUDY_ONLY" in os.environ else _explorer()
    st.html(_STATIC / "style.css")
    try:
        page.run()
    except CapError as error:
        notice(str(error) if is_owner() or is_admin() else _for_visitors(error), "error")


def _show(view: str) -> None:
    _imported(view).show()


@cache
def _imported(view: str) -> ModuleType:
    """On first use, as some pages need libraries that take seconds to import."""
    with IMPORTING:
        return import_module(f".views.{view}", __package__)


def _for_visitors(error: CapError) -> str:
    if isinstance(error, StorageError):
        return "The ratings cannot be reached just now."
    return str(error).replace(str(home()), "CAP_HOME").replace(str(ASSETS), "assets")


def _study() -> st.Page:
    """A single page, because changing page would drop the rater's ID from the address."""
    st.set_page_config("Rating phrases", str(_STATIC / "icon.svg"), layout="centered")
    return st.navigation(
        [st.Page(partial(_show, "rater"), title="Rating phrases", url_path="show")],
        position="hidden",
    )


def _explorer() -> st.Page:
    st.set_page_config("CAP Explorer", str(_STATIC / "icon.svg"), layout="wide")
    st.logo(str(_STATIC / "icon.svg"))
    st.session_state["pages"] = pages = {
        path: st.Page(partial(_show, view), title=title, url_path=path, default=path == "overview")
        for section in _PAGES.values()
        for path, (title, view) in section.items()
    }
    menus = {name: [pages[path] for path in section] for name, section in _PAGES.items()}
    return st.navigation(menus, position="top")
