"""The designs that come ready made. Their teaching examples are model-written."""

from typing import Any

CONSENT = """\
This study asks how far the meaning of an English phrase follows from its words. You will rate \
short phrases; there are no right answers, apart from a few clearly marked attention checks. A few \
phrases may be crude or offensive.

We store your participant ID, your answers and the time that each one takes. We do not store your \
IP address. If you typed your ID, a cookie lets you come back in this browser. Answers may be \
published for research, without your ID.

Taking part is voluntary. You can stop at any time by closing this page, and you can have your \
answers erased by sending your participant ID to the researcher who invited you."""

PLAIN_INSTRUCTIONS = "Read each phrase, and answer the questions about it."
"""They replace a preset's instructions, which describe its questions, when those are replaced."""


def _practice(left: str, right: str, rating: str, reason: str) -> dict[str, str]:
    feedback = f"We would choose “{rating}”. {reason}"
    return {"phrase": f"{left} {right}", "left": left, "right": right, "feedback": feedback}


def _examples(*rows: tuple[str, str, str, str]) -> list[dict[str, str]]:
    return [dict(zip(("phrase", "sentence", "answer", "reason"), r, strict=True)) for r in rows]


# No phrase here is in CHIP or the starter set.
CHIP: dict[str, Any] = {
    "instructions": """\
A phrase is compositional if someone who knew its words, but had never met the phrase, could work \
out what it means. Judge each phrase by its most familiar meaning. Then say how much each of its \
two parts contributes to that meaning.

If you cannot give a phrase any meaning on its own, choose “Does not make sense”.""",
    "attention_checks": [],
    "questions": [
        {
            "id": "rating",
            "text": "How far does its meaning follow from its words?",
            "high": 3,
            "labels": {1: "Not at all", 2: "Somewhat", 3: "Fully"},
            "skip": "Does not make sense",
        },
        {
            "id": "rating",
            "about": "each part",
            "text": "How much does {word} contribute?",
            "high": 3,
            "labels": {1: "Not at all", 2: "Somewhat", 3: "A great deal"},
        },
    ],
    "examples": _examples(
        (
            "steal my thunder",
            "",
            "Not at all",
            "It means taking my credit. No thunder is involved.",
        ),
        ("traffic jam", "", "Somewhat", "It is about traffic, but “jam” is stretched."),
        ("blue umbrella", "", "Fully", "It is an umbrella, and it is blue."),
    ),
    "practice": [
        _practice(
            "empty",
            "cupboard",
            "Fully",
            "Both words mean just what they say, and both matter a lot.",
        ),
        _practice(
            "chew", "the scenery", "Not at all", "It means overacting. Neither part tells you that."
        ),
        _practice(
            "crocodile",
            "grin",
            "Somewhat",
            "It is a grin, but “crocodile” only hints that it is false.",
        ),
    ],
}

_LITERAL = {"low": 0, "high": 5, "labels": {0: "Not at all", 5: "Fully"}, "level": "interval"}
IN_CONTEXT: dict[str, Any] = {
    "instructions": """\
You will read sentences in which one phrase is marked. Say how literally the phrase is meant in \
that sentence, from 0 for not at all to 5 for fully. Then say the same of each of its words.

Last, write a word or two that could take the phrase’s place.""",
    "items": 40,
    "attention_checks": [],
    "questions": [
        {"id": "rating", "text": "How literally is the marked phrase meant here?", **_LITERAL},
        {"id": "rating", "about": "each word", "text": "And how literally {word}?", **_LITERAL},
        {"id": "paraphrase", "kind": "text", "text": "What could take the phrase’s place?"},
    ],
    "examples": _examples(
        ("hot potato", "Nobody in the cabinet would touch that hot potato.", "0", "It is a topic."),
        (
            "hot potato",
            "She dropped the hot potato back on her plate.",
            "5",
            "It is food, and hot.",
        ),
    ),
    "practice": [
        {
            "phrase": "garden chair",
            "sentence": "He fell asleep in a garden chair.",
            "feedback": "We would choose 5 each time, and write “outdoor seat”.",
        },
        {
            "phrase": "paper tiger",
            "sentence": "The new law turned out to be a paper tiger.",
            "feedback": "We would choose 0 each time, and write “empty threat”.",
        },
    ],
}

PRESETS = {"chip": CHIP, "in-context": IN_CONTEXT}
