"""A user's own prompts and targets."""

from pathlib import Path

from cap_core.corpora.item import Item, mentions
from cap_core.corpora.tables import TableFile, read_table
from cap_core.errors import CapError
from cap_core.text.prompts import check_prompt, check_unicode


def read_items(path: Path) -> list[Item]:
    """Items keyed by their order in the file, which titles and empty rows do not change."""
    items: list[Item] = []
    table = read_table(TableFile.at(path), ["prompt", "target"])
    for number, cells in table.records(["prompt", "target"]):
        prompt, target = cells["prompt"], cells["target"]
        try:
            check_prompt(prompt)
            check_unicode("target", target)
            if not target:
                raise CapError("The target is empty. Fill it in, or delete the row.")
        except CapError as error:
            raise table.error(number, error) from None
        items.append(Item(str(len(items) + 1), prompt, target, mentions(prompt, target)))
    if not items:
        raise CapError(f"{path} has no items. Add rows with a prompt and a target.")
    return items
