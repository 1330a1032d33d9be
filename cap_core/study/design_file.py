"""A design as one TOML file that a person can read and edit."""

import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from cap_core.base.errors import CapError, check_choice
from cap_core.base.text_files import decode, read_bytes
from cap_core.study.design import Design
from cap_core.study.presets import PLAIN_INSTRUCTIONS, PRESETS
from cap_core.study.questions import Question

MAX_BYTES = 1_000_000
_NOT_SHARED = {"completion_code", "completion_url"}


def load_design(name: str | None, base: Design, flags: dict[str, Any]) -> dict[str, Any]:
    """What a preset, by its name, or a file sets, with the ``flags`` that overrule it."""
    if name is None or name in PRESETS:
        return PRESETS.get(str(name), {}) | flags
    if not Path(name).exists():
        raise CapError(
            f"There is no design {name!r}. Give a file, or one of: {', '.join(PRESETS)}."
        )
    return read_design(read_bytes(Path(name), MAX_BYTES), name, base, **flags)


def read_design(
    data: bytes, name: str, base: Design | None = None, /, **flags: Any
) -> dict[str, Any]:
    """What the file changes in ``base``, checked."""
    try:
        own = tomllib.loads(decode(data, name, MAX_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CapError(
            f"{name} is not TOML: {error}. Check that each text is in straight double quotes."
        ) from None
    base = base or Design()
    try:
        if not own:
            raise CapError("It is empty. Start from a design that the app or “study design” gives.")
        own |= flags
        if "preset" in own:
            check_choice("preset", str(own["preset"]), PRESETS)
            preset = PRESETS[own.pop("preset")]
            if "questions" in own:  # the preset's teaching is about its own questions
                own = {"instructions": PLAIN_INSTRUCTIONS, "examples": [], "practice": []} | own
            own = preset | own
        elif "questions" in own:
            own = _without_presets(base, own) | own
        if isinstance(own.get("words"), dict):
            own["words"] = base.words.model_dump() | own["words"]
        Design.of_draft(base.model_dump() | own).check_sentences()
    except CapError as error:
        raise CapError(f"{name}: {error}") from None
    return own


def _without_presets(base: Design, own: dict[str, Any]) -> dict[str, Any]:
    """Drop a preset's teaching texts if the file has questions of its own.

    A preset's instructions, examples and practice do not suit other questions.
    """
    presets = [Design(**preset) for preset in PRESETS.values()]
    names = ("instructions", "examples", "practice")
    ours = [n for n in names if getattr(base, n) in [getattr(preset, n) for preset in presets]]
    if "instructions" in ours and "instructions" not in own:
        raise CapError("It has its own questions, so it needs its own instructions too.")
    return {name: [] for name in ours}


def asks_of_parts(settings: dict[str, Any]) -> bool:
    """Whether the phrases need to be split in two."""
    questions = Design.of_draft(settings).questions
    return any(question.about == "each part" for question in questions)


def write_design(design: Design) -> str:
    """Without the completion code and link, so that it can be published."""
    stored = design.model_dump(mode="json", exclude=_NOT_SHARED)
    stored["questions"] = list(map(_written, design.questions))
    for name in ("examples", "practice", "attention_checks"):
        stored[name] = [{k: v for k, v in each.items() if v != ""} for each in stored[name]]
    lists = {name: stored.pop(name) for name in Design.FROZEN[:4]}
    words = stored.pop("words")
    # The library would put a list of tables on one long line each.
    tables = (
        f"[[{name}]]\n" + tomli_w.dumps(each).replace("\n\n[labels]\n", f"\n[{name}.labels]\n")
        for name, entries in lists.items()
        for each in entries
    )
    parts = [
        tomli_w.dumps(stored, multiline_strings=True),
        *tables,
        tomli_w.dumps({"words": words}),
    ]
    return "\n".join(parts)


def _written(question: Question) -> dict[str, Any]:
    shown = {"id", "kind", "about", "text", *question.model_dump(exclude_defaults=True)}
    shown |= {"low", "high", "level"} if question.kind == "scale" else set()
    return question.model_dump(mode="json", include=shown)
