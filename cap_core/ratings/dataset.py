"""Phrases and their ratings, whether published, collected or imported."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.tables.cells import folded

MAX_PHRASES = 50_000
PHRASE_COLUMNS = {
    "phrase": "str",
    "left": "str",
    "right": "str",
    "idiom": "str",
    "frequency": float,
}
SET_COLUMNS = (*PHRASE_COLUMNS, "sentence")
"""Of a user's table. One phrase may come in several sentences."""
RATING_COLUMNS = {
    "item": int,
    "rater": "str",
    "rating": float,
    "no_sense": bool,
    "left_rating": float,
    "right_rating": float,
}

_BOUND = r"\s*(-?\d{1,6}(?:\.\d+)?)\s*"
_SCALE = re.compile(rf"{_BOUND}(?:-|–|—|\.\.|:|,|to){_BOUND}")


class Scale(NamedTuple):
    low: float = 1
    high: float = 3

    @classmethod
    def parse(cls, text: str) -> "Scale":
        found = _SCALE.fullmatch(text.replace("−", "-"))
        if not found or float(found[1]) >= float(found[2]):
            raise CapError(f"Cannot read the scale {text!r}. Write its ends, such as 1-7 or -1..1.")
        return cls(float(found[1]), float(found[2]))

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


def phrase_frame(rows: object = ()) -> pd.DataFrame:
    """One row an item. ``idiom`` names its group, and the item is that idiom if they are equal."""
    return pd.DataFrame(rows, columns=list(PHRASE_COLUMNS)).astype(PHRASE_COLUMNS)


def rating_frame(rows: object = ()) -> pd.DataFrame:
    """One row an answer. ``rating`` is NaN where the answer was "does not make sense"."""
    return pd.DataFrame(rows, columns=list(RATING_COLUMNS)).astype(RATING_COLUMNS)


@dataclass(frozen=True)
class Dataset:
    name: str
    phrases: pd.DataFrame
    ratings: pd.DataFrame = field(default_factory=rating_frame)
    scale: Scale = field(default_factory=Scale)
    closer: dict[str, str] = field(default_factory=dict)
    """Published judgements: by phrase, ``left`` or ``right`` for the child that gives more."""
    published: bool = False
    """Whether these are the ratings that the paper's values come from."""
    level: str = "ordinal"
    """How α takes the scale."""

    def sensible(self) -> pd.DataFrame:
        """The ratings of phrases that over two thirds of their raters could make sense of.

        With three raters this is the paper's rule: all three gave a rating.
        """
        refused = self.ratings.groupby("item")["no_sense"]
        kept = 3 * refused.transform("sum") < refused.transform("size")
        return self.ratings[kept & self.ratings["rating"].notna()]

    def groups(self) -> pd.Series:
        """By item, its idiom. An idiom's own row need not name it, if one of its matches does."""
        phrase, idiom = (
            self.phrases[c].map(folded, na_action="ignore") for c in ("phrase", "idiom")
        )
        return idiom.astype(object).fillna(phrase.where(phrase.isin(idiom.dropna())))

    def is_idiom(self) -> pd.Series:
        return self.phrases["phrase"].map(folded) == self.groups()

    def human(self) -> pd.Series:
        """By item, the mean rating."""
        return self.sensible().groupby("item")["rating"].mean()
