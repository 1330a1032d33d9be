"""A grid's columns and rows are stored unasked only if none may be anything but ratings."""

import numpy as np
import pandas as pd
import pytest
from survey_files import group_showing, question, ratings

TWO = {("Anne", "eau chaude"): 5, ("Luc", "eau chaude"): 4}


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("phrase,Anne,Luc,Moyenne / eau chaude,5,4,4.5", "the mean of others"),
        ("phrase;Summe;Anne;Luc / eau chaude;9;5;4", "outside the scale"),
        ("phrase,Anne,Luc,Poids / eau chaude,5,4,1.7", "fractions"),
        ("phrase,Anne,Luc,Häufigkeit / eau chaude,5,4,120", "outside the scale"),
        ("phrase,Anne,Luc,length / eau chaude,5,4,2", "not named like raters"),
        ("phrase,Anne,Luc, / eau chaude,5,4,2", "not named like raters"),
        ("phrase,Anne,Luc,Mean / eau chaude,5,4,3", "name of a statistic"),
        ("rater,Status,eau chaude / Anne,1,5 / Luc,1,4", "not named like phrases"),
        ("rater,eau chaude / Anne,5 / Luc,4 / Média,4.5", "the mean of others"),
        ("rater,eau chaude,L1 / Anne,5,fr / Luc,4,nl", "with the phrase in 'L1'"),
        (
            "rater,phrase,rating / Anne,eau chaude,5 / Luc,eau chaude,4 / Mean,eau chaude,4.5",
            "stat",
        ),
        ("rater,phrase,rating,study / Anne,eau chaude,5,x / Luc,eau chaude,4,x / c,d,1,y", "'y'"),
    ],
)
def test_what_may_be_no_rating_is_a_group_of_its_own(text, doubt):
    assert doubt in question(text)
    assert ratings(text, groups="1") == TWO


def test_published_means_are_not_raters_unless_the_user_says_so():
    text = "phrase,Modifier judgement,Head judgement / snail mail,0.62,4.57"
    assert "may be means" in question(text, "0-5")
    assert len(ratings(text, "0-5", groups="1")) == 2
    means = ratings(text, "0-5", "rater=,rating=Head judgement")
    assert means == {("Head judgement", "snail mail"): 4.57}


def made_up(seed=0, n_phrases=12, n_raters=4):
    values = np.random.default_rng(seed).integers(1, 6, (n_phrases, n_raters))
    index = pd.Index([f"p {n}" for n in range(n_phrases)], name="phrase")
    return pd.DataFrame(values, index, [f"r{n}" for n in range(n_raters)])


@pytest.mark.parametrize("statistic", ["mean", "median", "std", "min", "max", "count", "sum"])
def test_a_rounded_statistic_is_noticed_whatever_it_is_called(statistic):
    grid = made_up()
    text = grid.assign(平均=grid.agg(statistic, axis=1).round().astype(int)).to_csv()
    assert "may have been computed" in question(text, "0-5")
    assert ratings(text, "0-5", groups="1") == ratings(grid.to_csv())


def test_a_row_and_a_column_of_means_are_both_noticed_and_can_both_be_kept():
    grid = made_up()
    full = grid.assign(Mittel=grid.mean(axis=1).round(2))
    full.loc["Schnitt"] = full.mean().round(2)
    text = full.to_csv()
    assert ratings(text, groups=group_showing("'r0'", text)) == ratings(grid.to_csv())
    assert len(ratings(text, groups="1-3")) == full.size


def test_raters_who_only_agree_are_not_taken_for_statistics():
    assert len(ratings("phrase,a,b,c / x,1,1,1 / y,3,3,3 / z,2,2,2")) == 9
    for seed in range(8):
        assert len(ratings(made_up(seed).to_csv())) == 48


def test_a_rater_who_only_used_labels_is_not_taken_for_comments():
    text = "phrase,a,b / x,low,low / y,2,high"
    assert ratings(text, labels={"low": "1", "high": "5"})["b", "y"] == 5


def test_a_long_table_with_numbered_raters_is_not_taken_for_a_grid():
    text = "phrase,sujet,note / eau chaude,1,5 / fleur bleue,1,4 / eau chaude,2,5"
    assert "a row for each rating" in question(text)
    assert ratings(text, columns="rater=sujet,rating=note")["2", "eau chaude"] == 5


def test_a_rater_can_be_named_only_for_a_table_that_names_none():
    assert ratings("phrase,rating / old hat,2", rater="Luc") == {("Luc", "old hat"): 2}
    assert "names its raters" in question("rater,phrase,rating / a,old hat,2", rater="Luc")


def test_a_phrase_that_everyone_rates_lowest_is_no_minimum():
    grid = made_up(n_raters=8)
    grid.iloc[0] = 1
    assert len(ratings(grid.to_csv())) == grid.size
