"""Designs other than CHIP's. Every rater here is simulated."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rating import in_context, opened, rate

from cap_core import CapError
from cap_core.ratings.phrase_sets import read_phrases, starter_set
from cap_core.study import steps
from cap_core.study.design import Design
from cap_core.study.design_file import read_design, write_design
from cap_core.study.design_warnings import warn_of_misfits
from cap_core.study.item_sets import marked_items
from cap_core.study.marking import pieces
from cap_core.study.presets import IN_CONTEXT, PRESETS
from cap_core.study.rater_items import Response, practice_item
from cap_core.study.records import read_records
from cap_core.study.storage import schema
from cap_core.study.storage.database import open_file
from cap_core.study.studies import change_study, delete_study, get_study
from cap_core.tables.reading import TableFile

TEXT = st.text("ab é\"\\\n[]=#'שם😀", min_size=1, max_size=12).map("x{}x".format)
QUESTIONS = st.one_of(
    st.fixed_dictionaries(
        {
            "text": TEXT,
            "low": st.integers(-3, 0),
            "labels": st.dictionaries(st.integers(0, 5), TEXT),
        }
    ),
    st.fixed_dictionaries(
        {
            "kind": st.just("choice"),
            "text": TEXT,
            "options": st.lists(TEXT, min_size=2, unique=True),
        }
    ),
    st.fixed_dictionaries(
        {
            "kind": st.just("text"),
            "about": st.just("each word"),
            "text": TEXT.map("{{word}}{}".format),
        }
    ),
)


@given(st.lists(QUESTIONS, min_size=1, max_size=3), TEXT, st.sampled_from(list(PRESETS)))
def test_a_design_survives_its_file(questions, text, preset):
    own = {"questions": questions, "consent": text, "words": {"next": text}, "checks": 0}
    for design in (Design.checked(**PRESETS[preset]), Design.checked(**own, practice=[])):
        assert Design.checked(**read_design(write_design(design).encode(), "f")) == design


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("language = “fr”", "is not TOML"),
        ('language = "French"', "must be a code such as fr"),
        ("# nothing", "It is empty"),
        ("quotas = 3", "“quotas” is not part of a design"),
        ("quota = 0", "“Ratings per phrase” must be at least 1"),
        ('preset = "nctti"', "Choose from: chip, in-context"),
        ('[[questions]]\ntext = "a"', "needs its own instructions"),
        ('instructions = "i"\n[[questions]]\nlow = 1', "number 1, “text” is missing"),
        ('instructions = "i"\n[[questions]]\ntext = "a"\nlow = 5', "lowest point must be below"),
        ('instructions = "i"\n[[questions]]\ntext = "a"\nabout = "each word"', "write {word}"),
        ('instructions = "i"\n[[questions]]\ntext = "a"\nid = "rater"', "cannot be called 'rater'"),
        ('instructions = "i"\n[[questions]]\ntext = "a"\nkind = "text"', "Set them to 0"),
        ('[[attention_checks]]\nphrase = "a b"\nanswer = 4', "expects 4, which is no answer"),
        ('[[practice]]\nphrase = "a b"\nsentence = "c d"', r"Put \[brackets\] around"),
        ('[words]\nitem = "Item"', "must keep {number} and {total}"),
        ('[words]\nnext = "\\u0000"', "not text"),
        ('cls = "x"', "“cls” is not part of a design"),
    ],
)
def test_a_bad_design_is_explained(text, problem):
    with pytest.raises(CapError, match=f"^mine.toml.*{problem}"):
        read_design(text.encode(), "mine.toml")


@pytest.mark.parametrize(
    ("language", "phrase", "sentence", "expected"),
    [
        ("pt-BR", "pé frio", "😀 Os Pés-frios perdem.", ["😀 Os ", "Pés-frios", " perdem."]),
        ("en", "spill beans", "He spilt the beans.", ["He ", "spilt", " the ", "beans", "."]),
        ("en", "cold feet", "Her [sic] cold feet", ["Her [sic] ", "cold feet", ""]),
        ("en", "go off", "[Off] it [went]", ["", "Off", " it ", "went", ""]),
        ("en", "cold feet", "cold feet, [cold feet]", ["cold feet, ", "cold feet", ""]),
        ("zh", "吃醋", "他又吃醋了", ["他又", "吃醋", "了"]),
    ],
)
def test_the_phrase_is_marked_in_its_sentence(language, phrase, sentence, expected):
    table = read_phrases(TableFile.of([{"phrase": phrase, "sentence": sentence}]))
    [item] = marked_items(table, language)
    assert pieces(item["sentence"], item["marks"]) == expected


def test_sentences_may_stand_side_by_side_and_all_misfits_are_named():
    wide = b"phrase,Sentence 1,sentence2\na b,x a b,a b y\nc d,none,nor here\n"
    table = read_phrases(TableFile("f.csv", wide))
    assert list(table["sentence"]) == ["x a b", "a b y", "none", "nor here"]
    with pytest.raises(CapError, match=r"\(2\): 'c d: none', 'c d: nor here'"):
        marked_items(table, "xx")


@pytest.mark.parametrize(("repeat", "n_raters", "n_seen"), [(False, 6, 4), (True, 2, 12)])
def test_a_rater_sees_a_phrase_once_unless_the_design_says(database, repeat, n_raters, n_seen):
    study = in_context(database, 4, quota=2, checks=0, repeat_phrases=repeat)
    assert read_records(database, study).to_recruit() == n_raters
    for number in range(n_raters):
        shown = rate(database, study, f"r{number}", respond=filled_in)
        assert (len(shown), len(set(shown))) == (n_seen, 4)
    assert set(read_records(database, study).coverage()["answers"]) == {2}


def filled_in(item, **changes):
    given = {s.column: "autre" if s.question.kind == "text" else 0 for s in item.slots}
    return Response(**given | changes)


def test_each_answered_question_is_a_row_and_a_wrong_answer_stores_none(database):
    study = in_context(database, 1, checks=0)
    steps.join(database, study, "r")
    item = steps.progress_of(database, study, "r").current
    for wrong in ({"rating": 6}, {"rating": True}, {"rating": None}, {"paraphrase": " "}):
        with pytest.raises(CapError, match="not understood"):
            steps.answer(database, study, "r", item.id, filled_in(item, **wrong))
    steps.answer(database, study, "r", item.id, filled_in(item, rating_word_2=5))
    with database.read() as connection:
        assert {row[1:] for row in connection.execute(schema.responses.select())} == {
            ("rating", "", 0, None),
            ("rating", "1", 0, None),
            ("rating", "2", 5, None),
            ("paraphrase", "", None, "autre"),
        }


def test_the_owners_checks_are_asked_and_marked(database):
    checks = [{"phrase": "red car", "sentence": "A red car.", "answer": 5}]
    checks.append({"phrase": "old hat", "text": "Choose the highest.", "answer": 5})
    study = in_context(database, 2, attention_checks=checks)
    rate(database, study, "careless", respond=filled_in)
    rate(database, study, "careful", respond=lambda item: filled_in(item, rating=5))
    table = read_records(database, study).rater_table()
    assert (list(table["checks_passed"]), list(table["checks_seen"])) == ([0, 2], [2, 2])


def test_a_design_is_frozen_once_someone_has_answered(database, cli, tmp_path):
    file = tmp_path / "design.toml"
    cli("study", "create", "pilot", "--checks", 0)
    text = cli("study", "design")[1].replace('"en"', '"fr"').replace('"Next"', '"Suivant"')
    file.write_text(text, encoding="utf-16")
    assert "still see these in English" in cli("study", "edit", "--design", file)[2]
    study = get_study(database, None)
    assert (study.design.language, study.design.words.next) == ("fr", "Suivant")
    change_study(database, study, "open")
    with pytest.raises(CapError, match="has been opened"):
        delete_study(database, study, only_a_draft=True)
    rate(database, study, "r", 1)
    assert "design is frozen" in cli("study", "edit", "--design", "in-context")[2]
    assert cli("study", "edit", "--design", file, "--quota", 9)[0] == 0
    assert get_study(database, None).design == study.design.model_copy(update={"quota": 9})


def test_a_file_changes_only_what_it_names():
    own = {"words": {"next": "Suivant"}, "attention_checks": [{"phrase": "a b", "answer": 0}]}
    base = Design.checked(**PRESETS["in-context"] | own, completion_code="1")
    text = b'instructions = "i"\n[[questions]]\ntext = "?"\nlow = 0\n[words]\nback = "Retour"'
    changed = Design.checked(**base.model_dump() | read_design(text, "f", base))
    assert (changed.words.next, changed.words.back) == ("Suivant", "Retour")
    assert (changed.attention_checks, changed.practice) == (base.attention_checks, [])


def test_the_first_scale_is_the_one_that_is_compared():
    design = Design.checked(questions=[{"id": "answer", "text": "Literal?"}, {"text": "Known?"}])
    assert design.main.text == "Literal?"


def test_an_answer_to_a_question_that_was_reworded_meanwhile_is_refused(database):
    study = in_context(database, 2)
    steps.join(database, study, "r")
    shown = steps.progress_of(database, study, "r")
    reversed_ = [
        question | {"text": f"Not: {question['text']}"} for question in IN_CONTEXT["questions"]
    ]
    change_study(database, study, questions=reversed_)
    with pytest.raises(CapError, match="your list has changed"):
        steps.answer(database, study, "r", shown.current.id, filled_in(shown.current))
    assert len(rate(database, get_study(database, None), "r", respond=filled_in)) == shown.total


def test_the_raters_advised_fill_every_sentences_quota(database):
    study = in_context(database, 12, quota=2, items=6, checks=0)
    for number in range(read_records(database, study).to_recruit()):
        steps.join(database, study, f"r{number}")
    assert set(read_records(database, study).answers["phrase_id"].value_counts()) == {2}


@pytest.mark.parametrize("preset", PRESETS)
def test_own_questions_drop_a_presets_examples_and_practice(preset):
    text = f'preset = "{preset}"\n[[questions]]\ntext = "Familiar?"\n'
    design = Design.checked(**read_design(text.encode(), "f"))
    assert (design.examples, design.practice) == ([], [])
    own = Design.checked(**read_design(f'{text}[[practice]]\nphrase = "a b"'.encode(), "f"))
    assert [item.phrase for item in own.practice] == ["a b"]
    assert design.instructions == "Read each phrase, and answer the questions about it."
    assert read_design(f'instructions = "Mine"\n{text}'.encode(), "f")["instructions"] == "Mine"


def test_english_is_found_in_reasons_and_feedback():
    def french(text):
        return f"« {text} »"

    chip = Design()
    translated = {
        "language": "fr",
        "consent": "Oui ?",
        "instructions": "Lisez.",
        "questions": [{"text": "Littéral ?"}],
        "words": {name: french(text) for name, text in chip.words},
        "examples": [{"phrase": "a b", "answer": 1, "reason": chip.examples[0].reason}],
        "practice": [{"phrase": "c d", "feedback": chip.practice[0].feedback}],
    }
    with pytest.warns(match=r"English \(2\): 'It means taking my credit.*'We would choose"):
        warn_of_misfits(Design.checked(**translated), [])


@pytest.mark.parametrize(
    ("n_own", "n_asked", "n_shown"), [(2, 2, 2), (3, 2, 2), (1, 2, 1), (0, 3, 3)]
)
def test_no_attention_check_is_shown_twice(tmp_path, n_own, n_asked, n_shown):
    database = open_file(tmp_path / "ratings")
    checks = [{"phrase": f"check {number}", "answer": 1} for number in range(n_own)]
    study = opened(database, "s", starter_set().phrases, checks=n_asked, attention_checks=checks)
    for number in range(12):
        steps.join(database, study, f"r{number}")
    given = read_records(database, study).answers.groupby("rater")["expected"]
    assert set(given.count()) == set(given.nunique()) == {n_shown}


def test_a_stored_design_opens_even_if_its_example_is_no_longer_found(database):
    practice = [{"phrase": "black sheep", "sentence": "No such animal."}]
    with pytest.raises(CapError, match="was not found"):
        in_context(database, 1, practice=practice)
    stored = in_context(database, 1).design.model_dump(mode="json") | {"practice": practice}
    with database.write() as connection:
        connection.execute(schema.studies.update().values(design=stored))
    change_study(database, get_study(database, None), "closed")
    shown = practice_item(get_study(database, None).design, 0)
    assert (shown.heading, shown.marks) == ("No such animal.", ())
