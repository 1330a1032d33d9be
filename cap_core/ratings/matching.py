"""The paper's set builder: for each idiom, phrases of its pattern and nearest frequency."""

import gzip
import heapq
import math
import re
import zlib
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.notices import note
from cap_core.base.progress import Progress, silent
from cap_core.base.text_files import decode
from cap_core.ratings.totals import named_as_statistics
from cap_core.tables import cells
from cap_core.tables.reading import TableFile, find_table, read_table
from cap_core.tables.roles import Columns

Entry = tuple[str, str, float]
"""A phrase in lower case, its pattern and its count."""

_Pool = dict[float, list[tuple[int, str]]]
"""By count, phrases and their order in a tie."""

MAX_LINE = 1_000_000
_MAX_COUNT = 10**18
_TABLE_COLUMNS = ["phrase", "pattern", "count"]


def read_idioms(path: Path, columns: Columns = None) -> list[str]:
    """From a table, or from a list with one on each line and no header."""
    file = TableFile.at(path, columns)
    table = find_table(file, ["idiom"], signs=["phrase"])
    if not {"idiom", "phrase"} & {*table.columns} and not table.sheet.title:
        lines = list(filter(str.strip, decode(file.data, file.name, file.max_bytes).split("\n")))
        if not lines or not re.search(r"\S\t+\S|[,;|]\S|^\s*[{\[]", lines[0]):
            note(f"{path} has no header, so each of its {len(lines):,} lines is read as an idiom.")
            return lines
    roles = ["phrase" if "phrase" in table.columns and "idiom" not in table.columns else "idiom"]
    table.require(roles)
    idioms = [record[roles[0]] for _, record in table.records(roles)]
    if "phrase" in table.columns and cells.are_flags(idioms):
        roles = ["phrase", "idiom"]
        idioms = [r["phrase"] for _, r in table.records(roles) if cells.flag(r["idiom"], "idiom")]
    table.report(roles)
    return list(filter(None, idioms))


def match_idioms(
    idioms: Sequence[str],
    files: Sequence[Path],
    n_matches: int = 3,
    progress: Progress = silent,
    columns: Columns = None,
) -> tuple[pd.DataFrame, list[str]]:
    """A phrase set, and the idioms that the files lack.

    An idiom takes its commonest pattern. No phrase is used twice, and none that is an idiom.
    Ngram files are streamed twice, so memory does not grow with their size.
    """
    wanted = list(dict.fromkeys(" ".join(idiom.lower().split()) for idiom in idioms))
    table = cache(partial(_table_entries, columns=columns))

    def entries(stage: str) -> Iterator[Entry]:
        for done, path in enumerate(files):
            progress(stage, done, len(files))
            yield from _ngram_entries(path) if _is_ngram_file(path) else table(path)

    commonest: dict[str, tuple[float, str]] = dict.fromkeys(wanted, (0, ""))
    for phrase, pattern, count in entries("Finding the idioms"):
        if phrase in commonest:
            commonest[phrase] = max(commonest[phrase], (count, pattern))
    found = {idiom: best for idiom, best in commonest.items() if best[0]}
    room = {p: n * n_matches for p, n in Counter(p for _, p in found.values()).items()}
    pools = _pools(entries("Finding their matches"), room, commonest.__contains__)

    rows = []
    used: set[str] = set()
    counts = {pattern: sorted(pool) for pattern, pool in pools.items()}
    for idiom, (count, pattern) in found.items():
        matches: dict[str, float] = {}
        while len(matches) < n_matches and counts[pattern]:
            phrase, other = _take_nearest(pools[pattern], counts[pattern], count)
            if phrase not in used:
                used.add(phrase)
                matches[phrase] = other
        rows += [(phrase, idiom, pattern, n) for phrase, n in ((idiom, count), *matches.items())]
    phrases = pd.DataFrame(rows, columns=["phrase", "idiom", "pattern", "frequency"])
    return phrases.convert_dtypes(), [idiom for idiom in wanted if idiom not in found]


def _pools(
    entries: Iterator[Entry], room: dict[str, int], is_idiom: Callable[[str], bool]
) -> dict[str, _Pool]:
    """For each pattern and count, as many phrases as could be needed, with the next one last.

    Ties are broken by a hash: the files are sorted, so the first would all start with "a".
    """
    pools: dict[str, _Pool] = {p: defaultdict(list) for p in room}
    for phrase, pattern, count in entries:
        if pattern in pools and count > 0 and not is_idiom(phrase):
            heap = pools[pattern][count]
            heapq.heappush(heap, (zlib.crc32(phrase.encode()), phrase))
            if len(heap) > room[pattern]:
                heapq.heappop(heap)
    for pool in pools.values():
        for phrases in pool.values():
            phrases.sort(reverse=True)
    return pools


def _take_nearest(pool: _Pool, counts: list[float], count: float) -> tuple[str, float]:
    """Remove the phrase whose count is nearest in logs. ``counts`` are those left, in order."""
    above = bisect(counts, count)
    place = min(
        (place for place in (above - 1, above) if 0 <= place < len(counts)),
        key=lambda place: (abs(math.log(counts[place] / count)), pool[counts[place]][-1]),
    )
    other = counts[place]
    _, phrase = pool[other].pop()
    if not pool[other]:
        del counts[place]
    return phrase, other


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _lines(path: Path) -> Iterator[str]:
    """A line past the limit comes in pieces, of which the first is too long."""
    try:
        opener = gzip.open if _is_gzip(path) else open
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as stream:
            yield from iter(partial(stream.readline, MAX_LINE + 1), "")
    except (OSError, EOFError, zlib.error) as error:
        raise CapError(f"Cannot read {path} ({error}). Check the path, or get it again.") from None


def _is_ngram_file(path: Path) -> bool:
    fields = next(filter(str.strip, _lines(path)), "").split("\t")
    return _is_gzip(path) or (len(fields) > 2 and fields[1].count("/") >= 3)


def _ngram_entries(path: Path) -> Iterator[Entry]:
    """Lines are head word, ngram, count and counts by year. A token is word/tag/relation/head."""
    for number, line in enumerate(_lines(path), 1):
        if len(line) > MAX_LINE:
            raise CapError(
                f"{path}, line {number} is over the limit of {MAX_LINE:,} characters. Give a file "
                "in the Syntactic Ngrams format."
            )
        if not line.strip():
            continue
        try:
            _, ngram, count = line.split("\t", 3)[:3]
            tokens = [token.rsplit("/", 3) for token in ngram.split()]
            pattern = " ".join(f"{tag}/{relation}/{head}" for _, tag, relation, head in tokens)
            if not 0 <= int(count) < _MAX_COUNT:
                raise ValueError(count)
            yield " ".join(token[0] for token in tokens).lower(), pattern, int(count)
        except ValueError:
            raise CapError(
                f"{path}, line {number} is not in the Syntactic Ngrams format. Get the file again."
            ) from None


def _table_entries(path: Path, columns: Columns) -> list[Entry]:
    table, entries = read_table(TableFile.at(path, columns), _TABLE_COLUMNS), []
    for number, record in table.records(_TABLE_COLUMNS):
        if not record["pattern"] and named_as_statistics([record["phrase"]], "phrase"):
            table.tell({"rows left out, as statistics and not phrases": [record["phrase"]]})
            continue
        try:
            phrase, pattern = (cells.label(record[name], name) for name in _TABLE_COLUMNS[:2])
            count = cells.count(record["count"], "count") or 0
        except CapError as error:
            raise table.error(number, error) from None
        entries.append((" ".join(phrase.lower().split()), " ".join(pattern.split()), count))
    table.tell({"phrases left out, as they have no count": [e[0] for e in entries if e[2] <= 0]})
    return entries
