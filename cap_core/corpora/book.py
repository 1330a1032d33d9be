"""The running text of the shipped curves: Jane Austen's Persuasion, in the public domain."""

import re
import zipfile

from cap_core.base.progress import Progress
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import GUTENBERG

BOOK = "gutenberg:persuasion"
"""What ``--text`` calls it."""


def read_book(progress: Progress) -> str:
    """With a paragraph on each line, where Project Gutenberg's file has wrapped lines."""
    path = fetch(GUTENBERG, progress).path
    folder = zipfile.Path(path, f"{GUTENBERG.folder}/") if path.suffix == ".zip" else path
    text = (folder / GUTENBERG.marker).read_text(encoding="ascii")
    return "\n".join(" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))
