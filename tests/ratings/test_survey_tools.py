"""A survey tool's export is read right unasked, or else refused with groups that read it right."""

import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from survey_files import (
    as_csv,
    group_showing,
    jspsych,
    qualtrics,
    qualtrics_rows,
    question,
    ratings,
    read,
)

from cap_core.base.notices import listening
from cap_core.ratings.dataset import Scale
from cap_core.ratings.files import read_ratings
from cap_core.tables.reading import TableFile

GIVEN = {"red herring": (1, 2), "tall tree": (5, -99), "cold feet": (2, 4)}
BOTH = {("a", p): a for p, (a, _) in GIVEN.items()} | {
    ("b", "red herring"): 2,
    ("b", "cold feet"): 4,
}
OWN = {key: rating for key, rating in BOTH.items() if key[0] == "a"}
AGE = ("QID1", "How old are you?", 30, 41)
COMMENTS = ("QID9_TEXT", "Any other comments", "easy", "5")
BUTTONS = "html-button-response"


def asking(id, text):
    return [
        (id.format(n=n), text.format(phrase, n=n), *given)
        for n, (phrase, given) in enumerate(GIVEN.items(), 1)
    ]


MATRIX = asking("QID2_{n}", "How literal - or not - is it? - {}")


@pytest.mark.parametrize(
    "questions",
    [
        MATRIX,
        asking("{n}_QID2", "{} - How literal is it?"),
        asking("{n}_QID2_x1", "{n}_Q2 - {} - Literalness"),
        asking("QID2{n}", "« {} » est-il littéral ?"),
        asking("QID2{n}", "Wie wörtlich ist „{}“ gemeint?"),
        asking("QID2{n}", "「{}」は文字通りですか。"),
        asking("QID2{n}", "How literal is '{}'? Don't think long."),
        asking("QID2{n}", "{}\n\nHow literal is it?"),
        asking("QID2{n}_TEXT", "Rate <b>{}</b> from 1 to 5"),
    ],
)
def test_qualtrics_with_one_series_of_questions_needs_no_flag(questions):
    timing = ("QID8_FIRST_CLICK", "Timing - First Click", 2, 3)
    rows, workbook = qualtrics_rows([AGE, COMMENTS, timing, *questions]), io.BytesIO()
    pd.DataFrame(rows[:2] + rows[3:]).to_excel(workbook, header=False, index=False)
    for data in (as_csv(rows), as_csv(rows, delimiter="\t").encode("utf-16"), workbook.getvalue()):
        assert ratings(data) == BOTH
        assert read(data).sentences == {}


def test_previews_and_unread_questions_are_named():
    with listening() as told:
        read_ratings(TableFile("f", qualtrics(AGE, *MATRIX).encode()), Scale(1, 5))
    said = " ".join(notice.text for notice in told)
    assert "previews, tests or spam (1): 'row 4'" in said
    assert "groups left out (1): 'How old are you?'" in said


@pytest.mark.parametrize("text", ['How literal is "{0}" here? {1}', "{1} How literal is “{0}”?"])
def test_each_question_may_have_its_own_sentence(text):
    sentences = ["It was a red herring.", "Look. A tall tree fell!", "She got cold feet, sadly."]
    data = qualtrics(
        *(
            (f"QID{n}", text.format(phrase, sentences[n]), *given)
            for n, (phrase, given) in enumerate(GIVEN.items())
        )
    )
    assert ratings(data) == BOTH
    assert list(read(data).sentences.values()) == sentences
    assert read(data, columns="sentence=").sentences == {}


def test_a_phrase_may_be_emphasised_in_its_sentence():
    sentences = {"red herring": "It was a {}, alas.", "tall tree": "A {} fell."}
    marked = [text.format(f"<b>{phrase}</b>") for phrase, text in sentences.items()]
    found = read(jspsych(*((BUTTONS, f"<p>{text}</p><p>How literal?</p>", 4) for text in marked)))
    assert found.sentences == {(p, 1): text.format(p) for p, text in sentences.items()}


def test_a_row_that_holds_the_tools_own_separator_is_not_cut_in_silence():
    rows = enumerate(["red tape", "old hat", "so - so"])
    assert "--group" in question(qualtrics(*((f"QID1_{n}", f"Rate - {p}", 1, 2) for n, p in rows)))


@pytest.mark.parametrize("stem", ["Rate your English", "How literal - or not - is it?"])
def test_a_larger_matrix_about_the_rater_is_not_taken_for_the_ratings(stem):
    skills = enumerate(["Reading", "Writing", "Speaking", "Listening"])
    data = qualtrics(*((f"QID1_{n}", f"{stem} - {skill}", 4, 5) for n, skill in skills), *MATRIX)
    assert ratings(data, groups=group_showing("red herring", data)) == BOTH
    assert ratings(data, columns="rating=Q2_1") == BOTH


@pytest.mark.parametrize(
    "other",
    [
        [
            ("QID3_1", "How literal is that? - hot dog", 3, 3),
            ("QID3_2", "How literal is that? - old hat", 1, 1),
        ],
        [("QID3", "How literally is “hot dog” meant?", 3, 3)],
        [("QID3", "How literal is “hot dog”?", "Fully", "Not at all")],
    ],
)
def test_a_block_that_is_worded_differently_is_not_dropped(other):
    labels = {"Fully": "3", "Not at all": "3"}
    data = qualtrics(*MATRIX, *other)
    assert "'hot dog'" in question(data)
    found = ratings(data, groups="1-2", labels=labels)
    assert found.items() >= (BOTH | {("a", "hot dog"): 3, ("b", "hot dog"): 3}).items()


def test_several_questions_about_each_phrase_are_offered_each_by_itself():
    familiar = [(id, text, 3, 3) for id, text, *_ in asking("QID{n}_2", "{} - Familiar")]
    data = qualtrics(*asking("QID{n}_1", "{} - Literal"), *familiar)
    assert ratings(data, groups=group_showing("___ Literal", data)) == BOTH


@pytest.mark.parametrize(
    "text", ["{}", "How literal is {}?", "{} ne kadar gerçek anlamlı?", "Rate this phrase: {}"]
)
def test_phrases_that_nothing_marks_are_shown_before_they_are_stored(text):
    data = qualtrics(*asking("QID2{n}", text))
    assert ratings(data, groups=group_showing("(3): 'red herring',", data)) == BOTH


def test_a_question_can_be_left_out_of_its_group():
    data = qualtrics(*MATRIX, ("QID2_9", "How literal - or not - is it? - Choose 3", 3, 3))
    assert ratings(data, leave_out=["Choose 3"]) == BOTH
    assert ratings(data, leave_out=["Choose 3", "b"]) == OWN
    assert "cannot be left out" in question(data, groups="1", leave_out=["Choose 4"])


@pytest.mark.parametrize("groups", ["0", "3", "1,", "2-1", "x"])
def test_a_group_that_is_not_listed_is_refused(groups):
    assert "Give numbers from 1 to 2" in question(qualtrics(AGE, *MATRIX), groups=groups)


def trials(plugin, stimulus, respond, **data):
    fixation = ("html-keyboard-response", "+", None)
    for (_, phrase), rating in OWN.items():
        own = {name: text.format(phrase) for name, text in data.items()}
        yield from (fixation, (plugin, stimulus.format(phrase), respond(rating), own))


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize(
    ("plugin", "stimulus", "respond", "data"),
    [
        (BUTTONS, "<h2>{}</h2><p>How literal?</p>", lambda r: r - 1, {}),
        (BUTTONS, "<p>How literal is <b>{}</b>?</p>", lambda r: r - 1, {}),
        ("html-keyboard-response", "<p>{}</p>", str, {}),
        ("html-slider-response", "How literal is {}?", int, {"phrase": "{}"}),
        ("survey-likert", "", lambda r: {"literal": r - 1}, {"phrase": "{}"}),
        ("survey-likert", "", lambda r: {"Q0": r - 1}, {"phrase": "{}"}),
        ("survey", "", lambda r: {"q1": r}, {"phrase": "{}"}),
        ("survey", "", lambda r: {"table": {"row": r}}, {"phrase": "{}"}),
        ("survey-text", "", lambda r: {"q1": str(r)}, {"phrase": "{}"}),
        ("survey-html-form", "", lambda r: {"q1": str(r)}, {"phrase": "{}"}),
        ("survey-multi-choice", "", lambda r: {"q1": f"{r} = so"}, {"phrase": "{}"}),
    ],
)
def test_jspsych_with_one_kind_of_rating_needs_no_flag(plugin, stimulus, respond, data, as_json):
    others = [("instructions", "", None), ("survey-text", "", {"age": "30", "language": "fr"})]
    saved = jspsych(*others, *trials(plugin, stimulus, respond, **data), as_json=as_json)
    assert ratings(saved) == OWN
    assert {answer.seconds for answer in read(saved).answers.values()} == {1.5}


@pytest.mark.parametrize("stimulus", ["<p>{}</p><p>How literal?</p>", "{}"])
@pytest.mark.parametrize("other", ["Are you left-handed?", "<p>Welcome</p>"])
def test_a_trial_that_may_be_no_rating_is_asked_about(stimulus, other):
    data = jspsych((BUTTONS, other, 0), *trials(BUTTONS, stimulus, lambda r: r - 1))
    assert ratings(data, groups=group_showing("(3): 'red herring',", data)) == OWN


def test_instructions_that_look_like_the_phrases_are_not_stored_unasked():
    data = jspsych((BUTTONS, "Willkommen", 0), *trials(BUTTONS, "{}", lambda r: r - 1))
    assert "may be instructions" in question(data)
    assert ratings(data, groups="1", leave_out=["Willkommen"]) == OWN


def test_trials_that_record_their_phrase_need_no_question_about_instructions():
    rated = trials(BUTTONS, "<p>{0} is what I saw.</p>", lambda r: r - 1, phrase="{}")
    assert ratings(jspsych((BUTTONS, "Welcome!", 0), *rated)) == OWN


def test_practice_is_a_group_of_its_own():
    shown = "<p>{}</p><p>How literal?</p>"
    practice = (BUTTONS, shown.format("hot dog"), 1, {"task": "practice"})
    data = jspsych(practice, *trials(BUTTONS, shown, lambda r: r - 1, task="main"))
    assert ratings(data, groups=group_showing("task = main", data)) == OWN


def test_two_questions_about_a_recorded_phrase_are_two_groups():
    data = jspsych(*trials("survey-likert", "", lambda r: {"head": 0, "whole": r - 1}, phrase="{}"))
    assert ratings(data, groups=group_showing("whole", data)) == OWN
    assert ratings(data, columns="rating=response.whole") == OWN
    literal = trials(BUTTONS, "Is {} literal?", lambda r: r - 1, phrase="{}")
    data = jspsych(*trials(BUTTONS, "Is {} common?", lambda r: 2, phrase="{}"), *literal)
    assert ratings(data, groups=group_showing("literal", data)) == OWN


def test_the_names_of_a_surveys_questions_may_be_the_phrases():
    data = jspsych(("survey-likert", "", {phrase: n - 1 for (_, phrase), n in OWN.items()}))
    assert ratings(data, groups=group_showing("names of questions", data)) == OWN
    data = jspsych(*trials("survey-likert", "", lambda r: {"Q0": r - 1}, idiom="{}"))
    assert "one of 'idiom'" in question(data)
    assert ratings(data, columns="phrase=idiom") == OWN


def test_a_rating_that_the_experiment_worked_out_is_read_as_it_is():
    rated = [(BUTTONS, "", n - 1, {"phrase": p, "rating": n}) for (_, p), n in OWN.items()]
    assert ratings(jspsych(*rated)) == OWN


def test_the_parts_are_counted_as_the_whole_is():
    trial = ("survey-likert", "", {"all": 4, "head": 0}, {"phrase": "old hat", "own": 1})
    found = read(jspsych(trial), columns="rating=response.all,right_rating=response.head")
    assert [answer.values for answer in found.answers.values()] == [(5, False, None, 1)]
    assert "same kind" in question(jspsych(trial), columns="rating=response.all,left_rating=own")


def test_several_peoples_trials_need_a_rater():
    one = jspsych(*trials("html-keyboard-response", "{}", str))
    assert "several people’s trials" in question(one + one.partition("\n")[2])


def test_rejected_work_is_left_out_and_counted():
    data = (
        "HITId,WorkerId,AssignmentStatus,Input.phrase,Answer.literal,Approve,Reject\n"
        "h,a,Approved,red herring,1,,\nh,b,Rejected,red herring,5,,\n"
        "h,c,Submitted,red herring,5,,careless\nh,d,Submitted,red herring,2,x,\n"
    )
    for columns in (None, "rater=WorkerId,phrase=Input.phrase,rating=Answer.literal"):
        with listening() as told:
            found = read_ratings(TableFile("f", data.encode(), columns=columns), Scale(1, 5))
        assert [rater for rater, _ in found.answers] == ["a", "d"]
        assert "rejected work (2): 'row 3', 'row 4'" in told[0].text
    assert "rating=NAME" in question(data.replace("Approve,", "Answer.age,"))


def test_a_form_has_its_phrases_in_its_header_of_questions():
    data = "rater,Your age?,How literal? [red herring],How literal? [tall tree] / a,30,1,5"
    assert ratings(data) == {("a", "red herring"): 1, ("a", "tall tree"): 5}


WORDS = st.text("abcdéж字", min_size=2, max_size=5)
PHRASES = st.lists(st.tuples(WORDS, WORDS).map(" ".join), min_size=2, max_size=5, unique=True)
FRAMES = st.sampled_from(
    ["Q {0} - {1}", "{1} - Q {0}?", "Q {0} “{1}” Z?", "<p>{1}</p><p>Q {0}</p>"]
)


@given(st.lists(st.tuples(FRAMES, PHRASES), min_size=1, max_size=3))
def test_one_series_is_read_whole_and_several_are_never_chosen_among(series):
    questions = [
        (f"QID{block}0{n}", frame.format(block, phrase), 1, 5)
        for block, (frame, phrases) in enumerate(series, 1)
        for n, phrase in enumerate(phrases)
    ]
    if len(series) > 1:
        assert "Add --group" in question(qualtrics(*questions))
    else:
        assert [phrase for phrase, _ in read(qualtrics(*questions)).phrases] == series[0][1]
