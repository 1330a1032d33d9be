import gzip
import io

import pandas as pd

from cap_core.ratings.phrase_sets import read_phrases
from cap_core.tables.reading import TableFile

COUNTS = {"red tape": 100, "cold feet": 95, "blue pen": 120, "old map": 82, "1/2 cup": 99}
COUNTS |= {"big dog": 1000, "wet grass": 60, "new shoe": 10}
PATTERN = "JJ/amod/2 NN/dobj/0"


def ngram(phrase, count, pattern=PATTERN):
    tokens = " ".join(map("/".join, zip(phrase.split(), pattern.split(), strict=True)))
    return f"{phrase.split()[-1]}\t{tokens}\t{count}\t1990,{count}\n"


def test_ngram_files_and_a_plain_table_give_the_same_set(cli, tmp_path):
    (tmp_path / "idioms.txt").write_text("Red  Tape\n\ncold feet\nhot potato\n")
    other = [("red tape", 5, "NN/nn/2 NN/dobj/0"), ("tea cup", 100, "NN/nn/2 NN/dobj/0")]
    entries = [*other, *((phrase, count, PATTERN) for phrase, count in COUNTS.items())]
    (tmp_path / "arcs.00.gz").write_bytes(
        gzip.compress("".join(ngram(*e) for e in entries[:5]).encode())
    )
    (tmp_path / "arcs.01").write_text("".join(ngram(*entry) for entry in entries[5:]))
    table = pd.DataFrame(entries, columns=["Phrase", "count", "pattern"])
    table.assign(count=table["count"].map("{:,}".format)).to_csv(tmp_path / "t.csv", sep=";")

    status, out, messages = cli(
        "match", *(tmp_path / n for n in ("idioms.txt", "arcs.00.gz", "arcs.01"))
    )
    assert status == 0
    assert "left out: 'hot potato'" in messages
    groups = pd.read_csv(io.StringIO(out)).groupby("idiom", sort=False)["phrase"].agg(list)
    assert groups.to_dict() == {
        "red tape": [
            "red tape",
            "1/2 cup",
            "blue pen",
            "old map",
        ],  # 120 is nearer than 82, in logs
        "cold feet": ["cold feet", "wet grass", "new shoe", "big dog"],
    }
    assert cli("match", tmp_path / "idioms.txt", tmp_path / "t.csv")[1] == out
    assert read_phrases(TableFile("set", out.encode()))["frequency"][0] == 100


def test_a_broken_ngram_file_is_named(cli, tmp_path):
    (tmp_path / "idioms.csv").write_text("idiom,note\nred tape,x\n")
    (tmp_path / "arcs").write_text(ngram("red tape", 3) + "tape\tred tape\n")
    (tmp_path / "cut.gz").write_bytes(gzip.compress(ngram("red tape", 3).encode() * 99)[:-9])
    assert "arcs, line 2" in cli("match", tmp_path / "idioms.csv", tmp_path / "arcs")[2]
    assert "Cannot read" in cli("match", tmp_path / "idioms.csv", tmp_path / "cut.gz")[2]
