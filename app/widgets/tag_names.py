"""Plain words for the Penn Treebank's tags and spaCy's entity types."""

import re

_PHRASES = {
    "S": "clause",
    "SBAR": "subordinate clause",
    "SBARQ": "wh-question",
    "SINV": "inverted clause",
    "SQ": "yes/no question",
    "ADJP": "adjective phrase",
    "ADVP": "adverb phrase",
    "CONJP": "conjunction phrase",
    "FRAG": "fragment",
    "INTJ": "interjection",
    "LST": "list marker",
    "NAC": "modifier in a name",
    "NP": "noun phrase",
    "NX": "head of a noun phrase",
    "PP": "prepositional phrase",
    "PRN": "parenthetical",
    "PRT": "particle",
    "QP": "quantity phrase",
    "ROOT": "whole sentence",
    "RRC": "reduced relative clause",
    "UCP": "coordination of unlike phrases",
    "VP": "verb phrase",
    "WHADJP": "wh-adjective phrase",
    "WHADVP": "wh-adverb phrase",
    "WHNP": "wh-noun phrase",
    "WHPP": "wh-prepositional phrase",
    "X": "unclear phrase",
}
_WORDS = {
    "CC": "conjunction",
    "CD": "number",
    "DT": "determiner",
    "EX": "existential “there”",
    "FW": "foreign word",
    "HYPH": "hyphen",
    "IN": "preposition",
    "JJ": "adjective",
    "JJR": "comparative adjective",
    "JJS": "superlative adjective",
    "LS": "list marker",
    "MD": "modal verb",
    "NFP": "stray punctuation",
    "NN": "noun",
    "NNS": "plural noun",
    "NNP": "proper noun",
    "NNPS": "plural proper noun",
    "PDT": "predeterminer",
    "POS": "possessive ending",
    "PRP": "pronoun",
    "PRP$": "possessive pronoun",
    "RB": "adverb",
    "RBR": "comparative adverb",
    "RBS": "superlative adverb",
    "RP": "particle",
    "SYM": "symbol",
    "TO": "“to”",
    "UH": "interjection",
    "VB": "base verb",
    "VBD": "past-tense verb",
    "VBG": "-ing verb",
    "VBN": "past participle",
    "VBP": "present-tense verb",
    "VBZ": "-s verb",
    "WDT": "wh-determiner",
    "WP": "wh-pronoun",
    "WP$": "“whose”",
    "WRB": "wh-adverb",
    ".": "full stop",
    ",": "comma",
    ":": "colon or dash",
    "$": "currency sign",
    "#": "pound sign",
    "``": "opening quote",
    "''": "closing quote",
    "-LRB-": "opening bracket",
    "-RRB-": "closing bracket",
}
_FUNCTIONS = {
    "ADV": "adverbial",
    "BNF": "beneficiary",
    "CLF": "cleft",
    "CLR": "tied to the verb",
    "DIR": "direction",
    "DTV": "recipient",
    "EXT": "extent",
    "HLN": "headline",
    "LGS": "agent of a passive",
    "LOC": "place",
    "MNR": "manner",
    "NOM": "used as a noun",
    "PRD": "predicate",
    "PRP": "purpose",
    "PUT": "where something is put",
    "SBJ": "subject",
    "TMP": "time",
    "TPC": "fronted",
    "TTL": "title",
    "VOC": "addressee",
}
ENTITIES = {
    "CARDINAL": "Numbers",
    "DATE": "Dates",
    "EVENT": "Events",
    "FAC": "Buildings and roads",
    "GPE": "Countries and cities",
    "LANGUAGE": "Languages",
    "LAW": "Laws",
    "LOC": "Other places",
    "MONEY": "Money",
    "NORP": "Nationalities and groups",
    "ORDINAL": "Ordinals",
    "ORG": "Organisations",
    "PERCENT": "Percentages",
    "PERSON": "People",
    "PRODUCT": "Products",
    "QUANTITY": "Measurements",
    "TIME": "Times",
    "WORK_OF_ART": "Titles of works",
}

_TAGS = _PHRASES | _WORDS
_REST = re.compile(r"(.+?)\|<.*>")


def gloss(kind: str) -> str:
    """Plain words for a tag, or for a rule such as ``NP → DT NP|<JJ-NN>``."""
    parent, _, children = kind.partition(" → ")
    if not children:
        return _tag(parent)
    return f"{_tag(parent)} = {' + '.join(map(_tag, children.split(' ')))}"


def is_rest(kind: str) -> bool:
    """Whether a tag, or a rule's parent, was made by binarising."""
    return _REST.fullmatch(kind.partition(" → ")[0]) is not None


def _tag(label: str) -> str:
    if rest := _REST.fullmatch(label):
        return f"rest of the {_tag(rest[1])}"
    if label in _TAGS:
        return _TAGS[label]
    bare, *functions = label.split("-")
    if bare not in _TAGS:
        return label
    return f"{_TAGS[bare]} ({', '.join(_FUNCTIONS.get(name, name) for name in functions)})"
