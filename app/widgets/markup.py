"""HTML in which users' text stays text. Markdown would rewrite $, *, :emoji: and more."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from html import escape
from typing import Literal

import streamlit as st

from cap_core.base.notices import Notice, warn
from cap_core.replication.claims import Figure
from cap_core.results.catalog import Entry
from cap_core.results.manifest import Manifest

from ..data.catalog import name_skipped as name_skipped
from ..runtime.access import is_owner
from .messages import for_page


class Html(str):
    """Markup that this app built. Any other string is escaped on its way into a page."""


def tag(name: str, *children: str | Iterable[str], **attributes: str) -> Html:
    """An element. ``cls`` is its class, and ``aria_label`` its ``aria-label``."""
    parts = [part for child in children for part in ([child] if isinstance(child, str) else child)]
    inside = "".join(part if isinstance(part, Html) else escape(part) for part in parts)
    pairs = "".join(
        f' {"class" if key == "cls" else key.replace("_", "-")}="{escape(value)}"'
        for key, value in attributes.items()
    )
    return Html(f"<{name}{pairs}>{inside}</{name}>")


def token(text: str) -> Html:
    """A token with its spaces and line breaks made visible: " fight" is not "fight"."""
    letters = (
        tag("span", c, cls="newline" if c == "\n" else "space") if c.isspace() else c for c in text
    )
    return tag("span", letters, cls="token", translate="no")


def table(head: Iterable[str], rows: Iterable[Iterable[str]], cls: str) -> Html:
    header = tag("thead", tag("tr", (tag("th" if cell else "td", cell) for cell in head)))
    lines = (tag("tr", (tag("td", cell) for cell in row)) for row in rows)
    body = tag("tbody", lines, translate="no")  # or the browser may rewrite the phrases in it
    return scrolling(tag("table", header, body, cls=f"cap-table {cls}"))


def scrolling(wide: Html) -> Html:
    """A box that scrolls sideways where its content does not fit, by keyboard too."""
    return tag("div", wide, cls="scrolls", tabindex="0")


def notice(message: str, kind: Literal["info", "warning", "error"] = "info") -> None:
    role = "alert" if kind == "error" else "status"
    st.html(
        tag(
            "div",
            message if isinstance(message, Html) else for_page(message),
            cls=f"notice {kind}",
            role=role,
        )
    )


def show_notice(told: Notice) -> None:
    notice(told.text, "warning" if told.is_warning else "info")


def unreadable(what: str, error: Exception) -> None:
    """Say that a result cannot be read.

    Only the owner gets the error itself, which may name the server's paths.
    """
    notice(str(error) if is_owner() else f"This server’s {what} cannot be read.", "error")


def warn_of(entries: Iterable[Entry[Manifest]]) -> None:
    """Repeat what the runs of these results warned of. The widgets below keep their places."""
    texts = [f"{e.label}, {e.task}: {text}" for e in entries for text in e.folder.manifest.warnings]
    n, icon = len(texts := list(dict.fromkeys(texts))), ":material/warning:"
    with st.container(), st.expander(f"{n} warnings", icon=icon) if n > 2 else nullcontext():
        for text in texts:
            warn(text)


def links(targets: Mapping[str, str]) -> Html:
    return tag("p", (tag("a", f"{text} →", href=to) for text, to in targets.items()), cls="links")


def figures(cards: Iterable[tuple[str, str, str]]) -> Html:
    """A row of headline numbers: each a title, a value and a note."""
    drawn = (tag("div", tag("div", a), tag("b", b), tag("small", c)) for a, b, c in cards)
    return tag("div", drawn, cls="figures")


def figure_cards(found: Iterable[Figure]) -> None:
    st.html(figures((f.what, f.parts()[0], bounds_of(f)) for f in found))


def bounds_of(figure: Figure) -> str:
    return "" if figure.value is None else f"{figure.parts()[1]}, n = {figure.n:,}"
