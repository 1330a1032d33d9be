"""What every page has around it: the title, the stylesheet and the navigation."""

from pathlib import Path

import streamlit as st

from cap_core.errors import CapError

from .parts.markup import notice
from .views import curves, live, overview, phrase_types, probes, sentence

_STATIC = Path(__file__).parent / "static"


def run() -> None:
    st.set_page_config("CAP Explorer", str(_STATIC / "icon.svg"), layout="wide")
    st.logo(str(_STATIC / "icon.svg"))
    st.html(_STATIC / "style.css")
    pages = [
        st.Page(overview.show, title="Overview", url_path="overview", default=True),
        st.Page(curves.show, title="Layer curves", url_path="curves"),
        st.Page(live.show, title="Live", url_path="live"),
        st.Page(probes.show, title="Probes", url_path="probes"),
        st.Page(phrase_types.show, title="Phrase types", url_path="types"),
        st.Page(sentence.show, title="Your sentence", url_path="sentence"),
    ]
    try:
        st.navigation(pages, position="top").run()
    except CapError as error:
        notice(str(error), "error")
