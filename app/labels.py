"""The words that the app shows in place of codes, and the links that are spelled with them."""

from urllib.parse import urlencode

from cap_core.corpora.tasks import TASKS

LEVELS = {
    "word": "Words",
    "phrase": "Phrases",
    "random": "Random (words)",
    "random-phrase": "Random (phrases)",
}
PROTOCOLS = {
    "average": "Average",
    "max": "Max",
    "mean": "Mean",
    "sum": "Sum",
    "last": "Last token",
    "first": "First token",
}
FREE = "free"
PROMPT_KINDS = {"idm": "Definition", "sp": "Synonym", "hp": "Hypernym", FREE: "Free prompt"}


def task_title(task: str) -> str:
    return TASKS[task].title if task in TASKS else task


def percent(share: float, digits: int = 1) -> str:
    return "undefined" if share != share else f"{share:.{digits}%}"


def interval(low: float, high: float) -> str:
    return "" if low != low else f"{low * 100:.1f}–{high:.1%}"


def link(page: str, **state: object) -> str:
    """A relative link to a page. A widget bound to the URL reads an option by its label."""
    return f"{page}?{urlencode({k: v for k, v in state.items() if v is not None}, doseq=True)}"


def live_link(task: str | None, text: str, level: str, protocol: str, **state: object) -> str:
    prompt = {"text" if task else "prompt": text}
    kind = PROMPT_KINDS[task or FREE]
    shown = {"kind": kind, "level": LEVELS[level], "protocol": PROTOCOLS[protocol]}
    return link("live", **prompt, **shown, **state)
