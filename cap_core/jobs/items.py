"""The items that settings name, worded as they ask."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cap_core.corpora.fetching import fetch
from cap_core.corpora.item import Item
from cap_core.corpora.own_items import read_items
from cap_core.corpora.resources import WORDNET
from cap_core.corpora.tables import TableFile
from cap_core.corpora.tasks import TASKS, task_items
from cap_core.corpora.wordnet import read_wordnet
from cap_core.progress import Progress
from cap_core.results.item_settings import ItemSettings


def items_for(
    settings: ItemSettings, progress: Progress, columns: Sequence[str] = ()
) -> list[Item]:
    if settings.task is None:
        items = read_items(TableFile.at(Path(str(settings.items))), columns)
    else:
        path = fetch(WORDNET, progress).path
        progress("Reading WordNet", 0, None)
        items = list(task_items(TASKS[settings.task], read_wordnet(path)))
    return worded(items, settings)


def worded(items: list[Item], settings: ItemSettings) -> list[Item]:
    if settings.template is not None and (template := settings.wording):
        items = [replace(item, template=template) for item in items]
    return [item.with_spaces() for item in items] if settings.underscores == "spaces" else items
