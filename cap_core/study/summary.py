"""A study's answers, summarised as its design asks: by item, and by question."""

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.notices import warn
from cap_core.literalness.options import ScoreSettings
from cap_core.literalness.phrase_table import in_words
from cap_core.literalness.scored import Asked
from cap_core.stats.agreement import alpha_with_interval, split_half
from cap_core.stats.correlation import spearman
from cap_core.stats.estimates import named, student_margin, wilson
from cap_core.study.questions import Question
from cap_core.study.records import Records
from cap_core.tables import cells
from cap_core.tables.reading import TableFile, read_table
from cap_core.tables.roles import quoted

SCORE_ROLES = ("phrase", "score")


def level_of(question: Question) -> str:
    return question.level if question.kind == "scale" else "nominal"


def item_means(records: Records) -> pd.DataFrame:
    """A row for each item, without the excluded raters. The codebook names the columns."""
    given, ids = records.counted, records.phrases["id"]
    columns = {
        "n_no_sense": given.groupby("phrase_id")["no_sense"].sum().reindex(ids, fill_value=0)
    }
    for name, (question, _, _) in records.columns.items():
        answers = given[name].groupby(given["phrase_id"])
        columns[f"{name}_n"] = n = answers.count().reindex(ids, fill_value=0)
        if question.kind == "scale":
            mean, sd = answers.mean().reindex(ids), answers.std().reindex(ids)
            margin = student_margin(sd / n**0.5, n)
            low, high = ((mean + m).clip(question.low, question.high) for m in (-margin, margin))
            columns |= named(f"{name}_mean", (mean, low, high)) | {f"{name}_sd": sd}
        for number, option in enumerate(question.options, 1):
            share = (given[name] == option).groupby(given["phrase_id"]).sum().reindex(ids) / n
            columns |= named(f"{name}_share_{number}", (share, *wilson(share, n)))
    items = records.item_texts()
    means = pd.DataFrame(columns, ids).set_axis(items.index)
    return items.join(means).assign(study=records.study.name)


def reliability(records: Records) -> pd.DataFrame:
    """A row for each scale or choice. Each word or part of an item counts as a unit of its own."""
    given, rows = records.counted, []
    for question in (q for q in records.study.questions if q.kind != "text"):
        own = [name for name, slot in records.columns.items() if slot.question == question]
        answers = given.melt(["rater", "phrase_id"], own, "Column", "Answer").dropna()
        units = answers.groupby(["phrase_id", "Column"], sort=False).ngroup()
        ratings = pd.DataFrame(
            {"item": units, "rater": answers["rater"], "rating": answers["Answer"]}
        )
        if question.about == "each part" and ratings.empty:
            continue
        halves = split_half(ratings) if question.kind == "scale" else (float("nan"),) * 3
        rows.append(
            {"question": question.id, "about": question.about, "level": level_of(question)}
            | {"n_units": units.nunique(), "n_answers": len(ratings)}
            | named("alpha", alpha_with_interval(ratings, level_of(question)))
            | dict(zip(("split_half", "split_half_low", "split_half_high"), halves, strict=True))
        )
    return pd.DataFrame(rows).assign(study=records.study.name)


def to_score(records: Records, language: str | None = None) -> tuple[list[Asked], ScoreSettings]:
    """Each item as our score takes it, and the settings for the study's language.

    English is also the language of a design that names none, so it is not passed on. Phrases that
    are plainly in another language then get no score, in place of a wrong one.
    """
    if not language and records.study.design.language != "en":
        language = records.study.design.language
    items = records.phrases[["phrase", "sentence"]].fillna("").itertuples(index=False)
    asked: list[Asked] = [(phrase, (sentence,) if sentence else ()) for phrase, sentence in items]
    return asked, ScoreSettings(language=language or None)


def read_scores(records: Records, file: TableFile) -> pd.Series:
    """A user's score for each item. One without a sentence serves all its phrase's sentences."""
    table = read_table(file, SCORE_ROLES, ["sentence"])
    scores: dict[tuple[str, str], float] = {}
    for number, row in table.records([*SCORE_ROLES, "sentence"]):
        key = _key(row["phrase"]), _key(row["sentence"]) if records.has_sentences else ""
        try:
            score = cells.number(row["score"], "score")
            if score is not None and scores.setdefault(key, score) != score:
                raise CapError(f"{row['phrase']!r} has another score in an earlier row. Keep one.")
        except CapError as error:
            raise table.error(number, error) from None
    keys = records.phrases[["phrase", "sentence"]].fillna("").map(_key).to_numpy()
    found = pd.Series([scores.get((p, s), scores.get((p, ""))) for p, s in keys], dtype=float)
    if missing := list(records.phrases["phrase"][found.isna()]):
        warn(f"{file.name} has no score for {len(missing):,} items: {quoted(missing)}.")
    return found


def against(records: Records, means: pd.DataFrame, column: str) -> str:
    """How well the main rating in ``item_means`` follows a score that was added to it."""
    if (main := records.study.design.main) is None:
        raise CapError(f"{records.study.name!r} has no scale about the phrase to compare with.")
    both = means.dropna(subset=(pair := [f"{main.id}_mean", column]))
    said = in_words(spearman(*(both[name] for name in pair)), list(both["phrase"]))
    by_phrase = both.groupby("phrase")[pair].mean()
    joined = spearman(*(by_phrase[name] for name in pair))
    if len(by_phrase) < len(both) and pd.notna(joined.rho):
        said += f" With each phrase’s sentences averaged: {in_words(joined, [], 'phrases')}"
    return said


def _key(text: str) -> str:
    """The study's own table may have had brackets around its phrases."""
    return cells.folded(text.replace("[", "").replace("]", ""))
