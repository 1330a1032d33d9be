"""Uploads that a page keeps. Streamlit's own are lost as soon as their widget is off the screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.typing import UploadedFile

from . import state
from .markup import tag


@dataclass
class _Upload:
    file: UploadedFile | None = None
    n_cleared: int = 0
    """Part of the widget's key, since only a new key empties an uploader."""


def one_file(
    label: str, name: str, types: Sequence[str] | None = None, **more: Any
) -> UploadedFile | None:
    """The file that was last given here, until it is removed. Read it with ``getvalue``."""
    upload = _upload(name)
    key = state.key(f"upload-{name}-{upload.n_cleared}")

    def changed() -> None:
        upload.file = st.session_state[key]

    with st.container(gap="xsmall"):
        in_widget = st.file_uploader(label, types, key=key, on_change=changed, **more)
        if upload.file and not in_widget:  # the visitor has been away
            with st.container(horizontal=True, vertical_alignment="center"):
                st.html(tag("b", upload.file.name, cls="prose"), width="content")
                st.button(
                    "Remove", key=f"remove-{key}", on_click=clear, args=[name], type="tertiary"
                )
    return upload.file


def clear(name: str) -> None:
    """Empty the uploader, as when its file has been stored."""
    upload = _upload(name)
    upload.file = None
    upload.n_cleared += 1


def _upload(name: str) -> _Upload:
    upload: _Upload = state.memory().setdefault(f"upload-{name}", _Upload())
    return upload
