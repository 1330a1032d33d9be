"""The words that figures and pages show in place of codes."""

from collections.abc import Iterable, Mapping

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
    """A user's table keeps its file's name."""
    if task in TASKS:
        return TASKS[task].title
    return "BLiMP" if task == BLIMP_TASK else task
