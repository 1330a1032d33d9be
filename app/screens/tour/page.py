"""Tour: a ten-minute lecture, a slide at a time."""

import streamlit as st

from ...widgets import choice, state
from ...widgets.markup import links
from .slides import SLIDES


def show() -> None:
    # The controls come first, so that they stay in one place from slide to slide.
    with st.container(horizontal=True, vertical_alignment="center"):
        back = st.container(width="content")
        number = choice.page_number(len(SLIDES), "slide", max_visible_pages=len(SLIDES))
        with back:
            _turn("Back", number - 1, "Left")
        _turn("Next", number + 1, "Right")
        slide = SLIDES[number - 1]
        st.space("stretch")
        st.html(links({"Look closer": slide.link}), width="content")
    st.title(slide.title, anchor=False)
    with st.container(key="slide-body"), st.container(key=f"slide-{number}"):
        slide.draw()
    st.space("large")
    st.expander("Speaker’s notes").markdown(slide.notes)


def _turn(label: str, to: int, shortcut: str) -> None:
    st.button(
        label,
        key=f"tour-{label.lower()}",  # static/page.js presses it for a presenter's remote
        shortcut=shortcut,
        type="primary" if label == "Next" else "secondary",
        disabled=not 1 <= to <= len(SLIDES),
        on_click=lambda: state.update(slide=to),
    )
