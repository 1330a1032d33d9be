"""The options, frames and limits of the three instruments. Nothing here imports torch."""

from typing import Any

from pydantic import field_validator

from cap_core.base.errors import CapError
from cap_core.base.options import Options, option
from cap_core.engine.variants import PROTOCOLS
from cap_core.text.prompts import check_prompt

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M"
MAX_TOKENS = 256
MAX_CANDIDATES = 20
SMALL_CHANGE = 0.5
"""In nats. If cutting every head changes an answer by less, it hardly rests on the joining."""

FRAMES = {
    "colon": " Syria: a country\n give up: to quit\n oak: a tree\n{}:",
    "means": " Kenya means a country\n put off means to delay\n trout means a fish\n{} means",
    "equals": " Nile = a river\n carry on = to continue\n sparrow = a bird\n{} =",
}
"""Texts that ask for a definition of whatever stands in the slot. Each was written before it was
tried, and the first is the default."""
DEFAULT_FRAME = FRAMES["colon"]

LIMITS = {
    "merges": "Each token is tested alone, so a whole phrase may not be hidden so cheaply. A token "
    "may be unneeded because it said little, and not because its neighbour took it in.",
    "meaning": "A reading is what the model writes for a vector in one frame, a short list of "
    "definitions. Another frame may give another. Where there is no reading, the vector may still "
    "hold the meaning.",
    "heads": "Each head and MLP is tested alone, on one answer. Their changes need not add up to "
    "the change from cutting all heads, as one may stand in for another.",
}
"""What to say beside each instrument's picture."""


def check_text(text: str, what: str = "text") -> None:
    """Refuse what can be refused before a model is loaded. Every word is at least one token."""
    check_prompt(text, what)
    if (n_words := len(text.split())) > MAX_TOKENS:
        raise CapError(
            f"The {what} has {n_words:,} words, and the limit is {MAX_TOKENS} tokens. Shorten it."
        )


class MeaningOptions(Options):
    COMMAND = "meaning"

    protocol: str = option("last", "How the span's vectors become one.", PROTOCOLS)
    frame: str = option(
        "colon",
        "The text that asks for a meaning, with {} where the vector goes and \\n for a line "
        f"break. Or the name of one of ours: {', '.join(FRAMES)}.",
    )
    candidates: str | None = option(
        None, "Meanings to give the log-probability of, such as 'to die | a container'."
    )

    @property
    def frame_text(self) -> str:
        return FRAMES.get(self.frame) or self.frame.replace("\\n", "\n")

    @property
    def candidate_list(self) -> tuple[str, ...]:
        return _split_candidates(self.candidates or "")

    @field_validator("frame")
    @classmethod
    def _has_one_slot(cls, frame: str) -> str:
        check_text(frame, "frame")
        if frame not in FRAMES and frame.count("{}") != 1:
            raise CapError(
                f"The frame has {frame.count('{}')} slots. Write {{}} once, where the vector goes, "
                f"or name one of ours: {', '.join(FRAMES)}."
            )
        return frame

    @field_validator("candidates", mode="before")
    @classmethod
    def _few_candidates(cls, given: Any) -> Any:
        if given is None:
            return None
        if isinstance(given, list | tuple) and all(isinstance(each, str) for each in given):
            given = " | ".join(given)
        check_text(given, "list of candidates")
        if not 1 <= len(_split_candidates(given)) <= MAX_CANDIDATES:
            raise CapError(f"Give from 1 to {MAX_CANDIDATES} candidates, with | between them.")
        return given


class HeadsOptions(Options):
    COMMAND = "heads"

    answer: str | None = option(
        None,
        "The text to score, which is appended exactly as typed, so most begin with a space. By "
        "default, the model's own next word.",
    )
    layer: int | None = option(
        None,
        "From this block on, only the span's last token can be seen. The heads of the blocks "
        "before it are tested. By default, the layer at which the span's tokens have merged.",
        least=1,
    )

    @field_validator("answer")
    @classmethod
    def _not_empty(cls, answer: str | None) -> str | None:
        if answer is not None and not answer.isspace():
            check_text(answer, "answer")
        return answer


def _split_candidates(typed: str) -> tuple[str, ...]:
    parts = (part.strip() for part in typed.split("|"))
    return tuple(dict.fromkeys(part for part in parts if part))
