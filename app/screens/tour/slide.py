"""What a slide is, and the pieces that several slides share."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from cap_core.figures.forms import PHONE, Form

from ...widgets.markup import tag
from ...widgets.screen import chart_form

PICKED = tag("small", " Picked after seeing its result.")


class Slide(NamedTuple):
    title: str
    draw: Callable[[], None]
    notes: str
    """Markdown, for the speaker."""
    link: str
    """The page on which to look closer."""


def lead(*parts: str) -> None:
    st.html(tag("p", parts, cls="lead"))


def slide_form() -> Form:
    """For a chart that the back of the room can read."""
    form = chart_form()
    return form if form is PHONE else form._replace(font_size=16, plot_height=270)
