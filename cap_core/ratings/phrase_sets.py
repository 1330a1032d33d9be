"""Sets of phrases to rate or score: the starter set, and users' own."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.notices import listening, warn
from cap_core.base.settings import ASSETS
from cap_core.ratings.chip import chip_folder, read_chip
from cap_core.ratings.dataset import MAX_PHRASES, SET_COLUMNS, Dataset, phrase_frame
from cap_core.ratings.totals import named_as_statistics
from cap_core.tables import cells
from cap_core.tables.reading import Record, Table, TableFile, find_table
from cap_core.tables.roles import quoted
from cap_core.text.language_warnings import warn_of_language
from cap_core.text.phrase_words import words_of
from cap_core.text.tree import Parser, walk

STARTER = "Starter set"
_MAX_ROWS, _LONGEST_SENTENCE = 1_000_000, 2000

NUMBERED_SENTENCE = re.compile(r"sentence_?\d\d?")
_DECIMAL_COMMA = re.compile(r"0,\d+|[\d.]+,(\d{1,2}|\d{4,})")
_POINTED_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")

PhraseRow = tuple[str, str | None, str | None, str | None, float | None]
Found = defaultdict[str, list[str]]
"""What a reader will warn of: by kind, the cells."""


def starter_set() -> Dataset:
    """Idioms with literal matches, model-written for this project. Nobody has rated them."""
    with listening():  # our own file, so nothing to tell
        return Dataset(STARTER, read_phrases(TableFile.at(ASSETS / "starter-phrases.csv")))


def read_phrases(file: TableFile) -> pd.DataFrame:
    """Needs the column ``phrase``. One that is listed twice, in the same sentence, is kept once.

    Several sentences of one phrase may stand in several rows, or in sentence1, sentence2 and so on.
    """
    table = find_table(file, ["phrase"], SET_COLUMNS)
    table.require(["phrase"])
    numbered = list(filter(NUMBERED_SENTENCE.fullmatch, dict.fromkeys(table.columns)))
    if not numbered:
        table.ask_about("sentence", SET_COLUMNS)
    table.report([*SET_COLUMNS, *numbered])
    records = _records(table, numbered)
    found: Found = defaultdict(list)
    while len(records) > 1 and named_as_statistics([records[-1][1]["phrase"]], "phrase"):
        found["last rows left out, as statistics and not phrases"] += [records.pop()[1]["phrase"]]
    _settle_marks(table, records)
    rows: dict[tuple[str, str | None], PhraseRow] = {}
    for number, record in records:
        try:
            row = phrase_row(record, found)
            own = [sentence_in(record[name]) for name in ("sentence", *numbered) if record[name]]
        except CapError as error:
            raise table.error(number, error) from None
        for sentence in own or [None]:
            if (key := (cells.folded(row[0]), sentence)) in rows:
                found["repeats of a phrase left out, as its first row is kept"].append(row[0])
            rows.setdefault(key, row)
        check_size(file.name, len(rows))
    check_size(file.name, len(rows))
    sentences = [sentence for _, sentence in rows]
    if any(sentences):
        alone = [row[0] for (_, sentence), row in rows.items() if not sentence]
        found["phrases that have no sentence, and are shown alone"] = alone
    table.tell(found)
    phrases = phrase_frame(flagged(rows.values()))
    return phrases.assign(sentence=sentences) if any(sentences) else phrases


def sentence_in(sentence: str) -> str | None:
    if len(sentence) > _LONGEST_SENTENCE or not cells.is_text(sentence):
        raise CapError(f"the sentence must be text of up to {_LONGEST_SENTENCE:,} characters.")
    return sentence or None


def _records(table: Table, more: list[str]) -> list[Record]:
    """Reading stops at the first phrase too many."""
    records, phrases = [], set()
    for record in islice(table.records([*SET_COLUMNS, *more]), _MAX_ROWS + 1):
        records.append(record)
        phrases.add(cells.folded(record[1]["phrase"][: cells.MAX_TEXT]))
        check_size(table.name, len(phrases))
    if len(records) > _MAX_ROWS:
        raise CapError(f"{table.name} has over {_MAX_ROWS:,} rows. List each phrase once.")
    return records


def flagged(rows: Collection[PhraseRow]) -> list[PhraseRow]:
    """If the column ``idiom`` holds true and false, a true phrase is its own idiom."""
    if not cells.are_flags(row[3] or "" for row in rows):
        return list(rows)
    warn(
        "The column idiom was read as a flag, so no phrase is matched with an idiom. To match "
        "them, write there the idiom that each phrase is compared with."
    )
    return [(*r[:3], r[0] if cells.flag(r[3] or "", "idiom") else None, r[4]) for r in rows]


def optional_number(cell: str, role: str, found: Found) -> float | None:
    """No result needs it, so a cell that is no number costs only itself."""
    read = partial(cells.count, whole=False) if role == "frequency" else cells.number
    try:
        return read(cell, role)
    except CapError:
        found[f"cells of {role} left out, as they are not numbers"].append(cell)
        return None


def _settle_marks(table: Table, records: list[Record]) -> None:
    """What a comma or a point means in one frequency depends on the others in its column."""
    given = {number: record["frequency"] for number, record in records}
    pointed = {number: cell for number, cell in given.items() if "." in cell}
    # A frequency may be a count or a logarithm, so 1.200 beside 31 could be either.
    unsure = pointed and all(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", c) for c in pointed.values())
    if unsure and any(re.fullmatch(r"\d{2,3}", cell) for cell in given.values()):
        raise table.error(
            min(pointed),
            f"the point in the frequency {pointed[min(pointed)]} may mark thousands. If it does, "
            "remove it. If not, add a fourth decimal.",
        )
    if any(map(_DECIMAL_COMMA.fullmatch, given.values())):  # then the comma of 3,125 is one too
        for number, record in records:
            thousands = "." if _POINTED_THOUSANDS.fullmatch(given[number]) else ""
            record["frequency"] = given[number].replace(thousands, "").replace(",", ".")


def check_size(name: str, n_phrases: int) -> None:
    if not n_phrases:
        raise CapError(f"{name} has no phrases. Add rows below its header.")
    if n_phrases > MAX_PHRASES:
        raise CapError(f"{name} has over {MAX_PHRASES:,} phrases, which is the limit. Split it.")


def phrase_row(record: Mapping[str, str], found: Found) -> PhraseRow:
    """If only one child is given, the other is the rest of the phrase."""
    phrase, left, right = cells.label(record["phrase"], "phrase"), record["left"], record["right"]
    if left and not right:
        right = phrase[len(left) :].strip()
    elif right and not left:
        left = phrase[: -len(right)].strip()
    if (left or right) and (not (left and right) or _letters(left + right) != _letters(phrase)):
        raise CapError(
            f"left and right do not make up the phrase {phrase!r}. Correct them, or leave both "
            "empty for the parser to fill in."
        )
    frequency = optional_number(record["frequency"], "frequency", found)
    idiom = cells.label(record["idiom"], "idiom") if record["idiom"] else None
    return phrase, left or None, right or None, idiom, frequency


def with_published(dataset: Dataset) -> Dataset:
    """A phrase of CHIP or the starter set gets the split, group and judgement that it lacks."""
    sources = [starter_set()]
    with suppress(CapError):
        sources += [read_chip(folder)] if (folder := chip_folder()) else []
    known = pd.concat(source.phrases for source in reversed(sources)).drop_duplicates("phrase")
    texts = dataset.phrases["phrase"].str.lower()
    found = known.set_index("phrase").reindex(texts).set_axis(texts.index)
    phrases = dataset.phrases.fillna(found[["left", "right"]])
    if phrases["idiom"].isna().all():
        phrases["idiom"] = found["idiom"]
    return replace(dataset, phrases=phrases, closer=sources[-1].closer | dataset.closer)


def with_splits(phrases: pd.DataFrame, parser: Callable[[], Parser]) -> pd.DataFrame:
    """Fill in missing children at the top of the parse. A single word stays without them.

    ``parser`` is called only if some phrase needs it.
    """
    if single := [text for text in phrases["phrase"] if len(words_of(text)) < 2]:
        warn(
            f"Phrases of one word, which people can rate but no model can score ({len(single):,}): "
            f"{quoted(single)}. If one has several words, put spaces between them."
        )
    missing = phrases.loc[phrases["left"].isna(), "phrase"]
    n_words = missing.map(lambda text: len(text.split()))
    cuts = {item: len(text.split()[0]) for item, text in missing[n_words == 2].items()}
    longer = missing[n_words > 2]
    warn_of_language(list(longer), "Give each phrase's parts in the columns left and right.")
    parses = parser().parse(list(longer)) if len(longer) else []
    for (item, text), parse in zip(longer.items(), parses, strict=True):
        # The highest boundary that falls between two words.
        starts = [tree.start for tree in parse]
        starts += [child.start for tree in parse for n in walk(tree) for child in n.children]
        cuts[item] = next(start for start in starts if start and text[start - 1].isspace())
    left = pd.Series({i: missing[i][:cut].strip() for i, cut in cuts.items()}, dtype="str")
    right = pd.Series({i: missing[i][cut:].strip() for i, cut in cuts.items()}, dtype="str")
    return phrases.assign(left=phrases["left"].fillna(left), right=phrases["right"].fillna(right))


def _letters(text: str) -> str:
    return "".join(text.casefold().split())
