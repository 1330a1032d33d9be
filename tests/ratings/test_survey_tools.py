"""Exports laid out as Qualtrics' and jsPsych's documentation describes. The ratings are made up."""

import csv
import io
import json

import pandas as pd
import pytest

from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.base.tables.reading import TableFile
from cap_core.ratings.dataset import Scale
from cap_core.ratings.files import read_ratings

EXPECTED = {("a", "red herring"): 1, ("a", "tall tree"): 5, ("b", "red herring"): 2}
FIELDS = [
    ("StartDate", "Date de début", "startDate", *["2026-01-01 10:00:00"] * 3),
    ("Status", "Type de réponse", "status", "1", "0", "0"),
    ("Progress", "Progression", "progress", "100", "100", "50"),
    ("ResponseId", "ID de réponse", "_recordId", "R_0", "a", "b"),
    ("Q1", "How old are you?", "QID1", "1", "30", "41"),
    ("Q9", "Any other comments", "QID9_TEXT", "", "easy", "5"),
]
LAYOUTS = {
    "matrix": ("Q2_{n}", "How literal - or not - is it? - {phrase}", "QID2_{n}"),
    "loop": ("{n}_Q2", "{phrase} - How literal is it?", "{n}_QID2"),
    "matrix in a loop": ("{n}_Q2_1", "{n}_Q2 - {phrase} - Literalness", "{n}_QID2_x1"),
    "after a sentence": ("Q2{n}", "I saw a {phrase}. How literal is “{phrase}”?", "QID2{n}"),
    "quoted": ("Q2{n}", "How literal is « {phrase} »?", "QID2{n}"),
    "bare": ("Q2{n}", "{phrase}", "QID2{n}"),
}


def read(name, data, columns=None, scale=Scale(1, 5)):  # noqa: B008
    with listening() as told:
        found = read_ratings(TableFile(name, data, columns=columns), scale)
    ratings = {(rater, item[0]): a.values[0] for (rater, item), a in found.answers.items()}
    return ratings, " ".join(notice.text for notice in told)


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def qualtrics(*layouts, first=("3", "1", "2")):
    columns = list(FIELDS)
    for layout in layouts:
        for n, (phrase, *given) in enumerate(
            [("red herring", *first), ("tall tree", "3", "5", "-99")], 1
        ):
            columns.append((*(part.format(n=n, phrase=phrase) for part in layout), *given))
    rows = [list(row) for row in zip(*columns, strict=True)]
    rows[2] = [json.dumps({"ImportId": name}, separators=(",", ":")) for name in rows[2]]
    return rows


@pytest.mark.parametrize("layout", LAYOUTS)
def test_qualtrics_as_csv_tsv_and_workbook(layout):
    rows, workbook = qualtrics(LAYOUTS[layout]), io.BytesIO()
    pd.DataFrame(rows[:2] + rows[3:]).to_excel(workbook, header=False, index=False)
    tsv = as_csv(rows, delimiter="\t").encode("utf-16")
    for data in (as_csv(rows).encode(), tsv, workbook.getvalue()):
        ratings, said = read("survey", data)
        assert ratings == EXPECTED
        assert "previews, tests or spam (1)" in said
        assert "'Q1: How old are you?'" in said


def test_what_qualtrics_leaves_in_doubt():
    familiar = ("{n}_Q3", "{phrase} - How familiar is it?", "{n}_QID3")
    both = as_csv(qualtrics(LAYOUTS["loop"], familiar)).encode()
    with pytest.raises(CapError, match=r"several questions about each .* --columns rating=1_Q2"):
        read("f", both)
    assert read("f", both, "rating=1_Q2")[0] == EXPECTED
    assert "numbers the choices from 1" in read("f", both, "rating=2_Q3", Scale(0, 5))[1]
    labelled = qualtrics(LAYOUTS["matrix"], first=("3", "1 - Not at all", "2"))
    assert read("f", as_csv(labelled).encode())[0] == EXPECTED
    numbered = qualtrics(("{n}_Q2", "{n} - How literal is it?", "{n}_QID2"))
    with pytest.raises(CapError, match="row 2 names each phrase"):
        read("f", as_csv(numbered).encode())
    worded = [row[:-1] for row in qualtrics(LAYOUTS["matrix"], first=("Fully",) * 3)]
    with pytest.raises(CapError, match="Export it with numeric values"):
        read("f", as_csv(worded).encode())


def trials(kind, respond, **own):
    rows = []
    for subject in "ab":
        shown = [
            {"trial_type": "instructions", "view_history": [{"page_index": 0}]},
            {"trial_type": "html-button-response", "stimulus": "<p>Welcome!</p>", "response": 0},
            {"trial_type": "html-keyboard-response", "stimulus": "Press a key", "response": " "},
            {"trial_type": "survey-text", "response": {"age": "30", "language": "fr"}},
        ]
        for (rater, phrase), rating in EXPECTED.items():
            fixation = {"trial_type": "html-keyboard-response", "stimulus": "+", "response": None}
            trial = {name: text.format(phrase) for name, text in own.items()}
            trial |= {"trial_type": kind, "response": respond(rating), "rt": 1500}
            shown += [fixation, trial] * (rater == subject)
        rows += [row | {"trial_index": n, "subject": subject} for n, row in enumerate(shown)]
    return rows


def saved(rows):
    """As jsPsych's csv() and json() write them."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    cell = lambda value: value if isinstance(value, str) else json.dumps(value)  # noqa: E731
    lines = [names, *([cell(row.get(name, "")) for name in names] for row in rows)]
    return as_csv(lines, quoting=csv.QUOTE_ALL).encode(), json.dumps(rows).encode()


@pytest.mark.parametrize(
    ("kind", "respond", "own"),
    [
        ("html-button-response", lambda r: r - 1, {"stimulus": "<p><b>{}</b></p>"}),
        ("html-button-response", lambda r: r - 1, {"stimulus": "<h2>{}</h2><p>How literal?</p>"}),
        ("survey-likert", lambda r: {"literal": r - 1}, {"phrase": "{}"}),
        ("html-keyboard-response", str, {"stimulus": "{}"}),
        ("html-slider-response", int, {"stimulus": "How literal is {}?", "phrase": "{}"}),
        ("survey-likert", lambda r: {"Q0": r - 1}, {"phrase": "{}"}),
    ],
)
def test_jspsych_with_instructions_among_its_trials(kind, respond, own):
    for data in saved(trials(kind, respond, **own)):
        ratings, said = read("data", data)
        assert ratings == EXPECTED
        assert "Of its 14 trials, 3 rate a phrase" in said


def test_a_rating_that_the_experiment_worked_out_is_read_as_it_is():
    rows = trials("html-button-response", lambda r: r - 1, phrase="{}")
    rows = [row | {"rating": row["response"] + 1} if "phrase" in row else row for row in rows]
    for kept in (rows, [row for row in rows if "phrase" in row]):
        assert read("f", saved(kept)[0], "rater=subject")[0] == EXPECTED


@pytest.mark.parametrize("texts", [("Handtuch", "Ohrwurm"), ("It is a tall tree.", "Cold feet.")])
def test_the_lowest_rating_is_not_taken_for_instructions(texts):
    shown = ["<h1>Welcome</h1>", texts[0], texts[1], "X" + texts[0], "<p>Thanks for coming</p>"]
    rows = [
        {
            "trial_type": "html-button-response",
            "trial_index": n,
            "stimulus": text,
            "response": n % 2,
        }
        for n, text in enumerate(shown)
    ]
    assert list(read("a.json", saved(rows)[1])[0].values()) == [2, 1, 2]


def test_what_jspsych_leaves_in_doubt():
    rows = trials("survey-likert", lambda r: {"whole": r - 1, "head": 0}, phrase="{}")
    with pytest.raises(CapError, match=r"several questions.* --columns .*rating=response.whole"):
        read("f", saved(rows)[0])
    assert read("f", saved(rows)[0], "rating=response.whole")[0] == EXPECTED
    rows = trials("html-button-response", lambda r: r - 1, stimulus="{}")
    nameless = [{k: v for k, v in row.items() if k != "subject"} for row in rows]
    with pytest.raises(CapError, match="several people’s trials"):
        read("f", saved(nameless)[0])
    ratings, said = read("a.csv", saved(nameless[:8])[0])
    assert ratings == {key: rating for key, rating in EXPECTED.items() if key[0] == "a"}
    assert "if they are instructions (1): 'red herring'" in said
