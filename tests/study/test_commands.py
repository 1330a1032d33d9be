import io

import pandas as pd
import pytest
from rating import rate

from cap_core.study.design import Design
from cap_core.study.rater_items import Response
from cap_core.study.studies import get_study


def test_a_study_from_set_up_to_export(database, cli, tmp_path):
    def table(*arguments):
        return pd.read_csv(io.StringIO(cli(*arguments)[1]))

    (tmp_path / "set.csv").write_text("phrase\n" + "".join(f"item {n}\n" for n in range(12)))
    (tmp_path / "consent.txt").write_text("May we?", encoding="utf-16")
    options = [
        "--phrases",
        tmp_path / "set.csv",
        "--quota",
        4,
        "--consent",
        tmp_path / "consent.txt",
    ]
    assert "12 phrases, for 4 raters" in cli("study", "create", "pilot", *options, "--checks", 0)[2]
    assert "already a study" in cli("study", "create", "pilot")[2]
    assert "must start with https://" in cli("study", "edit", "--completion-url", "javascript:x")[2]
    cli("study", "edit", "--completion-code", "DONE")
    cli("study", "open")
    study = get_study(database, None)
    assert (study.design.consent, study.design.completion_code) == ("May we?", "DONE")
    link = cli("study", "link", "https://example.org/")[1]
    assert link.startswith(
        f"https://example.org/?study={study.key}&PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}"
    )

    for name, step in zip("abcd", (1, 1, 2, 1), strict=True):

        def respond(item, step=step):
            return Response(
                rating=int(item.phrase[5:]) * step % 3 + 1, left_rating=1, right_rating=2
            )

        rate(database, study, name, respond=respond)
    assert table("study", "list")["n_phrases_at_quota"][0] == 12
    assert list(table("study", "pilot").query("group == 1")["rater"]) == ["a", "b", "d"]
    assert table("study", "raters").set_index("rater")["spearman"].idxmin() == "c"
    cli("study", "exclude", "c")
    assert "α = 1.0000" in cli("ratings", "agreement")[1]
    assert "--yes" in cli("study", "erase", "d")[2]
    cli("study", "erase", "d", "--yes")
    cli("study", "close")

    exported = cli("ratings", "export")[1]
    (tmp_path / "export.csv").write_text(exported, encoding="utf-8")
    assert (
        "collects its own"
        in cli("ratings", "import", tmp_path / "export.csv", "--study", "pilot")[2]
    )
    cli("ratings", "import", tmp_path / "export.csv", "--study", "copy")
    first, copy = (table("ratings", "export", "--study", name) for name in ("pilot", "copy"))
    assert (len(first), first["excluded"].sum()) == (36, 12)
    pd.testing.assert_frame_equal(
        *(t.drop(columns=["answered_at", "study"]) for t in (first, copy))
    )
    assert "--yes" in cli("study", "delete", "pilot")[2]
    cli("study", "delete", "pilot", "--yes")
    assert set(table("ratings", "export", "--anonymous")["rater"]) == {
        "rater 1",
        "rater 2",
        "rater 3",
    }


def test_every_option_is_a_flag_and_an_edit_changes_only_those_typed(database, cli, tmp_path):
    (tmp_path / "words.txt").write_text("Our words.\n")
    numbers = {"quota": 7, "items": 8, "checks": 0, "hold_minutes": 9, "seed": 4}
    typed = numbers | {"completion_code": "DONE", "completion_url": "https://example.org/done"}
    files = dict.fromkeys(Design.LONG_TEXTS, tmp_path / "words.txt")
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in (typed | files).items()]
    cli("study", "create", "pilot", *flags, "--no-full-lists", "--repeat-phrases")
    expected = Design().model_dump() | typed | dict.fromkeys(files, "Our words.")
    expected |= {"full_lists": False, "repeat_phrases": True}
    assert get_study(database, None).design.model_dump() == expected
    cli("study", "edit", "--quota", 2)
    assert get_study(database, None).design.model_dump() == expected | {"quota": 2}


@pytest.mark.parametrize(
    ("flag", "problem"),
    [
        ("--quota=0", "“Ratings per phrase” must be at least 1"),
        ("--checks=51", "“Attention checks” must be at most 50"),
        ("--completion-code= ", "“Completion code” must be text"),
        ("--completion-url=https://a b", "“Completion link” must start with https://"),
    ],
)
def test_a_bad_option_is_named_and_no_study_is_made(cli, monkeypatch, tmp_path, flag, problem):
    monkeypatch.setenv("CAP_DATABASE_URL", f"sqlite:///{tmp_path / 'ratings'}")
    assert problem in cli("study", "create", "pilot", flag)[2]
    assert "no study yet" in cli("study", "list")[2]
