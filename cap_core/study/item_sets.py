"""A set of phrases as the items of a study, each marked in its sentence."""

from collections import Counter
from typing import Any

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.notices import warn
from cap_core.literalness.uses import Finder, known_language
from cap_core.ratings.dataset import SET_COLUMNS
from cap_core.study.marking import marked
from cap_core.tables.roles import quoted


def marked_items(phrases: pd.DataFrame, language: str) -> list[dict[str, Any]]:
    """Rows for the table ``phrases``. An item that the set has twice is kept once."""
    phrases = phrases.reindex(columns=list(SET_COLUMNS))
    rows = phrases.astype(object).where(phrases.notna(), None).to_dict("records")
    finder = Finder(known_language(language))
    items: dict[tuple[str, str | None], dict[str, Any]] = {}
    counts, missing, loose = Counter[str](), [], []
    for row in rows:
        phrase, sentence, marks = row["phrase"], row["sentence"], None
        if sentence:
            try:
                sentence, marks = marked(phrase, sentence, finder)
            except CapError:
                missing.append(f"{phrase}: {sentence}")
            if marks and len(marks) > 1 and sentence == row["sentence"]:
                loose.append(f"{phrase}: {sentence[marks[0][0] : marks[-1][1]]}")
        if (phrase, sentence) not in items:
            counts[phrase] += 1
            own = {"sentence": sentence, "marks": marks, "occurrence": counts[phrase]}
            items[phrase, sentence] = row | own
    if missing:
        raise CapError(
            f"Some sentences do not seem to hold their phrase ({len(missing):,}): "
            f"{quoted(missing, 8)}. Put [brackets] around it in each, or check that the study’s "
            f"language is {language}."
        )
    if loose:
        warn(
            f"These phrases were found with other words inside ({len(loose):,}): "
            f"{quoted(loose, 30)}. If one is marked wrongly, put [brackets] around it."
        )
    return list(items.values())
