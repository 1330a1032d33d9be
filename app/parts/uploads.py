"""Uploads that a page keeps. Streamlit's own are lost as soon as their widget is off the screen."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from streamlit.typing import UploadedFile

from . import state
from .markup import tag


@dataclass
class _Upload:
    files: list[UploadedFile] = field(default_factory=list)
    n_cleared: int = 0
    """Part of the widget's key, since only a new key empties an uploader."""


def one_file(
    label: str, name: str, types: Sequence[str] | None = None, **more: Any
) -> UploadedFile | None:
    """The file that was last given here, until it is removed. Read it with ``getvalue``."""
    files = _uploader(label, name, types, **more)
    return files[0] if files else None


def some_files(
    label: str, name: str, types: Sequence[str] | None = None, **more: Any
) -> list[UploadedFile]:
    return _uploader(label, name, types, accept_multiple_files=True, **more)


def clear(name: str) -> None:
    """Empty the uploader, as when its files have been stored."""
    upload = _upload(name)
    upload.files = []
    upload.n_cleared += 1


def _upload(name: str) -> _Upload:
    upload: _Upload = state.memory().setdefault(f"upload-{name}", _Upload())
    return upload


def _uploader(
    label: str, name: str, types: Sequence[str] | None, **more: Any
) -> list[UploadedFile]:
    upload = _upload(name)
    key = state.key(f"upload-{name}-{upload.n_cleared}")

    def changed() -> None:
        given = st.session_state[key] or []
        upload.files = given if isinstance(given, list) else [given]

    with st.container(gap="xsmall"):
        in_widget = st.file_uploader(label, types, key=key, on_change=changed, **more)
        if upload.files and not in_widget:  # the visitor has been away
            with st.container(horizontal=True, vertical_alignment="center"):
                listed = ", ".join(file.name for file in upload.files)
                st.html(tag("b", listed, cls="prose"), width="content")
                st.button(
                    "Remove", key=f"remove-{key}", on_click=clear, args=[name], type="tertiary"
                )
    return list(upload.files)
