"""Which column plays which role: the text of ``--columns``, and what a column's name suggests."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches

from cap_core.base.errors import CapError

Columns = str | Mapping[str, str] | None
"""``role=name,…`` or a mapping. ``#2`` names the second column, and an empty name names none."""
Pairs = Iterable[tuple[str, str]]
IGNORE = "ignore"
"""The one role that several columns may have."""

_PAIR = re.compile(
    r"""
    \s* (\w+) \s* = \s*                  # the role
    (?: "((?:[^"]|"")*)" \s* | (.*?) )   # the name, in quotes or bare
    (?: , (?=\s*\w+\s*=) | ,?\Z )        # a comma before the next role, or the end
    """,
    re.DOTALL | re.VERBOSE,
)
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
"""For each role, patterns that a column's name may hold, separated by spaces, the surest first."""
_OTHER_NAMES = {
    "rater": "(rater|participant|annotator|subject|judge|worker|respondent|response)_?(id|name)"
    "|participant|annotator|subject|judge|worker|respondent|prolific_pid",
    "phrase": "idiom|compound|expression|mwe|ngram|stimulus|item",
    "idiom": "compound|expression|mwe",
    "rating": "score|response|answer|judge?ment|mean|average|mean_?rating",
    "prompt": "prefix|question|input|one_prefix_prefix",
    "target": "answer|completion|continuation|one_prefix_word_good",
    "foil": "distractor|(wrong|incorrect)(_answer)?|one_prefix_word_bad",
    "good": "sentence_?good|(good|grammatical|acceptable)(_sentence)?",
    "bad": "sentence_?bad|(bad|ungrammatical|unacceptable)(_sentence)?",
    "sentence": "contexts?|examples?|usage|concordance",
    "pattern": "pos|tags?",
    "count": "freq(uency)?",
}
"""Only a column whose whole name is one of these is proposed for a role."""


class UnclearColumns(CapError):
    """The header does not settle the roles. The app shows ``problem``, and asks with a form."""

    def __init__(self, problem: str, proposed: Pairs, open_roles: Sequence[str] = ()) -> None:
        self.problem, self.proposed, self.open_roles = problem, list(proposed), open_roles
        blanks = [(role, "NAME") for role in open_roles]
        flag = shlex.quote(write_columns([*self.proposed, *blanks]))
        lead = "Put a column in place of each NAME, and add" if open_roles else "If so, add"
        super().__init__(f"{problem} {lead} --columns {flag}")


def hint(role: str, name: str) -> int:
    """How strongly a column's name suggests a role, or 0. It is a reason to ask, and no more."""
    patterns = _HINTS.get(role, role).split()
    for place, pattern in enumerate(patterns):
        if re.search(pattern, name):
            return len(patterns) - place
    return 0


def is_other_name(role: str, name: str) -> bool:
    """Whether a column's whole name is another word for the role, or a misspelling of it."""
    pattern = _OTHER_NAMES.get(role)
    return is_misspelling(role, name) or bool(pattern and re.fullmatch(pattern, name))


def is_misspelling(role: str, name: str) -> bool:
    """Whether a name is nearly the role's, as "span" is nearly "spans"."""
    return bool(get_close_matches(role, [name], cutoff=0.85))


def parse_columns(columns: Columns) -> list[tuple[str, str]]:
    """Roles and names. A name may hold commas, and needs double quotes if it holds ``,x=``."""
    if not isinstance(columns, str):
        return [(str(role), str(name or "")) for role, name in (columns or {}).items()]
    if columns.strip() and not _PAIR.match(columns):
        raise CapError(f"Cannot read the columns {columns[:80]!r}. Write role=name,role=name.")
    found = _PAIR.findall(columns)
    return [(role.lower(), text.replace('""', '"') or bare.strip()) for role, text, bare in found]


def write_columns(pairs: Pairs) -> str:
    """The reverse of ``parse_columns``."""

    def escaped(name: str) -> str:
        return '"{}"'.format(name.replace('"', '""')) if re.search('^"|,.*=|,$', name) else name

    return ",".join(f"{role}={escaped(name)}" for role, name in pairs)


def quoted(names: Sequence[str], most: int = 12) -> str:
    """The first few names in quotes, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more
