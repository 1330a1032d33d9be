"""The one rule for finding ratings in a file, whichever tool wrote it.

A reader sorts the file's questions, trials or columns into groups. A file is imported unasked only
if one group may hold ratings, and nothing about it is in doubt. Otherwise the user chooses.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from cap_core.base.errors import CapError
from cap_core.base.notices import note
from cap_core.tables.reading import Record, Table
from cap_core.tables.roles import quoted

_MOST_LISTED = 25


@dataclass(frozen=True, eq=False)
class Group:
    """Questions, trials, columns or rows of a file that are alike."""

    title: str
    phrases: Sequence[str]
    answers: Sequence[str]
    """The distinct answers, as the file has them."""
    doubt: str = ""
    """Why it is not imported unasked, even if it is the only group."""
    may_be_ratings: bool = True
    """False if none of its answers could be a rating, as with ages or comments."""
    sentence: str = ""
    """The first of the sentences that would be stored with the phrases."""
    columns: Collection[int] = ()
    """The places of its questions' columns, if the user can choose it by one of them."""
    odd_phrases: Sequence[str] = ()
    """Those that may be attention checks."""

    def sample(self) -> list[str]:
        """A few of its values, as lines of text."""
        lines = [f"Phrases ({len(self.phrases):,}): {quoted(self.phrases, 4)}"]
        if self.sentence:
            lines.append(f"In sentences, such as {self.sentence[:100]!r}")
        lines.append(f"Answers: {quoted(sorted(self.answers), 7)}")
        if self.odd_phrases:
            lines.append(f"Unlike the rest, and perhaps checks: {quoted(self.odd_phrases)}")
        return [*lines, self.doubt] if self.doubt else lines


@dataclass(frozen=True)
class GroupedFile:
    """A file's groups, and a way to read any of them as the rows of a long table."""

    table: Table
    groups: Sequence[Group]
    records: Callable[[Sequence[Group]], Iterator[Record]]
    stand_in: str = ""
    """If the file does not say who gave its ratings, the name that its records have for them."""
    design: dict[str, Any] = field(default_factory=dict)
    """What our own export says of its study."""
    advice: str = ""
    """Another way to read the file, for when none of its groups is right."""

    def plain_choice(self, leave_out: Collection[str] = ()) -> list[Group]:
        """The group that needs no question, if there is one."""
        candidates = [group for group in self.groups if group.may_be_ratings]
        if len(candidates) != 1 or candidates[0].doubt:
            return []
        return candidates if set(candidates[0].odd_phrases) <= set(leave_out) else []

    def choose(self, numbers: str = "", leave_out: Collection[str] = ()) -> list[Group]:
        """The groups with these ``numbers``, such as ``1,3-5``, or else the plain choice."""
        if not self.groups:
            raise CapError(
                f"{self.table.name} has no ratings. Fill some in, or choose other columns. It has "
                f"the columns {quoted(self.table.labels)}."
            )
        if numbers:
            chosen = self._numbered(numbers)
        else:
            chosen = self._by_column() or self.plain_choice(leave_out)
        if not chosen:
            raise CapError(self._question())
        if others := [group.title for group in self.groups if group not in chosen]:
            note(f"{self.table.name}: groups left out ({len(others):,}): {quoted(others)}.")
        return chosen

    def _numbered(self, numbers: str) -> list[Group]:
        places: list[int] = []
        for part in numbers.replace(" ", "").split(","):
            found = re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", part)
            first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
            if not 1 <= first <= last <= len(self.groups):
                raise CapError(
                    f"{self.table.name} has no group {part[:20]!r}. Give numbers from 1 to "
                    f"{len(self.groups)}, with commas between them."
                )
            places += range(first - 1, last)
        return [self.groups[at] for at in dict.fromkeys(places)]

    def _by_column(self) -> list[Group]:
        """The group of the column that the user named as the rating, if it is in just one."""
        column = self.table.chosen.get("rating")
        holders = [group for group in self.groups if column in group.columns]
        return holders if len(holders) == 1 else []

    def _question(self) -> str:
        lines = [f"{self.table.name} does not settle what its ratings are, so none was imported."]
        for number, group in enumerate(self.groups[:_MOST_LISTED], 1):
            lines.append(f"{number:>3}. {group.title[:200]}")
            lines += [f"     {line}" for line in group.sample()]
        if len(self.groups) > _MOST_LISTED:
            lines.append(f"     There are {len(self.groups):,} groups in all.")
        if self.advice:
            lines.append(self.advice)
        if any(group.odd_phrases for group in self.groups):
            lines.append("For each phrase that should not be stored, add --leave-out PHRASE")
        if len(self.groups) == 1:
            lines.append("If these are the ratings, add --group 1")
        else:
            lines.append("Add --group N with the number of the one to import, or several: N,M")
        return "\n".join(lines)
