"""Each step of a study as static/rating.js draws it. A rater's page and its preview share them."""

import hashlib
from collections.abc import Sequence
from typing import Any

from cap_core.study.design import Design
from cap_core.study.marking import pieces
from cap_core.study.questions import WORD, Slot
from cap_core.study.rater_items import AssignedPhrase, heading_of, practice_item
from cap_core.study.rater_texts import filled

Screen = dict[str, Any]
"""It has a ``kind``, and an ``id`` that comes back with the answer."""

INSTRUCTIONS = "instructions"


def message(text: str, link: Sequence[str] = (), is_error: bool = True) -> Screen:
    """A screen with a message, and perhaps a ``link``: its text and its address."""
    return {"kind": "message", "id": None, "text": text, "link": link, "is_error": is_error}


def asking_for_id(returning: str = "") -> Screen:
    """``returning`` is an ID that was typed, and with which someone began in this browser."""
    return {"kind": "id", "id": "id", "returning": returning}


def consent(design: Design) -> Screen:
    """The screen that asks for consent.

    Its ``id`` depends on the wording, so that nobody agrees to words that they did not see.
    """
    digest = hashlib.sha256(design.consent.encode()).hexdigest()[:12]
    return {"kind": "consent", "id": f"consent {digest}", "text": design.consent}


def instructions(design: Design) -> Screen:
    return {"kind": INSTRUCTIONS, "id": INSTRUCTIONS, "guide": _guide(design)}


def practice(design: Design, number: int) -> Screen:
    """The screen for the practice item with this number, counted from 0."""
    step = _step(design.words.practice, number + 1, len(design.practice))
    return questions(practice_item(design, number)) | {"step": step, "guide": _guide(design)}


def listed_item(design: Design, item: AssignedPhrase, number: int, total: int) -> Screen:
    step = _step(design.words.item, number, total)
    return questions(item) | {"step": step, "guide": _guide(design)}


def questions(item: AssignedPhrase) -> Screen:
    return {
        "kind": "item",
        "id": item.id,
        "heading": pieces(item.heading, item.marks),
        "questions": list(map(_question, item.slots)),
        "feedback": item.feedback,
        "given": item.given.values if item.given else {},
    }


def finish(design: Design) -> Screen:
    return {
        "kind": "finish",
        "id": None,
        "code": design.completion_code,
        "url": design.completion_url,
    }


def _step(text: str, number: int, total: int) -> dict[str, Any]:
    return {"text": filled(text, number=number, total=total), "done": number - 1, "total": total}


def _guide(design: Design) -> dict[str, Any]:
    examples = [
        {"heading": pieces(*heading_of(own)), "answer": own.answer, "reason": own.reason}
        for own in design.examples
    ]
    return {"text": design.instructions, "examples": examples}


def _question(slot: Slot) -> dict[str, Any]:
    question = slot.question
    return {
        "name": slot.column,
        "kind": question.kind,
        "text": question.text.split(WORD),
        "subject": slot.subject,
        "part": slot.part,
        "answers": list(question.answers.items()),
        "labels": sorted(question.labels.items()),
        "range": [question.low, question.high],
        "required": question.required,
        "skip": question.skip,
    }
