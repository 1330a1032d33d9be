"""What a study has collected: its ratings, its coverage and each rater's progress."""

import json
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import sqlalchemy as sa

from cap_core.base.notices import warn
from cap_core.ratings.dataset import RATING_COLUMNS, Dataset, phrase_frame, rating_frame
from cap_core.ratings.long_tables import DESIGN_COLUMN
from cap_core.study.anonymity import anonymised
from cap_core.study.questions import MAIN, Slot, slots_for
from cap_core.study.rater_items import check_item
from cap_core.study.storage.database import Database
from cap_core.study.storage.schema import TYPED, answers, phrases, raters, responses
from cap_core.study.studies import IMPORTED, Study
from cap_core.tables.cells import folded

_TIMES = ["answered_at", "consented_at", "last_seen"]
_NUMBERS = ["seconds", "expected", "phrase_id"]
_CHIPS = ["rating", "left_rating", "right_rating"]
_EXPORTED = ["rater", "phrase", "rating", "no_sense", "left_rating", "right_rating", "left"]
_EXPORTED += ["right", "idiom", "frequency", "occurrence", "position", "seconds", "answered_at"]


@dataclass(frozen=True)
class Records:
    """A study's rows at one moment."""

    study: Study
    phrases: pd.DataFrame
    raters: pd.DataFrame
    answers: pd.DataFrame
    """Handed out or answered, with each one's ``rater`` and whether they are ``excluded``.

    It has a column for each of ``columns``, and always those of CHIP's design.
    """

    @property
    def columns(self) -> dict[str, Slot]:
        """Every column of answers that these items can fill, in the order of the questions."""
        return _columns(self.study, self.phrases)

    @property
    def given(self) -> pd.DataFrame:
        """Answers about phrases, without the attention checks."""
        return self.answers.dropna(subset=["answered_at", "phrase_id"]).astype({"phrase_id": int})

    @property
    def counted(self) -> pd.DataFrame:
        """The answers about phrases, without those of excluded raters."""
        return self.given[~self.given["excluded"]]

    def dataset(self, with_excluded: bool = False) -> Dataset:
        given = self.given if with_excluded else self.counted
        item = pd.Index(self.phrases["id"]).get_indexer(given["phrase_id"])
        ratings = rating_frame(given.assign(item=item)[list(RATING_COLUMNS)].reset_index(drop=True))
        study, main = self.study, self.study.design.main
        level = main.level if main else "ordinal"
        return Dataset(study.name, phrase_frame(self.phrases), ratings, study.scale, level=level)

    def by_phrase(self) -> Dataset:
        """The ratings with each phrase's sentences joined, for a model that reads no sentence."""
        dataset = self.dataset()
        if not (self.has_sentences and dataset.phrases["phrase"].duplicated().any()):
            return dataset
        warn(
            "The probes read no sentence, so each phrase’s sentences are taken together here, and "
            "their differences lower α. The study’s own results keep them apart."
        )
        merged = pd.factorize(dataset.phrases["phrase"])[0][dataset.ratings["item"]]
        each = dataset.ratings.assign(item=merged).groupby(["item", "rater"], as_index=False).mean()
        phrases = dataset.phrases.drop_duplicates("phrase", ignore_index=True)
        ratings = rating_frame(each.assign(no_sense=each["rating"].isna()))
        return replace(dataset, phrases=phrases, ratings=ratings)

    def export(self, anonymous: bool = False, with_text: bool = False) -> pd.DataFrame:
        """Every rating, in a form that imports again. Excluded raters' are there, and marked.

        An ``anonymous`` one has numbers in place of IDs, and no times of day. It leaves out what
        raters typed, in which they may name themselves, unless it is asked for ``with_text``.
        """
        kinds = {name: slot.question.kind for name, slot in self.columns.items()}
        if anonymous and not with_text:
            kinds = {name: kind for name, kind in kinds.items() if kind != "text"}
        rows = self.given.join(self.phrases.set_index("id"), on="phrase_id")
        scales = {*_CHIPS, *(name for name, kind in kinds.items() if kind == "scale")}
        whole = [name for name in scales if (rows[name].dropna() % 1 == 0).all()]
        rows = rows.assign(study=self.study.name).astype(dict.fromkeys(whole, "Int64"))
        sentence = ["sentence"] if self.has_sentences else []
        own = [name for name in kinds if name not in _CHIPS]
        rows = rows[[*_EXPORTED, "excluded", "study", *sentence, *own]]
        if anonymous:
            rows = anonymised(rows)
        if DESIGN_COLUMN not in rows:  # a question stored by 0.1.0 may have that name
            rows[DESIGN_COLUMN] = pd.Series(_described(self.study), rows.index[:1], dtype="str")
        return rows

    @property
    def has_typed_answers(self) -> bool:
        return any(question.kind == "text" for question in self.study.questions)

    @property
    def has_sentences(self) -> bool:
        return bool(self.phrases["sentence"].notna().any())

    def item_texts(self) -> pd.DataFrame:
        """Each item's phrase, and its sentence if the study has any."""
        return self.phrases[["phrase", "sentence"] if self.has_sentences else ["phrase"]]

    def coverage(self) -> pd.DataFrame:
        """By phrase, the answers that count towards its quota."""
        counts = self.dataset().ratings["item"].value_counts()
        return self.item_texts().assign(
            answers=counts.reindex(self.phrases.index, fill_value=0), study=self.study.name
        )

    def to_recruit(self) -> int:
        """The fewest further raters who can fill the quota, if those who are rating finish."""
        rows, design = self.answers, self.study.design
        holding = self.raters["name"][self.raters["last_seen"] >= self.study.held_since()]
        counted = (rows["answered_at"].notna() | rows["rater"].isin(holding)) & ~rows["excluded"]
        taken = rows["phrase_id"][counted].value_counts().reindex(self.phrases["id"], fill_value=0)
        short = (design.quota - taken).clip(lower=0)
        if not design.repeat_phrases:  # each of a phrase's sentences then needs its own raters
            short = short.groupby(self.phrases["phrase"].map(folded).to_numpy()).sum()
        return int(max(short.max(), -(-short.sum() // design.items)))  # nobody rates an item twice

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
        from cap_core.stats.agreement import against_the_rest

        table = self.raters.set_index("name").rename_axis("rater")
        done = self.answers.dropna(subset="answered_at")
        checks = done.dropna(subset="expected")
        counts = {
            "answered": done["rater"],
            "assigned": self.answers["rater"],
            "checks_passed": checks["rater"][self._passed(checks)],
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
        last_seen = table["last_seen"]
        if self.study.status != IMPORTED:  # releasing a rater's phrases empties their last_seen
            last_answer = done.groupby("rater")["answered_at"].max().reindex(table.index)
            last_seen = last_seen.fillna(last_answer).fillna(table["consented_at"])
        extra = table[["prolific_study"]].assign(
            prolific_session=session.mask(session.str.startswith(TYPED)),  # it opens their place
            consented_at=table["consented_at"],
            last_seen=last_seen,
            study=self.study.name,
        )
        return table[kept].join(rest.astype(float)).join(extra).reset_index()

    def _passed(self, checks: pd.DataFrame) -> list[bool]:
        design = self.study.design
        items = [check_item(design, 0, int(number)) for number in checks["expected"]]
        return [
            checks[item.slots[0].column].iloc[at] == item.expected for at, item in enumerate(items)
        ]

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
        said = frame(
            sa.select(responses)
            .join_from(responses, answers)
            .join(raters, raters.c.id == answers.c.rater_id)
            .where(mine)
        )
        items = frame(phrases.select().where(phrases.c.study_id == study.id).order_by("id"))
        people = frame(raters.select().where(mine).order_by("id")).astype({"excluded": bool})
    given = given.astype(dict.fromkeys(_NUMBERS, float) | {"excluded": bool})
    return Records(study, items, people, _with_responses(given, said, study, items))


def _described(study: Study) -> str:
    """As JSON, what an import needs to know beyond the rows."""
    main = study.design.main
    described: dict[str, Any] = {
        "scale": list(study.scale),
        "level": main.level if main else "ordinal",
        "language": study.design.language,
    }
    if study.knows_wording:
        described["questions"] = [
            question.model_dump(mode="json", exclude_defaults=True) for question in study.questions
        ]
    return json.dumps(described, ensure_ascii=False)


def _columns(study: Study, items: pd.DataFrame) -> dict[str, Slot]:
    longest = max(items["phrase"], key=lambda phrase: len(phrase.split()), default="")
    return {slot.column: slot for slot in slots_for(study.questions, longest, "left", "right")}


def _with_responses(
    given: pd.DataFrame, said: pd.DataFrame, study: Study, items: pd.DataFrame
) -> pd.DataFrame:
    columns = {name: pd.Series(index=given.index, dtype=float) for name in _CHIPS}
    for name, (question, part, _) in _columns(study, items).items():
        own = said[(said["question"] == question.id) & (said["part"] == part)].set_index(
            "answer_id"
        )
        values = (
            own["number"].astype(float) if question.kind == "scale" else own["text"].astype("str")
        )
        columns[name] = values.reindex(given["id"]).set_axis(given.index)
    if main := study.design.main:
        columns[MAIN] = columns[main.id]
    skipped = said.loc[said["number"].isna() & said["text"].isna(), "answer_id"]
    return given.assign(no_sense=given["id"].isin(skipped)).join(pd.DataFrame(columns))
