"""On a phone, an answer or a chart comes before the controls that would fill the screen.

The server cannot see how wide the screen is, so these only leave marks for static/style.css.
"""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


def below_on_phone(**layout: Any) -> DeltaGenerator:
    """A container for controls, which a phone shows at ``controls_here`` in the same parent.

    The keywords are those of ``st.container``.
    """
    container = st.container(**layout)
    container.html('<i class="below-on-phone"></i>')
    return container


def controls_here() -> None:
    st.html('<i class="controls-here"></i>')
