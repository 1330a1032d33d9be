"""The items that settings name, worded as they ask, and those of them that a sweep scores."""

import hashlib
import os
import random
import re
from collections.abc import Sequence
from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.base.notices import Notice, note, warn
from cap_core.base.progress import Progress
from cap_core.base.settings import home
from cap_core.base.tables.reading import TableFile
from cap_core.base.writing import write_atomically
from cap_core.corpora.fetching import fetch
from cap_core.corpora.items import Item, all_digests, split_prompts
from cap_core.corpora.own_items import read_items
from cap_core.corpora.resources import WORDNET
from cap_core.corpora.tasks import TASKS, task_items
from cap_core.corpora.wordnet import read_wordnet
from cap_core.models.tokenizer import Tokenizer
from cap_core.pooling.items import EncodedItem
from cap_core.pooling.spans import segment
from cap_core.results.manifest import Counts
from cap_core.spec.items import ItemSettings
from cap_core.spec.sweep import SweepSettings
from cap_core.text.doubts import warn_of_spans, warn_of_unknown
from cap_core.text.joints import JOINTS, continuation, ends_word


def items_for(
    settings: ItemSettings, progress: Progress, columns: Sequence[str] = ()
) -> list[Item]:
    if settings.task is None:
        items = read_items(TableFile.at(Path(str(settings.items)), settings.columns), columns)
    else:
        path = fetch(WORDNET, progress).path
        progress("Reading WordNet", 0, None)
        items = list(task_items(TASKS[settings.task], read_wordnet(path)))
    return settings.worded(items)


def tell_joints(items: Sequence[Item], settings: ItemSettings) -> None:
    """Show how targets follow their prompts, where the wording is the user's own."""
    if settings.chat_template or settings.joint_rule not in JOINTS:
        return

    def shown(some: Sequence[Item]) -> str:
        pairs = (
            (i.prompt, continuation(i.prompt, i.spaced_target, settings.joint)) for i in some[:3]
        )
        return ", ".join(repr(f"{'…' * (len(a) > 40)}{a[-40:]}[{b}]") for a, b in pairs)

    note(
        f"Between a prompt and its [target] goes {JOINTS[settings.joint]} "
        f"(--joint {settings.joint}). The first items: {shown(items)}."
    )
    unspaced = [item for item in items if settings.joint == "auto" and not item.spaced]
    if words := [item for item in unspaced if ends_word(item.prompt, item.target)]:
        warn(
            f"Targets read as the end of the prompt's last word: {len(words):,}, such as "
            f"{shown(words)}. If one is a word of its own, type a space before it, or use "
            "--joint space."
        )


def keep_input(name: str, data: bytes) -> str:
    """Store input that came without a path, by its content, so that a command can name it."""
    forbidden = r'[\0-\x1f<>:"/\\|?*]' if os.name == "nt" else r"[\0/\\]"
    name = re.sub(forbidden, "-", name)[-50:].lstrip(".") or "items"
    path = home().resolve() / "inputs" / hashlib.sha256(data).hexdigest()[:12] / name
    write_atomically(path, data)
    return str(path)


def warnings_in(heard: Sequence[Notice]) -> tuple[str, ...]:
    return tuple(notice.text for notice in heard if notice.is_warning)


def select_items(
    tokenizer: Tokenizer,
    items: Sequence[Item],
    settings: SweepSettings,
    seen: frozenset[str] = frozenset(),
) -> tuple[list[EncodedItem], Counts]:
    """The items with one-token targets that the model was not trained on, sampled to the limit.

    They are sorted by length and prompt, so that prompts which begin alike share a batch.
    """
    if settings.held_out:
        seen = seen.union(*split_prompts(items, settings.seed))
    if seen:
        items = [item for item in items if seen.isdisjoint(all_digests(item))]
        if not items:
            raise CapError(f"{settings.model} was fine-tuned on all these items. Give others.")
    prompts, targets = [i.prompt for i in items], [i.spaced_target for i in items]
    found = tokenizer.target_ids(prompts, targets, settings.joint_rule)
    kept = [(item, ids[0]) for item, ids in zip(items, found, strict=True) if len(ids) == 1]
    left_out = len(items) - len(kept)
    if not kept:
        raise CapError(
            f"All {len(items):,} items were left out: no target is a single token for "
            f"{settings.model}. Use shorter targets, or another model."
        )
    if settings.limit is not None and settings.limit < len(kept):
        kept = random.Random(settings.seed).sample(kept, settings.limit)
    texts = segment([item for item, _ in kept], tokenizer.encode)
    encoded = [EncodedItem(*pair, each.tokens.ids) for pair, each in zip(kept, texts, strict=True)]
    if settings.items or settings.template:
        warn_of_spans([each.item.prompt for each in encoded], settings.levels, settings.parser)
    read = (text for each in encoded for text in (each.item.prompt, each.item.target))
    warn_of_unknown(read, tokenizer.unknown_in, settings.model)
    encoded.sort(key=lambda each: (len(each.ids), each.item.prompt, each.item.key))
    return encoded, Counts(candidates=len(items), left_out=left_out, scored=len(encoded))
