"""Find the idioms in a user's text."""

from typing import Any

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.literalness.options import ReadingSettings
from cap_core.text.prompts import check_unicode


def idioms(text: str, *, device: str = "auto", **options: Any) -> pd.DataFrame:
    """Find the idioms in plain text, with no list of phrases to look for.

    The result has a row for each: its ``start`` and ``end``, such that ``text[start:end]`` is its
    ``phrase``, and its ``score`` as a phrase, which is lower for a clearer idiom.

    Args:
        text: The text itself, of any length.
        device: As for ``load_model``.
    """
    from cap_core.literalness.idioms import Idiom, find_idioms, sentences_of
    from cap_core.literalness.scorer import load_scorer

    if not isinstance(text, str):
        raise CapError(f"Give the text itself, as a str, and not a {type(text).__name__}.")
    check_unicode("text", text)
    settings = ReadingSettings.checked(**options)
    sentences = sentences_of(text, settings.language)
    found = find_idioms(sentences, load_scorer(settings, device), settings.language)
    return pd.DataFrame(found, columns=Idiom._fields).astype(Idiom.__annotations__)


ReadingSettings.add_keywords(idioms)
