"""What may stand between the words of an English phrase, without its ceasing to be that phrase.

“Kicked the proverbial bucket” and “kept the wolves at bay” hold their phrases. “Kicked the ball
into the bucket” and “the black dog chased a sheep” only happen to have the same words. These rules
tell them apart by the closed classes of English words, and need no parser.
"""

from collections.abc import Sequence

from cap_core.literalness.inflections import POSSESSIVES, english_kinds, lemmas
from cap_core.text.phrase_words import PhraseWord

LONGEST_GAP = 5


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = POSSESSIVES | _words("a an the this that these those some any no another every each")
OBJECT_STARTS = DETERMINERS | _words("me you him it us them")
_PREPOSITIONS = _words(
    "about above across after against along among around as at away back before behind below "
    "between beyond by down during for forward from in inside into like near of off on onto out "
    "outside over past through to together toward towards under until up upon with within without"
)
PARTICLES = _words("up down out off in on away back over home")
_LINKS = _words(
    "and or but nor because if when while where which who whom whose although though than since "
    "i he she we they is are was were am has have had will would can could shall should may might"
)
_BEFORE_A_VERB = _words(
    "to i you we they not never n't will would can could shall should may might must 'll 'd do "
    "does did don't doesn't didn't won't wouldn't can't couldn't"
)
_PASSIVE = _words("be get")


def may_stand_between(
    gap: Sequence[str], left: PhraseWord, right: PhraseWord, after_verb: bool
) -> bool:
    """``after_verb`` says whether the sentence uses the word on the left as a verb."""
    if right.after_slot:
        return _is_noun_phrase(gap)
    if len(gap) > LONGEST_GAP - 1 or not _is_noun_phrase(gap):
        return False
    if right.word in _PREPOSITIONS | DETERMINERS:  # an object or an adverb: "ask her out"
        return "verb" in english_kinds(left.word) or all(map(is_adverb, gap))
    if left.word in DETERMINERS:  # adjectives: "the proverbial bucket"
        return len(gap) < LONGEST_GAP - 1 and DETERMINERS.isdisjoint(gap)
    if len(gap) == 1 and gap[0] in POSSESSIVES and "verb" in english_kinds(left.word):
        return True  # "takes my breath away"
    return after_verb or left.word in _PREPOSITIONS  # "raised a few eyebrows"


def is_used_as_verb(word: str, previous: str) -> bool:
    """By its form, as “raised” is, or by the word before it, as in “to raise”."""
    kinds = english_kinds(word)
    is_inflected = len(lemmas(word, "en")) > 1 and not (word.endswith("s") and "noun" in kinds)
    return "verb" in kinds and (is_inflected or len(kinds) == 1 or previous in _BEFORE_A_VERB)


def is_passive(gap: Sequence[str], verb: str) -> bool:
    """Whether these words lead from a subject to its verb as in “the ice had been broken”."""
    helpers = [word for word in gap if not is_adverb(word)]
    return (
        "verb" in english_kinds(verb)
        and not verb.endswith(("ing", "s"))
        and bool(helpers)
        and not _PASSIVE.isdisjoint(lemmas(helpers[-1], "en"))
        and all(_is_helper(word) for word in helpers)
    )


def _is_helper(word: str) -> bool:
    is_auxiliary = not lemmas(word, "en").isdisjoint({"be", "get", "have"})
    return is_auxiliary or word in _BEFORE_A_VERB or word in ("that", "which")


def is_adverb(word: str) -> bool:
    return "adv" in english_kinds(word) and word not in _PREPOSITIONS


def _is_noun_phrase(gap: Sequence[str]) -> bool:
    """Roughly: it has no conjunction, no preposition but an inner “of”, and no finite verb."""
    for at, word in enumerate(gap):
        if word in _LINKS or (word in _PREPOSITIONS and not (word == "of" and at > 0)):
            return False
        follows_a_noun = at > 0 and gap[at - 1] not in DETERMINERS
        if follows_a_noun and english_kinds(word) == {"verb"} and not word.endswith("ing"):
            return False
    return True
