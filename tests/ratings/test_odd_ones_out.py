"""What is unlike the ratings around it is asked about, and can then be left out."""

import pytest
from survey_files import jspsych, qualtrics, question, ratings, read

PHRASES = ["couch potato", "olive oil", "ivory tower", "bus stop"]
GIVEN = {("a", phrase): n for n, phrase in enumerate(PHRASES, 1)}


def long_table(header, ending, *more):
    rows = [f"a,{phrase},{n},{ending(phrase)}" for (_, phrase), n in GIVEN.items()]
    return " / ".join([f"rater,phrase,rating,{header}", *rows, *more])


@pytest.mark.parametrize(
    "header", ["phrase,Silben,P1,P2", "phrase,bekendheid,Anne,Luc", "rater,Englisch,a b,c d"]
)
def test_a_column_that_is_named_unlike_the_others_is_a_group_of_its_own(header):
    text = f"{header} / old hat,2,5,4"
    assert header.split(",")[1] in question(text)
    assert sorted(ratings(text, groups="1").values()) == [4, 5]


@pytest.mark.parametrize(
    "check", ["Cochez 2 ici", "Select two here", "bitte hier die zweite von links wählen"]
)
def test_an_attention_check_in_a_series_is_asked_about(check):
    rows = [*enumerate(PHRASES, 1), (2, check)]
    form = "rater," + ",".join(f"Notez [{text}]" for _, text in rows) + " / a,1,2,3,4,2"
    trials = jspsych(*(("html-slider-response", text, n, {"subject": "a"}) for n, text in rows))
    for text in (form, trials):
        assert f"perhaps checks: {check!r}" in question(text)
        assert ratings(text, leave_out=[check]) == GIVEN
        assert ratings(text, groups="1") == GIVEN | {("a", check): 2}


def test_a_lone_series_of_single_words_is_asked_about():
    skills = enumerate(["Reading", "Writing", "Small talk"], 1)
    text = qualtrics(*((f"QID1_{n}", f"Your English - {skill}", 4, 5) for n, skill in skills))
    assert "single words" in question(text)


def test_practice_in_a_long_table_is_a_group_of_its_own():
    text = long_table("fase", lambda _: "prueba", "a,red car,5,práctica")
    assert "fase = práctica" in question(text)
    assert ratings(text, groups="1") == GIVEN
    assert len(ratings(text, columns="ignore=fase")) == 5


def test_ratings_of_words_are_not_taken_for_ratings_of_their_phrases():
    assert "ratings of words" in question(long_table("Wort", lambda phrase: phrase.split()[1]))


def test_ratings_in_a_second_column_are_not_left_out_unasked():
    assert "'rating_2'" in question(long_table("rating_2", lambda _: "", "b,bus stop,,4"))


@pytest.mark.parametrize(("rt", "seconds"), [("1.500", None), ("1500", 1.5), ("612.125", 0.612125)])
def test_a_time_whose_point_may_mark_thousands_is_not_stored(rt, seconds):
    text = "trial_type,trial_index,phrase,response,rt / html-slider-response,0,old hat,3," + rt
    assert [answer.seconds for answer in read(text).answers.values()] == [seconds]
