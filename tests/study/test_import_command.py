"""Files of ratings go in by the command, and come out again."""

import csv
import io
import json

import pandas as pd
import pytest

CLEAN = "rater,phrase,rating\na,red tape,1\na,café table,3\nb,red tape,2\n"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_rating_off_the_scale_is_named_and_nothing_is_imported(database, cli, tmp_path):
    rows = [f"a,phrase {n},{7 if n == 40 else 1}\n" for n in range(2, 60)]
    (tmp_path / "r.csv").write_text("rater,phrase,rating\n" + "".join(rows))
    status, _, error = cli("ratings", "import", tmp_path / "r.csv")
    assert status == 1
    assert "row 40: the rating 7 is outside the scale 1 to 3" in error
    assert "no study yet" in cli("ratings", "export")[2]
    assert cli("ratings", "import", tmp_path / "r.csv", "--scale", "1–7")[0] == 0


def test_awkward_text_and_negative_numbers_survive_a_round_trip(new_database, cli, tmp_path):
    phrases = ["=1+1", "null", "NA", "'tis so", "$5 or $6 a:b *x* :smile: <s>\n\nend", "007"]
    table = pd.DataFrame({"rater": "@me'; --", "phrase": phrases, "rating": "−0.42"})
    table.to_csv(tmp_path / "first.csv", index=False)
    exports = []
    for source in ("first.csv", "second.csv"):
        new_database()
        assert cli("ratings", "import", tmp_path / source, "--scale=-1..1")[0] == 0
        exports.append(cli("ratings", "export")[1])
        (tmp_path / "second.csv").write_text(exports[0], encoding="utf-8")
    for rows in map(rows_of, exports):
        assert [row["phrase"] for row in rows] == ["'=1+1", *phrases[1:]]
        assert {(row["rater"], row["rating"]) for row in rows} == {("'@me'; --", "-0.42")}


def test_importing_again_adds_only_what_is_new(database, cli, tmp_path):
    def load(text, *options):
        (tmp_path / "r.csv").write_text(text, encoding="utf-8")
        return cli("ratings", "import", tmp_path / "r.csv", *options)[2]

    assert "3 were new" in load(CLEAN, "--study", "mine")
    assert "1 were new to the study 'mine'" in load(CLEAN + "c,red tape,1\n")
    assert "row 2: 'mine' already has" in load("rater,phrase,rating\na,red tape,3\nd,new one,1\n")
    assert "on the scale 1 to 3" in load(CLEAN, "--scale", "1-5")
    assert len(rows_of(cli("ratings", "export")[1])) == 4
    load(CLEAN, "--study", "other")
    assert "'mine', 'other'" in cli("ratings", "export")[2]


@pytest.mark.parametrize(
    ("grid", "alpha"), [("a,1,1,2\nb,1,1,\nc,,1,2", 1), ("a,3,3,3\nb,3,3,\nc,,3,3", None)]
)
def test_agreement_is_one_and_then_undefined(database, cli, tmp_path, grid, alpha):
    (tmp_path / "r.csv").write_text(f"rater,x,y,z\n{grid}")
    cli("ratings", "import", tmp_path / "r.csv")
    assert json.loads(cli("ratings", "agreement", "--json")[1])["alpha"] == alpha
    assert ("α is undefined" in cli("ratings", "agreement")[1]) == (alpha is None)


def test_no_sentence_or_repeat_is_merged_away(database, cli, tmp_path):
    def load(*rows):
        (tmp_path / "r.csv").write_text(
            "\n".join(["rater,phrase,sentence,occurrence,rating", *rows])
        )
        return cli("ratings", "import", tmp_path / "r.csv")[2]

    assert "has another sentence" in load("a,red tape,one,1,1", "b,red tape,two,1,3")
    assert "1 were new" in load("a,red tape,one,1,1")
    for n_new in (2, 0):
        assert f"{n_new} were new" in load("a,red tape,,1,2", "a,red tape,,2,3")
