"""Ratings given on the page Try it. Visitors see the answers, so these never mix with a study's."""

import pandas as pd

from cap_core.ratings.dataset import Dataset, phrase_frame, rating_frame
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import now, tryouts

NAME = "Try it"


def rate(database: Database, visitor: str, phrase: str, rating: int | None) -> None:
    """Store a visitor's rating of a phrase.

    The first rating stands: any later one was given with the answers in view.
    """
    mine = (tryouts.c.visitor == visitor) & (tryouts.c.phrase == phrase)
    with database.write() as connection:
        if connection.execute(tryouts.select().where(mine)).first() is None:
            values = {"visitor": visitor, "phrase": phrase, "rating": rating, "answered_at": now()}
            connection.execute(tryouts.insert().values(values))


def tried(database: Database, visitor: str | None = None) -> pd.DataFrame:
    """One visitor's ratings, or everyone's, oldest first."""
    query = tryouts.select().order_by("answered_at")
    with database.read() as connection:
        rows = connection.execute(query.where(tryouts.c.visitor == visitor) if visitor else query)
        table = pd.DataFrame(rows.all(), columns=["rater", "phrase", "rating", "answered_at"])
    return table.astype({"rating": float}).assign(no_sense=table["rating"].isna())


def tryout_dataset(database: Database) -> Dataset:
    rows = tried(database)
    item, texts = pd.factorize(rows["phrase"])
    ratings = rating_frame(rows.assign(item=item, left_rating=None, right_rating=None))
    return Dataset(NAME, phrase_frame({"phrase": texts}), ratings)
