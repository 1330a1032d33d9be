"""What every page has around it: the title, the stylesheet and the navigation."""

import os
from pathlib import Path

import streamlit as st

from cap_core.errors import CapError
from cap_core.settings import ASSETS, home
from cap_core.study.storage.database import StorageError

from .access import is_owner
from .parts.admin import is_admin
from .parts.markup import notice
from .views import (
    controls,
    curves,
    information,
    live,
    overview,
    own_items,
    people,
    phrase_types,
    probes,
    rater,
    replication,
    sentence,
    studies,
    try_it,
)

_STATIC = Path(__file__).parent / "static"
_PAGES = {
    "": {
        "overview": ("Overview", overview.show),
        "live": ("Live", live.show),
        "replication": ("Replication", replication.show),
    },
    "Pooling": {
        "curves": ("Layer curves", curves.show),
        "controls": ("Controls", controls.show),
        "information": ("Information", information.show),
        "items": ("Your items", own_items.show),
    },
    "Composition": {
        "probes": ("Probes", probes.show),
        "types": ("Phrase types", phrase_types.show),
        "sentence": ("Your sentence", sentence.show),
    },
    "Ratings": {
        "people": ("People and models", people.show),
        "try": ("Try it", try_it.show),
        "studies": ("Studies", studies.show),
    },
}


def run() -> None:
    page = _study() if "study" in st.query_params or "CAP_STUDY_ONLY" in os.environ else _explorer()
    st.html(_STATIC / "style.css")
    try:
        page.run()
    except CapError as error:
        notice(str(error) if is_owner() or is_admin() else _for_visitors(error), "error")


def _for_visitors(error: CapError) -> str:
    if isinstance(error, StorageError):
        return "The ratings cannot be reached just now."
    return str(error).replace(str(home()), "CAP_HOME").replace(str(ASSETS), "assets")


def _study() -> st.Page:
    """A single page, because changing page would drop the rater's ID from the address."""
    st.set_page_config("Rating phrases", str(_STATIC / "icon.svg"), layout="centered")
    return st.navigation([st.Page(rater.show, title="Rating phrases")], position="hidden")


def _explorer() -> st.Page:
    st.set_page_config("CAP Explorer", str(_STATIC / "icon.svg"), layout="wide")
    st.logo(str(_STATIC / "icon.svg"))
    st.session_state["pages"] = pages = {
        path: st.Page(show, title=title, url_path=path, default=path == "overview")
        for section in _PAGES.values()
        for path, (title, show) in section.items()
    }
    menus = {name: [pages[path] for path in section] for name, section in _PAGES.items()}
    return st.navigation(menus, position="top")
