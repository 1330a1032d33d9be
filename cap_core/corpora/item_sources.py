"""The items that settings name, worded as they ask."""

from collections.abc import Sequence
from pathlib import Path

from cap_core.base.notices import note, warn
from cap_core.base.progress import Progress
from cap_core.corpora.blimp import BLIMP_TASK, read_blimp
from cap_core.corpora.fetching import fetch
from cap_core.corpora.item_options import ItemSettings
from cap_core.corpora.items import Item
from cap_core.corpora.own_items import read_items
from cap_core.corpora.resources import BLIMP, WORDNET
from cap_core.corpora.tasks import TASKS, task_items
from cap_core.corpora.wordnet import read_wordnet
from cap_core.tables.reading import TableFile
from cap_core.text.target_spacing import JOINTS, continuation, ends_word


def items_for(
    settings: ItemSettings, progress: Progress, columns: Sequence[str] = ()
) -> list[Item]:
    if settings.task is None:
        items = read_items(TableFile.at(Path(str(settings.items)), settings.columns), columns)
    elif settings.task == BLIMP_TASK:
        items = list(read_blimp(fetch(BLIMP, progress).path))
    else:
        path = fetch(WORDNET, progress).path
        progress("Reading WordNet", 0, None)
        items = list(task_items(TASKS[settings.task], read_wordnet(path)))
    return settings.worded(items)


def tell_target_spacing(items: Sequence[Item], settings: ItemSettings) -> None:
    """Show how targets follow their prompts, where the wording is the user's own."""
    if settings.chat_template or settings.joint_rule not in JOINTS or items[0].whole:
        return

    def shown(some: Sequence[Item]) -> str:
        return ", ".join(repr(_with_target(item, settings.joint)) for item in some[:3])

    note(
        f"Between a prompt and its [target] goes {JOINTS[settings.joint]}. "
        f"The first items: {shown(items)}. That is --joint {settings.joint}."
    )
    unspaced = [item for item in items if settings.joint == "auto" and not item.spaced]
    if words := [item for item in unspaced if ends_word(item.prompt, item.target)]:
        warn(
            f"Targets read as the end of the prompt's last word: {len(words):,}, such as "
            f"{shown(words)}. If one is a word of its own, type a space before it. Or use "
            "--joint space."
        )


def _with_target(item: Item, joint: str) -> str:
    """The end of the prompt, and then the target in brackets."""
    ending = item.prompt if len(item.prompt) <= 40 else f"…{item.prompt[-40:]}"
    return f"{ending}[{continuation(item.prompt, item.spaced_target, joint)}]"
