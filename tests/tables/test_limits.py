"""Each stated limit, and shapes that would cost more than their size, under caps on memory and CPU.

One child process, which runs this file, tries every case. It is stopped if it passes a cap.
"""

import gzip
import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

resource = pytest.importorskip("resource", reason="this system has no caps on memory and CPU time")

MEMORY = 3 * 2**30
SECONDS = 60
ITEMS = "prompt,target\n"
SPANS = "prompt,target,spans\n"
RATINGS = "rater,phrase,rating\n"
SPARSE = None
"""In place of contents: a file of zeros that is larger than the cap on memory."""


def sheet(rows="", **options):
    from sheets import row, workbook

    return workbook(row("prompt", "target", "phrase") + row("a", "b", "c") + rows, **options)


def lines(line, n):
    return "".join(line.format(i) for i in range(1, n + 1))


# By name: the reader, what makes the file, and how many things are read or part of the refusal.
CASES = {
    "longest prompt": ("prompt", lambda: "a" * 20_000, 20_000),
    "prompt too long": ("prompt", lambda: "a" * 20_001, "the limit is 20,000"),
    "longest sentence": ("typed", lambda: f"(S {'(X a)' * 60})", 1),
    "sentence too long": ("typed", lambda: "a " * 61, "the limit is 60"),
    "sentence of marks": ("typed", lambda: "a" + "!" * 19_999, "over 1,000 punctuation marks"),
    "largest tree": ("trees", lambda: "(S " * 199 + "(X a)" * 400 + ")" * 199, 1),
    "deep tree": ("trees", lambda: "(S " * 100_000 + "a" + ")" * 100_000, "over 200 levels"),
    "wide tree": ("trees", lambda: f"(S {'(X a)' * 1_000_000})", "over 400 words"),
    "huge file of trees": ("trees", SPARSE, "limit of 200 MB"),
    "many trees in a prompt": ("given", lambda: f"(X a)(X {'b' * 20_000})", 10_000),
    "huge table": ("items", SPARSE, "limit of 50 MB"),
    "huge line": ("items", lambda: "a" * 5_000_000, "limit of 131,072 characters"),
    "huge cell": ("items", lambda: f"{ITEMS}{'a' * 5_000_000},b", "limit of 131,072 characters"),
    "many accents": ("items", lambda: f"{ITEMS}a" + "\u0301\u0316" * 400_000, "131,072"),
    "a million columns": ("items", lambda: f"prompt,target{',' * 1_000_000}\na,b", 1),
    "too many columns": ("items", lambda: f"prompt,target{',' * 2_000_000}", "2,000,000 columns"),
    "a million empty rows": ("items", lambda: ITEMS + "\n" * 1_000_000 + "a,b", 1),
    "short rows under a wide header": (
        "items",
        lambda: f"prompt,target{',' * 100_000}\n" + "a,b\n" * 100_000,
        "50,000,000 cells",
    ),
    "spaces in spans": ("spans", lambda: f"{SPANS}a,b,0:1{' ' * 131_000}x", "not in the prompt"),
    "many spans": ("spans", lambda: f"{SPANS}{'a' * 19_000} b,c,{'b|' * 60_000}", "overlap"),
    "deep JSON": ("items", lambda: '{"tags": ' + "[" * 1_000_000, "nested too deeply"),
    "sheet that claims every cell": ("items", lambda: sheet(claimed="A1:XFD1048576"), 1),
    "far row": (
        "items",
        lambda: sheet('<row r="99999999999"><c><v>1</v></c></row>'),
        "5,000,000 rows",
    ),
    "far column": (
        "items",
        lambda: sheet('<row><c r="XFD1" t="str"><f>""</f><v/></c></row>' * 99_999),
        "000 cells",
    ),
    "one row of empty cells": (
        "items",
        lambda: sheet(f"<row>{'<c/>' * 10**7}</row>"),
        "more cells",
    ),
    "workbook that unpacks": ("small", lambda: sheet("<c/>" * 2_000_000), "unpacks to over 8 MB"),
    "one text in many cells": (
        "small",
        lambda: sheet('<row><c t="s"><v>0</v></c></row>' * 99_999, shared="a" * 1_000_000),
        "unpacks to over 8 MB",
    ),
    "most phrases": ("phrases", lambda: "phrase\n" + lines("a {}\n", 50_000), 50_000),
    "too many phrases": ("phrases", lambda: "phrase\n" + lines("{}\n", 50_001), "over 50,000"),
    "longest phrase": ("phrases", lambda: "phrase\n" + "a" * 300, 1),
    "phrase too long": ("phrases", lambda: "phrase\n" + "a" * 301, "limit of 300 characters"),
    "most ratings": ("ratings", lambda: RATINGS + lines("{},a,1\n", 10_000), 10_000),
    "too many ratings": ("ratings", lambda: RATINGS + lines("{},a,1\n", 10_001), "ratings is pass"),
    "many digits": ("ratings", lambda: f"phrase,a,b\nc,1,{'1' * 131_000}x", "does not settle"),
    "many dashes": ("ratings", lambda: f"{RATINGS}a,b,1{' -' * 60_000}", "is not a number"),
    "largest upload": ("upload", lambda: ITEMS + f"{'a' * 100},b\n" * 500, 500),
    "upload too large": ("upload", lambda: ITEMS + "a,b\n" * 500_000, "2 MB"),
    "upload of too many items": ("upload", lambda: ITEMS + "a,b\n" * 501, "500 items"),
    "upload too long": ("upload", lambda: ITEMS + f"{'a' * 17_000},b\n" * 3, "50,000 characters"),
    "endless line.gz": ("ngrams", lambda: gzip.compress(b"a" * 2**22) * 2**10, "line 1 is over"),
    "many idioms": ("ngrams", lambda: lines("a\ta{0}/N/d/0\t{0}\n", 30_000), 20_000),
}


def readers():
    from app.runtime.upload_sweeps import small_table
    from cap_core.corpora.own_items import read_items
    from cap_core.corpora.treebank import read_treebank
    from cap_core.parsers.given import GivenParser
    from cap_core.pooling.options import CapSettings
    from cap_core.ratings import files, layouts
    from cap_core.ratings.dataset import Scale
    from cap_core.ratings.matching import match_idioms
    from cap_core.ratings.phrase_sets import read_phrases
    from cap_core.tables.reading import TableFile, read_table
    from cap_core.text.typed_trees import read_typed

    layouts.MAX_RATINGS //= 100  # the real limit takes a quarter of a minute to reach
    return {
        "prompt": lambda path: CapSettings().item(path.read_text("utf-8")).prompt,
        "typed": lambda path: read_typed(path.read_text("utf-8"), None),
        "trees": lambda path: list(read_treebank(path)),
        "given": lambda path: GivenParser(path).parse(["a " * 10_000])[0],
        "items": lambda path: read_items(TableFile.at(path)),
        "spans": lambda path: read_items(TableFile.at(path), ["spans"]),
        "small": lambda path: list(
            read_table(TableFile("f", path.read_bytes(), 2 * 10**6), []).rows
        ),
        "phrases": lambda path: read_phrases(TableFile.at(path)),
        "ratings": lambda path: files.read_ratings(TableFile.at(path), Scale()).answers,
        "upload": lambda path: small_table(TableFile.at(path))[0],
        "ngrams": lambda path: match_idioms([f"a{n}" for n in range(1, 5001)], [path])[0],
    }


def try_every_case(folder):
    from cap_core.base.errors import CapError

    read = readers()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    with suppress(ValueError, OSError):  # macOS has no such cap
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    for name, (reader, make, _) in CASES.items():
        with (folder / name).open("wb") as stream:
            if make is SPARSE:
                stream.truncate(2 * MEMORY)
            else:
                data = make()
                stream.write(data if isinstance(data, bytes) else data.encode())
        try:
            outcome = len(read[reader](folder / name))
        except CapError as error:
            outcome = str(error)
        finally:
            (folder / name).unlink()
        print(json.dumps([name, outcome]), flush=True)


def test_input_is_read_up_to_each_limit_and_refused_past_it(tmp_path):
    child = subprocess.run([sys.executable, __file__, tmp_path], capture_output=True, text=True)
    outcomes = dict(map(json.loads, child.stdout.splitlines()))
    for name, (_, _, expected) in CASES.items():
        assert name in outcomes, f"{name} ended with status {child.returncode}: {child.stderr}"
        found = outcomes[name]
        assert expected in str(found) if isinstance(expected, str) else found == expected, name


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1] / "support"))
    try_every_case(Path(sys.argv[1]))
