"""Labels and codes are read if they plainly fit the scale, and are asked about otherwise."""

import re
import shlex

import pytest
from survey_files import jspsych, qualtrics, question, ratings

from cap_core import CapError
from cap_core.ratings.dataset import Scale
from cap_core.ratings.scale_points import parse_labels


def matrix(*answers):
    return qualtrics(*((f"QID1_{n}", f"Literal? - p {n}", a, "") for n, a in enumerate(answers)))


def buttons(*answers):
    rated = (("html-button-response", "", a, {"phrase": f"p {n}"}) for n, a in enumerate(answers))
    return jspsych(*rated)


def long(*answers):
    return "rater;phrase;rating\n" + "".join(f"a;p {n};{a}\n" for n, a in enumerate(answers))


def grid(*answers):
    return "phrase;a\n" + "".join(f"p {n};{a}\n" for n, a in enumerate(answers))


def values(*arguments, **choices):
    return list(ratings(*arguments, **choices).values())


@pytest.mark.parametrize("write", [matrix, long, grid])
@pytest.mark.parametrize(
    "ends", [("1 - idiomatic", "5 - literal"), ("1 (figé)", "5 = littéral"), ("nie (1)", "oft (5)")]
)
def test_a_label_that_has_its_number_is_read(write, ends):
    assert values(write(ends[0], 2, ends[1])) == [1, 2, 5]


@pytest.mark.parametrize("write", [matrix, long, grid])
@pytest.mark.parametrize("ends", [("Not at all", "Yes, fully"), ("None", "All"), ("2 or 3", "5 x")])
def test_any_other_label_is_asked_about_with_the_flag_to_fill_in(write, ends):
    data = write(ends[0], 2, ends[1])
    flag = shlex.split(question(data).partition("--labels ")[2])[0]
    for label, worth in zip(ends, "15", strict=True):
        flag = flag.replace(f"{label}=?", f"{label}={worth}")
    assert values(data, labels=parse_labels(flag)) == [1, 2, 5]


def test_a_label_or_a_number_may_stand_for_no_rating():
    labels = parse_labels("pass=,99=,absurd=no sense")
    assert values(long("pass", 99, "absurd", 2), labels=labels) == [None, 2]
    assert "read as 9, is outside" in question(long("high"), labels={"high": "9"})
    with pytest.raises(CapError, match="Write label=rating"):
        parse_labels("high=?")


@pytest.mark.parametrize(
    ("data", "scale", "offered"),
    [
        (matrix(1, 4, 7), "-3..3", [[-3, 0, 3]]),
        (matrix(1, 2, 3), "-3..3", [[-3, -2, -1], [-3, 0, 3], [1, 2, 3]]),
        (matrix(1, 3, 5), "0-100", [[0, 50, 100], [1, 3, 5]]),
        (buttons(0, 1, 4), "0-100", [[0, 25, 100], [0, 1, 4]]),
        (buttons(0, 2), "1-5", [[1, 3], [1, 5]]),
    ],
)
def test_codes_that_do_not_plainly_fit_are_asked_about(data, scale, offered):
    flags = re.findall(r"--codes=(\S+)", question(data, scale))
    assert [values(data, scale, codes=Scale.parse(flag)) for flag in flags] == offered


@pytest.mark.parametrize(
    ("data", "scale", "expected"),
    [
        (matrix(-3, 0, 2), "-3..3", [-3, 0, 2]),
        (matrix("1 - a little", 2, 3), "-3..3", [1, 2, 3]),
        (matrix(12, 50, 95), "0-100", [12, 50, 95]),
        (buttons(0, 3, 6), "-3..3", [-3, 0, 3]),
    ],
)
def test_codes_that_plainly_fit_are_read(data, scale, expected):
    assert values(data, scale) == expected


def test_a_stray_word_among_buttons_does_not_shift_the_others():
    assert values(buttons("lowest", 1, 4), labels={"lowest": "1"}) == [1, 2, 5]


def test_a_scale_that_is_too_short_is_not_mended_by_codes():
    assert "outside the scale 1 to 3" in question(matrix(1, 7), "1-3")
    assert "at least 7 choices" in question(buttons(0, 6), "1-3")
