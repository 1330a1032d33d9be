"""What a study has collected, and the researcher's decisions about its raters."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import sqlalchemy as sa

from cap_core.errors import CapError
from cap_core.study.assignment import held_since
from cap_core.study.dataset import RATING_COLUMNS, Dataset, phrase_frame, rating_frame
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import answers, phrases, raters
from cap_core.study.studies import IMPORTED, Study, find_rater

_NUMBERS = ["rating", "left_rating", "right_rating", "seconds", "expected", "phrase_id"]
_EXPORTED = ["rater", "phrase", "rating", "no_sense", "left_rating", "right_rating", "left"]
_EXPORTED += ["right", "idiom", "frequency", "occurrence", "position", "seconds", "answered_at"]


@dataclass(frozen=True)
class Records:
    """A study's rows at one moment."""

    study: Study
    phrases: pd.DataFrame
    raters: pd.DataFrame
    answers: pd.DataFrame
    """Handed out or answered, with each one's ``rater`` and whether they are ``excluded``."""

    @property
    def given(self) -> pd.DataFrame:
        """Answers about phrases, without the attention checks."""
        return self.answers.dropna(subset=["answered_at", "phrase_id"]).astype({"phrase_id": int})

    def dataset(self, with_excluded: bool = False) -> Dataset:
        given = self.given if with_excluded else self.given[~self.given["excluded"]]
        item = pd.Index(self.phrases["id"]).get_indexer(given["phrase_id"])
        ratings = rating_frame(given.assign(item=item)[list(RATING_COLUMNS)].reset_index(drop=True))
        return Dataset(self.study.name, phrase_frame(self.phrases), ratings, self.study.scale)

    def export(self, anonymous: bool = False) -> pd.DataFrame:
        """Every rating, in a form that imports again. Excluded raters' are there, and marked.

        An ``anonymous`` one has numbers in place of IDs, and no times of day.
        """
        rows = self.given.join(self.phrases.set_index("id"), on="phrase_id")
        if anonymous:
            numbers = pd.factorize(rows["rater"])[0] + 1
            rows = rows.assign(rater=[f"rater {n}" for n in numbers], answered_at=None)
        whole = [n for n in _EXPORTED if n.endswith("rating") and (rows[n].dropna() % 1 == 0).all()]
        return rows[[*_EXPORTED, "excluded"]].astype(dict.fromkeys(whole, "Int64"))

    def coverage(self) -> pd.DataFrame:
        """By phrase, the answers that count towards its quota."""
        counts = self.dataset().ratings["item"].value_counts()
        return self.phrases[["phrase"]].assign(
            answers=counts.reindex(self.phrases.index, fill_value=0)
        )

    def overview(self) -> dict[str, Any]:
        counts, quota = self.coverage()["answers"], self.study.design.quota
        return {
            "study": self.study.name,
            "status": self.study.status,
            "n_phrases": len(counts),
            "n_phrases_at_quota": int((counts >= quota).sum()),
            "quota": quota,
            "n_raters": len(self.raters),
            "n_ratings": int(counts.sum()),
        }

    def rater_table(self) -> pd.DataFrame:
        """Each rater's progress, speed, attention checks and agreement with the rest."""
        from cap_core.study.agreement import against_the_rest  # SciPy is slow to import

        table = self.raters.set_index("name").rename_axis("rater")
        done = self.answers.dropna(subset="answered_at")
        checks = done.dropna(subset="expected")
        counts = {
            "answered": done["rater"],
            "assigned": self.answers["rater"],
            "checks_passed": checks["rater"][checks["rating"] == checks["expected"]],
            "checks_seen": checks["rater"],
            "no_sense": done["rater"][done["no_sense"]],
        }
        for name, owners in counts.items():
            table[name] = owners.value_counts().reindex(table.index, fill_value=0)
        table["median_seconds"] = self.given.groupby("rater")["seconds"].median()
        table["status"] = [self._status(row) for row in table.itertuples()]
        everyone = self.dataset(with_excluded=True).ratings
        rest = against_the_rest(everyone, set(table.index[table["excluded"]]))
        rest.columns = ["spearman", "spearman_ci_low", "spearman_ci_high", "n_shared"]
        kept = ["status", "excluded", *counts, "median_seconds"]
        extra = table[["prolific_study", "prolific_session", "consented_at", "last_seen"]]
        return table[kept].join(rest.astype(float)).join(extra).reset_index()

    def _status(self, rater: Any) -> str:
        if self.study.status == IMPORTED:
            return "imported"
        if rater.answered == rater.assigned:
            return "finished"
        return "rating" if rater.last_seen >= held_since(self.study) else "away"


def read_records(database: Database, study: Study) -> Records:
    def frame(query: sa.Select[Any]) -> pd.DataFrame:
        result = connection.execute(query)
        return pd.DataFrame(result.all(), columns=list(result.keys()))

    mine = raters.c.study_id == study.id
    with database.read() as connection:
        given = frame(
            sa.select(answers, raters.c.name.label("rater"), raters.c.excluded)
            .join(raters)
            .where(mine)
            .order_by(raters.c.id, answers.c.position)
        )
        return Records(
            study,
            frame(phrases.select().where(phrases.c.study_id == study.id).order_by("id")),
            frame(raters.select().where(mine).order_by("id")).astype({"excluded": bool}),
            given.astype(dict.fromkeys(_NUMBERS, float) | {"no_sense": bool, "excluded": bool}),
        )


def set_excluded(database: Database, study: Study, name: str, excluded: bool) -> None:
    """An excluded rater's answers are kept, but count for no analysis and no quota."""
    with database.write() as connection:
        mine = raters.c.id == _rater_id(connection, study, name)
        connection.execute(raters.update().where(mine).values(excluded=excluded))


def erase_rater(database: Database, study: Study, name: str) -> None:
    """For good. Earlier backups and exports still hold them."""
    with database.write() as connection:
        rater_id = _rater_id(connection, study, name)
        connection.execute(answers.delete().where(answers.c.rater_id == rater_id))
        connection.execute(raters.delete().where(raters.c.id == rater_id))
    database.purge()


def _rater_id(connection: sa.Connection, study: Study, name: str) -> int:
    found = find_rater(connection, study, name)
    if found is None:
        raise CapError(f"The study {study.name!r} has no rater {name!r}. Check its list of raters.")
    return int(found.id)
