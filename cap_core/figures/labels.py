"""The words that the app shows in place of codes, and links between its pages."""

import math
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlencode

from cap_core.corpora.blimp import BLIMP_TASK
from cap_core.corpora.tasks import TASKS
from cap_core.engine.variants import PROTOCOL_NAMES
from cap_core.pooling.options import AVERAGE

LEVELS = {
    "word": "Words",
    "phrase": "Phrases",
    "given": "Your spans",
    "random": "Random (words)",
    "random-phrase": "Random (phrases)",
    "random-given": "Random (your spans)",
}
PROTOCOLS = {AVERAGE: "Average"} | {p: name.capitalize() for p, name in PROTOCOL_NAMES.items()}
MEASURES = {
    "survival": "Survival",
    "pooled_survival": "Survival if pooled",
    "log_probability_change": "Log-probability",
    "margin_change": "Margin",
}
SHARES = ("survival", "pooled_survival")
"""The measures that are shares of right answers. The others are in nats."""
PROBES = {
    "add": "Sum",
    "w1": "Left only",
    "w2": "Right only",
    "lin": "Linear",
    "aff": "Affine",
    "mlp": "Network",
}
REPRESENTATIONS = {"cls": "CLS or last token", "avg": "Token average"}
RATINGS = {1: "Not at all", 2: "Somewhat", 3: "Fully"}
FREE = "free"
PROMPT_KINDS = {"idm": "Definition", "sp": "Synonym", "hp": "Hypernym", FREE: "Free prompt"}


def among(names: Mapping[str, str], ids: Iterable[str]) -> dict[str, str]:
    """The names of these ids, in the order of ``names``."""
    wanted = set(ids)
    return {each: name for each, name in names.items() if each in wanted}


def task_title(task: str) -> str:
    return TASKS[task].title if task in TASKS else "BLiMP" if task == BLIMP_TASK else task


def percent(share: float, digits: int = 1) -> str:
    return "undefined" if share != share else f"{share:.{digits}%}"


def interval(low: float, high: float) -> str:
    return "" if low != low else f"{low * 100:.1f}–{high:.1%}"


def measured(measure: str, value: float, low: float, high: float) -> str:
    if measure in SHARES:
        return f"{percent(value)} survive ({interval(low, high)})"
    return f"a change of {estimate(value, low, high)} nats"


def share(value: float, low: float, high: float) -> str:
    return f"{percent(value)} ({interval(low, high)})"


def link(page: str, **state: object) -> str:
    """A relative link to a page, which names each option by its id."""
    return f"{page}?{urlencode({k: v for k, v in state.items() if v is not None}, doseq=True)}"


def live_link(task: str | None, text: str, **state: Any) -> str:
    """A link that opens Live on a free prompt, or on a word or definition in a task's wording."""
    return link("live", kind=task, **{"text" if task else "prompt": text}, **state)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def number(value: float) -> str:
    """Three significant digits, never as a power of ten."""
    if value != value:
        return "undefined"
    return f"{value:.{max(2 - _magnitude(value), 0)}f}".replace("-", "−")


def cosine(value: float) -> str:
    """With enough digits to tell apart values that all start 0.999."""
    if value != value:
        return "undefined"
    return f"{value:.{min(max(3, 1 - _magnitude(1 - value)), 7)}f}".replace("-", "−")


def estimate(value: float, low: float, high: float) -> str:
    return " ".join(estimate_parts(value, low, high)).rstrip()


def estimate_parts(value: float, low: float, high: float, digits: int = 2) -> tuple[str, str]:
    """A value and its interval, with more digits if the interval's width would not show."""
    if value != value or low != low:
        return cosine(value) if 0.9 < value < 1 else number(value), ""
    digits = min(max(digits, -_magnitude((high - low) / 2)), 7)
    shown = [f"{part:z.{digits}f}".replace("-", "−") for part in (value, low, high)]
    return shown[0], f"({shown[1]}{' to ' if low < 0 else '–'}{shown[2]})"


def times(ratio: float) -> str:
    return "undefined" if ratio != ratio else f"× {ratio:.2f}"


def ordinal(share: float) -> str:
    rank = round(share * 100)
    if rank in (0, 100):
        return ">99th" if rank else "<1st"
    ending = "th" if 10 < rank < 14 else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    return f"{rank}{ending}"


def _magnitude(value: float) -> int:
    return max(math.floor(math.log10(abs(value))), -9) if value else 0
