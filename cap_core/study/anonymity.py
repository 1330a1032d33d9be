"""Take out of a table of ratings whatever could say who gave them."""

import pandas as pd


def anonymised(ratings: pd.DataFrame) -> pd.DataFrame:
    """The same rows, with numbers in place of the raters' IDs and no ``answered_at``.

    The raters are numbered, and their rows sorted, by a hash of their ratings. So the order says
    nothing of their IDs or of when they took part, and the same table always gets the same numbers.
    """
    hashes = pd.util.hash_pandas_object(ratings.drop(columns=["rater", "answered_at"]), index=False)
    by_rater = hashes.groupby(ratings["rater"]).sum().rank(method="first").astype(int)
    rows = ratings.assign(rater=ratings["rater"].map(by_rater), answered_at=None)
    rows = rows.sort_values("rater", kind="stable", ignore_index=True)
    return rows.assign(rater=[f"rater {number}" for number in rows["rater"]])
