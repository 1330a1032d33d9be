"""Finding a phrase in a sentence."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core import CapError
from cap_core.literalness.uses import Finder, plain_form, words_of


def shown(phrase, sentence, language="en"):
    """The sentence with each place in <angles>, or None."""
    use = Finder(language).use(phrase, sentence)
    if use is None:
        return None
    assert len(use.places) == len(words_of(phrase))
    text = use.sentence
    for start, end in sorted(use.places, reverse=True):
        text = f"{text[:start]}<{text[start:end]}>{text[end:]}"
    return text


def plain(text):
    return text.replace("<", "").replace(">", "")


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        ("bite the dust", "The airline <bit> <the> <dust>."),
        ("break the ice", "A joke <broke> <the> <ice>."),
        ("go bananas", "They have <gone> <bananas>."),
        ("leave the nest", "She <left> <the> <nest>."),
        ("think twice", "He <thought> <twice>."),
        ("kicked the bucket", "He <KICKS> <the> <bucket>."),
        ("to kick the bucket", "He <kicked> <the> proverbial <bucket>."),
        ("night owl", "The <night>-<owl>’s lamp"),
        ("night owl", "Two <night>\u00a0<owls> met"),
        ("spill the beans", "He <spills> all <the> <beans> now"),
        ("spill the beans", "The day <the> <beans> had been <spilt>"),
        ("raise eyebrows", "It <raised> a few <eyebrows>."),
        ("keep at bay", "We <kept> the hungry wolves <at> <bay>."),
        ("pull someone's leg", "I was <pulling> my old aunt’s <leg>."),
        ("pull sb’s leg", "Stop <pulling> my <leg>."),
        ("keep [pron] word", "She <kept> her <word>."),
        ("make up one's mind", "He <made> his <mind> <up>."),
        ("take something for granted", "They <took> a lot of it <for> <granted>."),
        ("something else", "She is <something> <else>."),
        ("make yourself at home", "She <made> <herself> <at> <home>."),
        ("be in hot water", "He<'s> <in> <hot> <water>."),
        ("a piece of cake", "<That> <piece> <of> <cake> is stale."),
        ("devil's advocate", "He is the <devil>’s <advocate>."),
        ("well-heeled", "A <well>-<heeled> crowd"),
        ("well-heeled", "They are <well> <heeled>."),
        ("life saver", "Two <life><savers> came."),
        ("honeymoon", "The <honey-moon> is over."),
        ("easy come, easy go", "Well, <easy> <come>, <easy> <go>."),
        ("café society", "In <cafe\u0301> <society>"),
        ("red tape", "<Red> <tape>, and more red tape [sic]"),
    ],
)
def test_a_phrase_is_found_in_any_form(phrase, expected):
    assert shown(phrase, plain(expected)) == expected


@pytest.mark.parametrize(
    ("phrase", "sentence"),
    [
        ("black sheep", "The blacksmith sold his sheep."),
        ("black sheep", "The black dog chased sheep."),
        ("black sheep", "A black sheepdog barked."),
        ("black sheep", "A [black cat] sat."),
        ("night owl", "At night the owl hunts."),
        ("night owl", "It was night. Owls hunted."),
        ("red tape", "The tape is red."),
        ("red tape", "A bored taper burns."),
        ("best man", "He is a good man."),
        ("kick the bucket", "He kicked the ball into the bucket."),
        ("kick the bucket", "The bucket fell when he kicked."),
        ("pull someone's leg", "He pulled a muscle in his leg."),
        ("...", "Nothing ... here"),
    ],
)
def test_words_that_only_happen_to_be_there_are_not_the_phrase(phrase, sentence):
    assert shown(phrase, sentence) is None


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("I cut red tape to fight [red tape].", "I cut red tape to fight <red> <tape>."),
        ("Red tape [sic] or [red] tape", "Red tape [sic] or <red> <tape>"),
        ("The [tape] was all [red].", "The <tape> was all <red>."),
        ("Red tape and [redd tapery]", "Red tape and <redd> <tapery>"),
    ],
)
def test_brackets_choose_the_occurrence(sentence, expected):
    assert shown("red tape", sentence) == expected


@pytest.mark.parametrize(
    ("language", "phrase", "expected"),
    [
        ("de", "den Atem anhalten", "Alle <hielten> <den> <Atem> an."),
        ("de", "den Atem anhalten", "Sie hat <den> <Atem> <angehalten>."),
        ("de", "den Löffel abgeben", "Er <gab> gestern ganz plötzlich <den> <Löffel> ab."),
        ("de-AT", "schwarzes Schaf", "Die <schwarzen> <Schafe> der Familie"),
        ("de", "ins Gras beißen", "Die Kuh <biss> <ins> <Gras> und kaute."),
        ("de", "sich den Kopf zerbrechen", "Ich <zerbreche> mir <den> <Kopf>."),
        ("fr", "casser les pieds", "Tu me <casses> <les> <pieds>."),
        ("fr", "jeter l'éponge", "Il a <jeté> <l>’<éponge> avant le vote."),
        ("pt", "pão duro", "São uns <pães> <duros>."),
        ("it", "gettare la spugna", "Lui <getta> <la> <spugna>."),
        ("tr", "göz atmak", "Rapora bir <göz> <attı>."),
        ("zh", "吃醋", "他又<吃><醋>了"),
        ("none", "red tape", "More <RED> <tape>"),
        ("hi", "हिन्दी भाषा", "यह <हिन्दी> <भाषा> है"),
    ],
)
def test_other_languages(language, phrase, expected):
    assert shown(phrase, plain(expected), language) == expected


def test_other_languages_refuse_chance_too():
    assert shown("den Atem anhalten", "Sie hielten den Atem für Nebel.", "de") is None
    assert shown("schwarzes Schaf", "Der schwarze Hund jagt das Schaf.", "de") is None
    assert shown("red tape", "red tapes", "none") is None
    with pytest.raises(CapError, match="not the code of a language"):
        Finder("German")


def test_places_follow_the_order_of_the_phrase():
    use = Finder().use("Break the ICE", "The ice was broken.")
    assert words_of(use.phrase) == ["break", "the", "ice"]
    assert [use.sentence[a:b] for a, b in use.places] == ["broken", "The", "ice"]


@given(st.text(max_size=30), st.text(max_size=30))
def test_a_marked_phrase_is_found_whatever_surrounds_it(before, after):
    use = Finder().use("red tape", f"{before} [red tape] {after}")
    assert [use.sentence[a:b].lower() for a, b in use.places] == ["red", "tape"]


PIECES = "pull leg the of to , - ! [pron] sb's sth. one's someone something don't 's _ [x] é 吃 2"


@given(st.lists(st.sampled_from(PIECES.split()), max_size=5).map(" ".join))
def test_a_phrase_is_found_in_its_own_plain_form(phrase):
    use = Finder().use(phrase, f"It was {plain_form(phrase)}, they said.")
    assert (use is None) == (not words_of(phrase))


def test_slots_are_spelled_out():
    assert plain_form("keep [pron] word") == "keep their word"
    assert plain_form("give_sb_the slip") == "give someone the slip"
