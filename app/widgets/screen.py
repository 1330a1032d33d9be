"""How much room the visitor's screen has for a figure. Only the browser can say."""

import streamlit as st

from cap_core.figures.forms import MEDIUM, PHONE, WIDE, Form

_FORMS = {"wide": WIDE, "medium": MEDIUM, "phone": PHONE}
_SCRIPT = """
export default function ({ data: assumed, setTriggerValue }) {
  function check() {
    const size = innerWidth >= 1100 ? "wide" : innerWidth > 640 ? "medium" : "phone";
    if (size !== assumed) setTriggerValue("size", (assumed = size));
  }
  check();
  addEventListener("resize", check);
  return () => removeEventListener("resize", check);
}
"""


def chart_form(share: float = 1) -> Form:
    """For a chart in this share of the page's width. A phone stacks its columns, so has it all."""
    form = _FORMS[_size()]
    width = form.width if form is PHONE else round(form.width * share)
    return form._replace(width=width, in_app=True)


def watch_screen(key: str) -> None:
    """Rerun if the screen is not of the size that ``chart_form`` assumes. ``chart`` calls this."""

    def resized() -> None:
        if (size := str(st.session_state[key]["size"])) in _FORMS:
            st.session_state["screen"] = size

    watcher = st.components.v2.component("screen", js=_SCRIPT)
    watcher(key=key, data=_size(), on_size_change=resized)


def _size() -> str:
    return str(st.session_state.get("screen", "wide"))
