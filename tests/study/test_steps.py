from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from rating import SOMEWHAT, rate

from cap_core import CapError
from cap_core.study import steps, tryouts
from cap_core.study.decisions import erase_rater, set_excluded
from cap_core.study.rater_items import Response
from cap_core.study.rater_texts import Words
from cap_core.study.records import read_records
from cap_core.study.storage import schema
from cap_core.study.studies import change_study, get_study

NO_SENSE = Response(rating=None, seconds=2)


def coverage(database, study):
    return list(read_records(database, study).coverage()["answers"])


def go_quiet(database, name):
    with database.write() as connection:
        silent = schema.raters.update().where(schema.raters.c.name == name)
        connection.execute(silent.values(last_seen=schema.now() - timedelta(minutes=16)))


def test_each_rater_has_an_order_of_their_own_that_the_seed_fixes(database, open_study):
    first, same, other = (
        open_study(12, name, seed=seed) for name, seed in zip("abc", (0, 0, 1), strict=True)
    )
    order = rate(database, first, "r1")
    assert len(set(order)) == 12
    assert rate(database, same, "r1") == order != rate(database, other, "r1")
    assert rate(database, first, "r2") != order


def test_a_double_click_or_second_tab_gives_one_row_for_the_item_shown(database, open_study):
    study = open_study()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: steps.join(database, study, "r"), range(4)))
        shown = steps.progress_of(database, study, "r").current
        list(pool.map(lambda _: steps.answer(database, study, "r", shown.id, SOMEWHAT), range(4)))
    with pytest.raises(CapError, match="not saved: the item had been answered already"):
        steps.answer(database, study, "r", shown.id, NO_SENSE)
    [row] = read_records(database, study).export().itertuples()
    assert (row.phrase, row.rating, row.right_rating, row.seconds) == (shown.phrase, 2, 3, 1.5)


def test_only_the_latest_answer_can_be_revised(database, open_study):
    study = open_study()
    rate(database, study, "r", 1)
    older = steps.progress_of(database, study, "r").previous
    rate(database, study, "r", 1)
    latest = steps.progress_of(database, study, "r").previous
    assert latest.given == SOMEWHAT
    with pytest.raises(CapError, match="not saved"):
        steps.answer(database, study, "r", older.id, NO_SENSE, revise=True)
    steps.answer(database, study, "r", latest.id, NO_SENSE, revise=True)
    rows = read_records(database, study).export()
    assert (list(rows["no_sense"]), list(rows["seconds"])) == ([False, True], [1.5, 3.5])
    assert rows["left_rating"].isna()[1]


def test_nobody_answers_another_raters_item_or_half_an_item(database, open_study):
    study = open_study()
    for name in "ab":
        steps.join(database, study, name)
    item = steps.progress_of(database, study, "a").current
    with pytest.raises(CapError, match="not saved"):
        steps.answer(database, study, "b", item.id, SOMEWHAT)
    for wrong in (Response(rating=1), Response(**SOMEWHAT.values | {"rating": 7})):
        with pytest.raises(CapError, match="not understood, or a question is still open"):
            steps.answer(database, study, "a", item.id, wrong)
    assert read_records(database, study).export().empty


def test_twenty_raters_fill_the_quota_exactly_during_exports(database, open_study):
    study = open_study(40, quota=4, items=8)
    sizes = []
    with ThreadPoolExecutor(20) as pool:
        running = [pool.submit(rate, database, study, f"r{n}") for n in range(20)]
        while not all(rater.done() for rater in running):
            sizes.append(len(read_records(database, study).export()))
    assert [len(set(rater.result())) for rater in running] == [8] * 20
    assert sizes == sorted(sizes)
    assert coverage(database, study) == [4] * 40
    with pytest.raises(CapError, match="all the ratings it needs"):
        steps.join(database, study, "late")


def test_abandoned_phrases_are_handed_on(database, open_study):
    study = open_study(quota=1, full_lists=False)
    done = rate(database, study, "leaves", 2)
    with pytest.raises(CapError, match="reload this page in 15 minutes"):
        steps.check_places(database, study)
    go_quiet(database, "leaves")
    assert len({*done, *rate(database, study, "takes over")}) == 6
    assert coverage(database, study) == [1] * 6
    # One who comes back loses nothing that they answer, and is not sent over filled phrases.
    assert len(rate(database, study, "leaves")) == 1
    assert sorted(coverage(database, study)) == [1] * 5 + [2]


def test_full_lists_may_pass_the_quota(database, open_study):
    study = open_study(quota=1, items=4, full_lists=True)
    assert [len(rate(database, study, name)) for name in ("Émile", "b", "Émile")] == [4, 4, 0]
    assert sorted(coverage(database, study)) == [1, 1, 1, 1, 2, 2]


def test_a_pause_costs_nothing_if_nobody_else_came(database, open_study):
    study = open_study(quota=1, checks=2)
    rate(database, study, "r", 2)
    go_quiet(database, "r")
    assert len(rate(database, study, "r")) == 6
    assert coverage(database, study) == [1] * 6


def test_attention_checks_are_counted_but_are_not_ratings(database, open_study):
    study = open_study(10, checks=2)

    def attentive(item):
        return Response(rating=item.expected) if item.expected else SOMEWHAT

    shown = rate(database, study, "good", respond=attentive)
    rate(database, study, "bad", respond=lambda item: NO_SENSE)
    assert (shown[:6].count(None), shown[6:].count(None), shown[0] is None) == (1, 1, False)
    records = read_records(database, study)
    table = records.rater_table()
    assert list(table["checks_passed"]) == [2, 0]
    assert (set(table["checks_seen"]), set(table["status"])) == ({2}, {"finished"})
    assert len(records.export()) == 20


def test_closing_turns_away_only_newcomers(database, open_study):
    study = open_study()
    rate(database, study, "early", 1)
    change_study(database, study, "closed", consent="New words.")
    with pytest.raises(CapError, match="is closed"):
        steps.join(database, study, "late")
    assert len(rate(database, study, "early")) == 5
    assert get_study(database, None).design.consent == "New words."
    assert read_records(database, study).raters["consent"][0] == study.design.consent


@pytest.mark.parametrize("name", ["{{%PROLIFIC_PID%}}", "{%PROLIFIC_PID%}", "{{participant}}"])
def test_a_placeholder_is_not_a_rater(name):
    with pytest.raises(CapError, match="placeholder"):
        steps.check_rater(name, Words())


def test_excluding_keeps_answers_and_erasing_does_not(database, open_study, tmp_path):
    study = open_study(quota=2)
    for name in ("stays", "withdraws-5f3a"):
        rate(database, study, name)
    set_excluded(database, study, "stays", True)
    assert coverage(database, study) == [1] * 6
    assert read_records(database, study).export()["excluded"].sum() == 6
    set_excluded(database, study, "stays", False)
    erase_rater(database, study, "withdraws-5f3a")
    assert set(read_records(database, study).export()["rater"]) == {"stays"}
    assert not any(b"withdraws-5f3a" in file.read_bytes() for file in tmp_path.iterdir())
    with pytest.raises(CapError, match="has no rater"):
        erase_rater(database, study, "withdraws-5f3a")


def test_try_it_is_stored_apart_and_the_first_rating_stands(database, open_study):
    study = open_study()
    for rating in (1, 3):
        tryouts.rate(database, "visitor", "spill the beans", rating)
    tryouts.rate(database, "other", "red herring", None)
    assert list(tryouts.tried(database, "visitor")["rating"]) == [1]
    assert list(tryouts.tryout_dataset(database).ratings["no_sense"]) == [False, True]
    assert read_records(database, study).export().empty
