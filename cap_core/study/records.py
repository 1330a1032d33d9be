"""What a study has collected: its ratings, its coverage and each rater's progress."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import sqlalchemy as sa

from cap_core.ratings.dataset import RATING_COLUMNS, Dataset, phrase_frame, rating_frame
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import TYPED, answers, phrases, raters
from cap_core.study.studies import IMPORTED, Study

_TIMES = ["answered_at", "consented_at", "last_seen"]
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
        rows = rows[[*_EXPORTED, "excluded"]].astype(dict.fromkeys(whole, "Int64"))
        return rows.assign(study=self.study.name)

    def coverage(self) -> pd.DataFrame:
        """By phrase, the answers that count towards its quota."""
        counts = self.dataset().ratings["item"].value_counts()
        return self.phrases[["phrase"]].assign(
            answers=counts.reindex(self.phrases.index, fill_value=0), study=self.study.name
        )

    def to_recruit(self) -> int:
        """The fewest further raters who can fill the quota, if those who are rating finish."""
        rows, design = self.answers, self.study.design
        holding = self.raters["name"][self.raters["last_seen"] >= self.study.held_since()]
        counted = (rows["answered_at"].notna() | rows["rater"].isin(holding)) & ~rows["excluded"]
        taken = rows["phrase_id"][counted].value_counts().reindex(self.phrases["id"], fill_value=0)
        short = (design.quota - taken).clip(lower=0)
        return int(max(short.max(), -(-short.sum() // design.items)))  # nobody rates a phrase twice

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
            "n_raters_excluded": int(self.raters["excluded"].sum()),
            "n_raters_to_recruit": 0 if self.study.status == IMPORTED else self.to_recruit(),
        }

    def rater_table(self) -> pd.DataFrame:
        """Each rater's progress, speed, attention checks and agreement with the rest."""
        from cap_core.ratings.agreement import against_the_rest  # SciPy is slow to import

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
        session = table["prolific_session"].astype("str")
        active = done.groupby("rater")["answered_at"].max().reindex(table.index)
        extra = table[["prolific_study"]].assign(
            prolific_session=session.mask(session.str.startswith(TYPED)),  # it opens their place
            consented_at=table["consented_at"],
            last_seen=table["last_seen"].fillna(active.fillna(table["consented_at"])),
            study=self.study.name,
        )
        return table[kept].join(rest.astype(float)).join(extra).reset_index()

    def _status(self, rater: Any) -> str:
        if self.study.status == IMPORTED:
            return "imported"
        if rater.answered == rater.assigned:
            return "finished"
        if pd.isna(rater.last_seen):
            return "released"
        return "rating" if rater.last_seen >= self.study.held_since() else "away"


def read_records(database: Database, study: Study) -> Records:
    def frame(query: sa.Select[Any]) -> pd.DataFrame:
        result = connection.execute(query)
        table = pd.DataFrame(result.all(), columns=list(result.keys()))
        return table.astype({name: "datetime64[us]" for name in _TIMES if name in table})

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
