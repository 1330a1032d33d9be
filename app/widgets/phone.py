"""On a phone, an answer or a chart comes before the controls that would fill the screen.

The server cannot see how wide the screen is, so these only leave marks for static/style.css.
"""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


def below_on_phone(**layout: Any) -> DeltaGenerator:
    """A container for controls, which a phone shows at ``controls_here`` in the same parent.

    In its place a phone has a button that scrolls there. The keywords are ``st.container``'s.
    """
    st.html('<button class="to-controls">More choices ↓</button>')
    return st.container(**layout)


def controls_here() -> None:
    st.html('<i class="controls-here"></i>')
