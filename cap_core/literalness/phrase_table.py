"""A user's table of phrases to score, whose rows and columns all come back with the scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.notices import note
from cap_core.literalness.scored import Asked, Scored
from cap_core.ratings.dataset import MAX_PHRASES
from cap_core.stats.correlation import Correlation, spearman, spell_p
from cap_core.stats.estimates import UNDEFINED, mean_of, named
from cap_core.tables import cells
from cap_core.tables.reading import Table, TableFile, find_table
from cap_core.tables.roles import IGNORE, hint, quoted
from cap_core.text.phrase_words import words_of
from cap_core.text.prompts import check_prompt, check_unicode

ROLES = ("phrase", "sentence")


@dataclass(frozen=True)
class PhraseTable:
    cells: pd.DataFrame
    """As text, by row number."""
    asked: list[Asked]
    ratings: pd.Series | None

    def by_phrase(self) -> "PhraseTable":
        """Join the rows of each phrase into one.

        Keeps the columns that have one value for each phrase. Ratings are averaged.
        """
        keys = [" ".join(words_of(phrase)) or phrase for phrase, _ in self.asked]
        groups = self.cells.groupby(pd.Series(keys, self.cells.index), sort=False)
        spelled = self.cells.eq([phrase for phrase, _ in self.asked], axis=0).all()
        kept = (groups.nunique() == 1).all() | spelled
        if not kept.all():
            note(f"Left out, as they differ within a phrase: {quoted(list(kept.index[~kept]))}.")
        merged: dict[str, tuple[str, list[str]]] = {}
        for key, (phrase, own) in zip(keys, self.asked, strict=True):
            merged.setdefault(key, (phrase, []))[1].extend(own)
        firsts = groups.head(1).loc[:, kept]
        asked = [(phrase, tuple(dict.fromkeys(own))) for phrase, own in merged.values()]
        if self.ratings is None:
            return PhraseTable(firsts, asked, None)
        means = self.ratings.groupby(keys, sort=False).mean().set_axis(firsts.index)
        return PhraseTable(firsts, asked, means)


def read_phrase_table(
    file: TableFile, against: str | None = None, most: int = MAX_PHRASES
) -> PhraseTable:
    table = find_table(file, ROLES[:1], ROLES[1:])
    if len(table.header) == 1 and not hint("phrase", table.columns[0]):
        raise CapError(f"{file.name} has no header. Add a first line with the word: phrase")
    table.require(ROLES[:1])
    table.ask_about("sentence")
    places = table.places(ROLES)
    kept = [at for at, role in enumerate(table.columns) if role != IGNORE]
    table.report(ROLES, kept=[at for at in kept if at not in places.values()], kept_to="copy")
    rows = dict(islice(table.rows, most + 1))
    if not 0 < len(rows) <= most:
        raise CapError(f"{file.name} must have from 1 to {most:,} rows below its header.")
    asked: list[Asked] = []
    for number, row in rows.items():
        phrase, sentence = (row[places[role]] if role in places else "" for role in ROLES)
        try:
            check_unicode("row", "".join(row))
            sentences = (sentence,) if sentence else ()
            asked.append((cells.label(phrase, "phrase") if phrase else "", sentences))
            check_prompt(sentence or ".", "sentence")
        except CapError as error:
            raise table.error(number, error) from None
    frame = pd.DataFrame(rows.values(), list(rows), table.labels, "str").iloc[:, kept]
    return PhraseTable(frame, asked, None if against is None else _ratings(table, rows, against))


def _ratings(table: Table, rows: dict[int, list[str]], name: str) -> pd.Series:
    names = [cells.column_name(label) for label in table.labels]
    if cells.column_name(name) not in names:
        raise CapError(f"{table.name} has no column {name!r}. Choose from {quoted(table.labels)}.")
    at, ratings = names.index(cells.column_name(name)), {}
    table.places([], [at])
    for number, row in rows.items():
        try:
            ratings[number] = cells.number(row[at], "rating")
        except CapError as error:
            raise table.error(number, error) from None
    return pd.Series(ratings, dtype=float)


def score_columns(found: Sequence[Scored | None], with_sentences: bool) -> pd.DataFrame:
    """The columns that ``score`` adds. The interval is Student's, over the sentences."""
    rows = []
    for scored in found:
        if scored is None:
            rows.append(named("score", UNDEFINED) | {"n_sentences": 0})
            continue
        mean, low, high, _ = mean_of(pd.Series(scored.scores))
        rows.append(
            named("score", (mean, *np.clip([low, high], 0, 1)))
            | {
                "source": scored.source,
                "n_sentences": len(scored.sentences),
                "word_scores": " ".join(f"{w}={score:.2f}" for w, score in scored.word_scores),
                "sentences": "\n".join(" ".join(text.split()) for text in scored.sentences),
            }
        )
    columns = [*named("score", UNDEFINED), "source", "n_sentences", "word_scores"]
    return pd.DataFrame(rows, columns=[*columns, "sentences"] if with_sentences else columns)


def joined(own: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """The user's columns and ours. One of theirs that has a name of ours is renamed."""
    for name in own.columns.intersection(scores.columns):
        new = f"your_{name}"
        while new in own:
            new = f"your_{new}"
        note(f"Your column {name} is now called {new}.")
        own = own.rename(columns={name: new})
    return pd.concat([own, scores.set_axis(own.index)], axis=1)


def agreement_with(table: PhraseTable, scores: pd.Series) -> tuple[Correlation, str]:
    """The scores' correlation with the table's ratings, and a sentence that says it."""
    assert table.ratings is not None
    found = spearman(table.ratings, scores.set_axis(table.ratings.index))
    phrases = [phrase for phrase, _ in table.asked]
    said = in_words(found, phrases)
    if len(set(phrases)) < len(phrases):
        said += " To join them, use --by phrase."
    if found.rho < 0:
        said += " A higher score is more literal."
    return found, said


def in_words(found: Correlation, phrases: Sequence[str], rows: str = "rows") -> str:
    if pd.isna(found.rho):
        return f"The correlation is undefined: {found.n} rows are too few, or all alike."
    interval = "" if pd.isna(found.low) else f" (95% interval {found.low:.2f} to {found.high:.2f})"
    text = f"Spearman's ρ with the ratings is {found.rho:.3f}{interval}, {spell_p(found.p)}"
    text += f", over the {found.n:,} {rows} that have both."
    shared = " Some rows share a phrase, so this looks surer than it is."
    return text + shared * (len({*phrases}) < len(phrases))
