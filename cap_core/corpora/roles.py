"""Which column plays which role: read ``--columns``, and propose one when a header is unclear."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence

from cap_core.errors import CapError

Columns = str | Mapping[str, str] | None
"""``role=name,…`` or a mapping. ``#2`` names the second column, and an empty name names none."""
IGNORE = "ignore"
"""The one role that several columns may have."""

_PAIR = re.compile(r'\s*(\w+)\s*=\s*(?:"((?:[^"]|"")*)"\s*|(.*?))(?:,(?=\s*\w+\s*=)|,?\Z)', re.S)
HINTS = {
    "rater": "rater|participant|annotator|respondent|subject|judge|worker|prolific|^p?id$",
    "phrase": "phrase|idiom|compound|expression|mwe|ngram|stimulus|^item$|^text$",
    "rating": "rating|score|^response$|answer|judge?ment|^value$|compositionality|mean",
    "prompt": "prompt|prefix|context|question|input",
    "target": "target|answer|word_good|completion|continuation",
    "pattern": "pattern|pos|tag",
    "count": "count|freq",
}
"""Names that suggest a role. They are for proposals, which the user confirms."""


class UnclearColumns(CapError):
    """The header does not settle the roles. The app shows ``problem``, and asks with a form."""

    def __init__(self, problem: str, advice: str = "") -> None:
        super().__init__(f"{problem} {advice}".strip())
        self.problem = problem


def parse_columns(columns: Columns) -> list[tuple[str, str]]:
    """Roles and names. A name may hold commas, and needs double quotes if it holds ``,x=``."""
    if not isinstance(columns, str):
        return [(str(role), str(name)) for role, name in (columns or {}).items()]
    if columns.strip() and not _PAIR.match(columns):
        raise CapError(f"Cannot read --columns {columns[:80]!r}. Write role=name,role=name.")
    found = _PAIR.findall(columns)
    return [
        (role.lower(), quoted.replace('""', '"') or bare.strip()) for role, quoted, bare in found
    ]


def write_columns(pairs: Iterable[tuple[str, str]]) -> str:
    def quoted(name: str) -> str:
        return '"{}"'.format(name.replace('"', '""')) if re.search('^"|,.*=|,$', name) else name

    return ",".join(f"{role}={quoted(name)}" for role, name in pairs)


def columns_flag(pairs: Iterable[tuple[str, str]]) -> str:
    """As it is typed in a shell."""
    return f"--columns {shlex.quote(write_columns(pairs))}"


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more
