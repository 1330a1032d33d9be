"""Sort the questions of a survey, or the trials of an experiment, into groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cap_core.ratings.dataset import Scale
from cap_core.ratings.groups import Group, GroupedFile
from cap_core.ratings.scale_points import number_in
from cap_core.ratings.wording import BLANK, Alike, Stimulus, sort_by_wording
from cap_core.tables.cells import is_missing
from cap_core.tables.reading import Record, Table

FIRST_CODE = "first_code"
"""The cell of a record that holds the number of its question's first choice, if it has one."""
_FEW = 0.25
"""The largest share of a group's phrases that can be said to stand out from the rest."""


class Kind(NamedTuple):
    """What the tool says of a question, apart from its text. Each group is of one kind."""

    title: str = ""
    first_code: int | None = None
    is_typed: bool = False
    """Whether the rater typed the answer, and did not choose it."""


@dataclass
class Asked:
    """One text that raters saw, with their answers."""

    kind: Kind
    text: str
    column: int | None = None
    records: list[Record] = field(default_factory=list)
    """Each has a rater and a rating."""
    block: str = ""
    """The matrix or loop that it is part of."""

    def answers(self) -> list[str]:
        return [record["rating"] for _, record in self.records]


Members = list[tuple[Asked, Stimulus]]


def sort_questions(questions: Iterable[Asked]) -> Iterator[tuple[Alike, Members]]:
    """By kind, then by wording. Two matrices or loops stay apart, even if their wording is one."""
    kinds = defaultdict[Kind, defaultdict[str, list[Asked]]](lambda: defaultdict(list))
    for asked in questions:
        kinds[asked.kind][asked.text].append(asked)
    for by_text in kinds.values():
        for alike in sort_by_wording(by_text):
            members = [(asked, item) for t, item in alike.items.items() for asked in by_text[t]]
            sizes = Counter(asked.block for asked, _ in members)
            blocks = defaultdict[str, Members](list)
            for asked, item in members:
                blocks[asked.block if sizes[asked.block] > 1 else ""].append((asked, item))
            for block in blocks.values():
                yield alike, block


def group_of(members: Members, wording: str, doubt: str, scale: Scale) -> Group:
    kind = members[0][0].kind
    answers = [answer for asked, _ in members for answer in asked.answers()]
    phrases = list(dict.fromkeys(item.phrase for _, item in members))
    shown = phrases[0] if wording == BLANK and len(phrases) == 1 else wording
    shown = "Texts with no wording in common" if shown == BLANK else shown
    is_series = len(phrases) > 1 and (wording != BLANK or not doubt)
    return Group(
        title=f"{shown} ({kind.title})" if shown and kind.title else shown or kind.title,
        phrases=phrases,
        answers=list(dict.fromkeys(answers)),
        doubt=doubt,
        may_be_ratings=any(_may_be_rated(asked, scale, is_series) for asked, _ in members),
        sentence=next((item.sentence for _, item in members if item.sentence), ""),
        columns={asked.column for asked, _ in members if asked.column is not None},
        odd_phrases=_unlike_the_rest(phrases),
    )


def _unlike_the_rest(phrases: Sequence[str]) -> list[str]:
    """The few whose length, capital or number sets them apart, as it often does a check."""
    few = int(_FEW * len(phrases))
    if not few:
        return []
    words = {phrase: re.findall(r"[\w'’-]+", phrase) for phrase in phrases}
    usual_length = sorted(map(len, words.values()))[-few - 1]
    longer = [phrase for phrase in phrases if len(words[phrase]) > usual_length]
    odd = [phrase for phrase in longer if len(words[phrase]) > 2 * usual_length + 1]
    if sum(phrase[:1].isupper() for phrase in phrases) <= few:
        odd += [phrase for phrase in longer if phrase[0].isupper()]
    numbered = [phrase for phrase in phrases if any(map(str.isdigit, words[phrase]))]
    if len(numbered) <= few:
        odd += numbered
    return list(dict.fromkeys(odd))


def _may_be_rated(asked: Asked, scale: Scale, is_series: bool) -> bool:
    answers = [answer for answer in asked.answers() if not is_missing(answer)]
    numbers = [number for number in map(number_in, answers) if number is not None]
    if is_series:  # the scale may have been stated wrongly
        return bool(answers)
    if asked.kind.is_typed and 2 * len(numbers) <= len(answers):
        return False
    if len(numbers) < len(answers) and not asked.kind.is_typed:
        return True  # the words may be a scale's labels
    n_points = scale.high - scale.low + 1  # a tool's codes may count these from 0 or from 1
    return any(scale.low <= number <= scale.high or 0 <= number <= n_points for number in numbers)


def survey_layout(table: Table, groups: dict[Group, Members], stand_in: str = "") -> GroupedFile:
    """Groups that may hold ratings come first. Those that nobody answered are dropped."""
    wants_sentences = table.chosen.get("sentence", 0) is not None

    def records(chosen: Sequence[Group]) -> Iterator[Record]:
        for asked, item in (member for group in chosen for member in groups[group]):
            first = asked.kind.first_code
            shared = {"phrase": item.phrase, FIRST_CODE: "" if first is None else str(first)}
            for number, record in asked.records:
                sentence = record.get("sentence") or (item.sentence if wants_sentences else "")
                yield number, record | shared | {"sentence": sentence}

    answered = [group for group in groups if group.answers]
    answered.sort(key=lambda group: not group.may_be_ratings)
    has_odd_sentences = any(group.sentence and group.doubt for group in answered)
    advice = "To store no sentences, add --columns sentence=" if has_odd_sentences else ""
    return GroupedFile(table, answered, records, stand_in, advice=advice)


def worded_layout(table: Table, questions: Iterable[Asked], scale: Scale) -> GroupedFile:
    """For a survey with a column for each question, where only wording ties questions together."""
    groups = {}
    for alike, members in sort_questions(questions):
        doubt = alike.doubt
        if not doubt and alike.wording == BLANK:
            doubt = "Nothing shows that these are all phrases."
        if not doubt and 2 * sum(item.phrase.isalpha() for _, item in members) > len(members):
            doubt = "Most of these are single words, and perhaps no phrases."
        groups[group_of(members, alike.wording, doubt, scale)] = members
    return survey_layout(table, groups)
