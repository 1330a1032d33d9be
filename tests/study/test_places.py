"""Who may take a place, and what happens to the phrases of those who leave."""

import io
import random
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pages
import pandas as pd
import pytest
from rating import SOMEWHAT, rate

from cap_core import CapError
from cap_core.study import steps
from cap_core.study.decisions import release, set_excluded
from cap_core.study.records import read_records
from cap_core.study.storage import schema
from cap_core.study.studies import change_study, get_study

sqlite_only = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)


def coverage(database, study):
    return sorted(read_records(database, study).coverage()["answers"])


def test_a_place_opens_only_to_its_own_link(database, open_study, cli):
    study = open_study()
    steps.join(database, study, "Kim", code="c0de")
    steps.join(database, study, "5f3a", "study", "session")
    for name, code in (("Kim", ""), ("Kim", "x"), ("kim", "c0de"), ("5f3a", "x"), ("5F3A", "")):
        with pytest.raises(CapError, match="already has that ID"):
            steps.progress_of(database, study, name, code)
        with pytest.raises(CapError, match="already has that ID"):
            steps.join(database, study, name, code=code)
    for name in ("Kim", "5f3a"):
        query = dict(parse_qsl(urlsplit(cli("study", "link", "--rater", name)[1].strip()).query))
        assert steps.progress_of(database, study, query["rater"], query.get("code", "")).total == 6
    assert "c0de" not in cli("study", "raters")[1]


@pytest.mark.parametrize("parameter", ["rater", "PROLIFIC_PID"])
def test_a_link_from_the_first_release_resumes(stored_home, cli, parameter):
    key = cli("study", "link", "--study", "simulated", "--no-prolific")[1].strip().split("=")[1]
    page = pages.run_page("rater", study=key, **{parameter: "simulated-halfway"})
    assert (pages.errors(page), len(page.button), len(page.get("bidi_component"))) == ([], 0, 1)


def test_a_longer_hold_does_not_revive_a_lapsed_one(database, open_study, cli):
    study = open_study(quota=1, items=4)
    rate(database, study, "away", 2)
    with database.write() as connection:
        earlier = schema.now() - timedelta(minutes=16)
        connection.execute(schema.raters.update().values(last_seen=earlier))
    rate(database, study, "takes over")
    cli("study", "edit", "--hold-minutes", 600)
    study = get_study(database, None)
    assert read_records(database, study).rater_table()["last_seen"].notna().all()
    assert len(rate(database, study, "away")) == 1  # the item on their screen
    assert coverage(database, study) == [1] * 5 + [2]


def test_a_replacement_who_comes_at_once_gets_a_full_list_with_the_leavers_phrases(
    database, open_study
):
    study = open_study(44, quota=1, items=22)
    rate(database, study, "returns", 18)
    rate(database, study, "stays", 1)
    with pytest.raises(CapError, match="reload this page"):  # an open link has no cap on places
        steps.join(database, study, "passer-by", code="c0de")
    assert len(rate(database, study, "replacement")) == 22
    rate(database, study, "stays")
    assert min(coverage(database, study)) == 1


def test_the_owner_may_prefer_the_quota_to_full_lists(database, open_study, cli):
    study = open_study(22, quota=1, full_lists=False)
    rate(database, study, "returns", 18)
    assert "Name the raters" in cli("study", "release")[2]
    assert "no rater 'nobody'" in cli("study", "release", "returns", "nobody")[2]
    assert read_records(database, study).to_recruit() == 0
    said = cli("study", "release", "returns")[2]
    assert "'pilot'. Phrases freed: 4. Ratings of theirs that still count: 18." in said
    assert "--full-lists" in said
    assert len(rate(database, study, "replacement")) == 4


def test_prolifics_export_releases_those_who_left(database, open_study, cli, tmp_path):
    study = open_study(quota=20)
    gone = ["RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT"]
    statuses = [*gone, "ACTIVE", "AWAITING REVIEW", "APPROVED", "RESERVED", "NEW KIND", "RETURNED"]
    for number in range(len(statuses)):
        rate(database, study, f"p{number}", 2)
    rows = [f"s,p{number},{status},CONSENT_REVOKED" for number, status in enumerate(statuses)]
    rows += ["s,p9,ACTIVE,30", "s,never,RETURNED,"]
    file = tmp_path / "prolific_export.csv"
    file.write_text("\n".join(["Submission id,Participant id,Status,Age", *rows]))
    said = cli("study", "release", "--prolific", file, "--no-exclude")[2]
    assert all(text in said for text in ("'NEW KIND' keep", "'never'", "Phrases freed: 16"))
    table = pd.read_csv(io.StringIO(cli("study", "raters")[1]))
    assert list(table["status"]) == ["released"] * 4 + ["rating"] * 6
    assert not table["excluded"].any()
    for flags, excluded in (((), ["p0", "p2", "p3"]), (["--exclude"], ["p0", "p1", "p2", "p3"])):
        cli("study", "release", "--prolific", file, *flags)
        assert list(read_records(database, study).raters.query("excluded")["name"]) == excluded

    item = steps.progress_of(database, study, "p0").current
    steps.answer(database, study, "p0", item.id, SOMEWHAT)
    assert steps.progress_of(database, study, "p0").done == 3
    file.write_text("who,state\nstranger,RETURNED")
    columns = ["--columns", "participant_id=who,status=state"]
    assert (
        "has started the study 'pilot'" in cli("study", "release", "--prolific", file, *columns)[2]
    )


@sqlite_only
@pytest.mark.parametrize("seed", range(8))
def test_the_advice_is_as_many_raters_as_it_then_takes(database, open_study, seed):
    draw = random.Random(seed)
    study = open_study(draw.randint(4, 9), quota=draw.randint(3, 4), items=draw.randint(2, 9))
    for name in ("excluded", "left", "rating"):
        rate(database, study, name, draw.randint(0, 3))
    set_excluded(database, study, "excluded", True)
    release(database, study, ["left"])
    advised = read_records(database, study).overview()["n_raters_to_recruit"]
    rate(database, study, "rating")
    for number in range(advised):
        assert coverage(database, study)[0] < study.design.quota
        rate(database, study, f"new {number}")
    assert coverage(database, study)[0] >= study.design.quota


@sqlite_only
def test_a_link_is_made_only_from_an_address(database, open_study, cli):
    study = open_study()
    bad = ["http://[bad", "", " ", "http://", "https:", "ftp://a.org", "a b.org", "a.org:port"]
    for address in (*bad, "https://a.org/?x=1", "a.org#top"):
        status, out, error = cli("study", "link", address)
        assert (status, out, "Cannot make a link" in error) == (1, "", True), address
    for address, base in {
        " a.org/rate/ ": "https://a.org/rate",
        "HTTP://a.org:8501": "http://a.org:8501",
        "http://[2001:db8::1]:81": "http://[2001:db8::1]:81",
    }.items():
        assert cli("study", "link", address, "--no-prolific")[1] == f"{base}/?study={study.key}\n"
    assert "your computer only" in cli("study", "link")[2]


@sqlite_only
def test_every_table_and_file_names_its_study(database, open_study, cli):
    for name in ("a b", "a/b"):
        study = open_study(12, name)
        change_study(database, study, quota=2)
        for rater in "xy":
            rate(database, study, rater)
    for command in ("ratings export", "ratings export --anonymous", "study raters"):
        assert set(pd.read_csv(io.StringIO(cli(*command.split(), "--study", "a/b")[1])).study) == {
            "a/b"
        }
    for command in ("ratings agreement", "study exclude x", "study erase x --yes", "study close"):
        assert "'a/b'" in "".join(cli(*command.split(), "--study", "a/b")[1:])
    files = [get_study(database, name).file_name("ratings") for name in ("a b", "a/b")]
    assert files == ["a-b-1-ratings", "a-b-2-ratings"]
