"""Which column plays which role: the text of ``--columns``, and what a column's name suggests."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence

from cap_core.base.errors import CapError

Columns = str | Mapping[str, str] | None
"""``role=name,…`` or a mapping. ``#2`` names the second column, and an empty name names none."""
Pairs = Iterable[tuple[str, str]]
IGNORE = "ignore"
"""The one role that several columns may have."""

_PAIR = re.compile(r'\s*(\w+)\s*=\s*(?:"((?:[^"]|"")*)"\s*|(.*?))(?:,(?=\s*\w+\s*=)|,?\Z)', re.S)
_HINTS = {
    "rater": "^(rater|participant|annotator|subject|judge|worker)_?(id|name)?$ ^(response|p)?id$",
    "phrase": "phrase idiom compound expression mwe ngram stimul ^item$ ^word$ ^text$",
    "idiom": "idiom phrase compound expression mwe",
    "rating": "^(rating|score|response)$ mean average avg ^m$ rating score answer judge?ment value",
    "prompt": "prompt prefix context question input",
    "target": "target answer word_good ^good$ completion continuation word",
    "foil": "foil word_bad distractor ^bad$ ^(wrong|incorrect)",
    "good": "sentence_?good (^|_)good (^|_)(grammatical|acceptable)",
    "bad": "sentence_?bad (^|_)bad (^|_)(ungrammatical|unacceptable)",
    "sentence": "sentence context example ^sent ^text$ usage concordance",
    "pattern": "pattern pos tag",
    "count": "count freq",
}


class UnclearColumns(CapError):
    """The header does not settle the roles. The app shows ``problem``, and asks with a form."""

    def __init__(self, problem: str, proposed: Pairs) -> None:
        self.problem, self.proposed = problem, list(proposed)
        flag = shlex.quote(write_columns(self.proposed))
        super().__init__(f"{problem} If so, add --columns {flag}")


def hint(role: str, name: str) -> int:
    """How strongly a name suggests a role, from 0. It makes a proposal, never a decision."""
    patterns = enumerate(reversed(_HINTS.get(role, role).split()), 1)
    return max((rank for rank, pattern in patterns if re.search(pattern, name)), default=0)


def parse_columns(columns: Columns) -> list[tuple[str, str]]:
    """Roles and names. A name may hold commas, and needs double quotes if it holds ``,x=``."""
    if not isinstance(columns, str):
        return [(str(role), str(name or "")) for role, name in (columns or {}).items()]
    if columns.strip() and not _PAIR.match(columns):
        raise CapError(f"Cannot read --columns {columns[:80]!r}. Write role=name,role=name.")
    found = _PAIR.findall(columns)
    return [(role.lower(), text.replace('""', '"') or bare.strip()) for role, text, bare in found]


def write_columns(pairs: Pairs) -> str:
    def quoted(name: str) -> str:
        return '"{}"'.format(name.replace('"', '""')) if re.search('^"|,.*=|,$', name) else name

    return ",".join(f"{role}={quoted(name)}" for role, name in pairs)


def listed(names: Sequence[str], most: int = 12) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more
