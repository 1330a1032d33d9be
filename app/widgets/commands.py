"""The commands that make what a chart shows, spelled as they are typed here."""

import shlex
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from cap_core.base.settings import PROGRAM
from cap_core.results.catalog import Entry
from cap_core.results.manifest import Manifest

from ..runtime.access import is_owner

if TYPE_CHECKING:
    from cap_core.pooling.analysis.controls import SweepCurve

_PATH_FLAGS = {"--items", "--treebank", "--sentences", "--parser"}


def command(*words: object, flags: Iterable[str] = (), **options: object) -> str:
    """Options that are None or False are left out, and those that are True take no value."""
    flags = list(flags)
    for name, value in options.items():
        if value is not None and value is not False:
            flags += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
    typed = list(map(str, words))
    if any(word.startswith("-") for word in typed):  # a prompt that would be read as a flag
        return f"{PROGRAM} {shlex.join([typed[0], *flags, '--', *typed[1:]])}"
    return f"{PROGRAM} {shlex.join([*typed, *flags])}"


def making(entry: Entry[Manifest]) -> list[str]:
    """The commands that make a result, after that of its fine-tuning."""
    model = entry.folder.manifest.model
    steps = [(entry.folder.manifest.command, model.revision)]
    if model.tuned_from:
        steps.insert(0, (model.tuned_from.command, model.tuned_from.revision))
    return [respelled(line, revision, entry.shipped) for line, revision in steps]


def reporting(entries: Iterable[Entry[Manifest]], by: str | None = None) -> list[str]:
    return [
        line
        for entry in entries
        for line in (*making(entry), command("report", folder_of(entry), by=by))
    ]


def comparing(
    curve: "SweepCurve",
    others: Iterable["SweepCurve"],
    by: str | None = None,
    against: "SweepCurve | None" = None,
) -> list[str]:
    """``others`` are the curve's controls, or the one series that it is set ``against``."""
    test = command(
        "controls",
        folder_of(curve.sweep.entry),
        level=curve.level,
        protocol=curve.protocol,
        by=by,
        against=against and folder_of(against.sweep.entry),
    )
    made = (line for series in (curve, *others) for line in making(series.sweep.entry))
    return [*dict.fromkeys(made), test]


def folder_of(entry: Entry[Manifest]) -> str:
    """As the command that makes the result names it, though it may have been renamed since."""
    named = dict(pairwise(_words(entry.folder.manifest.command)))
    return named.get("--out", entry.folder.path.name)


def respelled(stored: str, revision: str, shipped: bool) -> str:
    """A stored command. A visitor sees files' names in it, but not where they lie."""
    words = list(_words(stored))
    if not shipped and not is_owner():
        hidden = _PATH_FLAGS | ({"--model"} if revision.startswith("sha256:") else set())
        words[1:] = [_name(word) if flag in hidden else word for flag, word in pairwise(words)]
    return f"{PROGRAM} {shlex.join(words[1:])}"


@lru_cache(maxsize=512)
def _words(stored: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(stored))
    except ValueError:  # someone has edited the manifest
        return ()


def _name(path: str) -> str:
    kind = next((k for k in ("trees:", "benepar:", "spacy:") if path.startswith(k)), "")
    return kind + PureWindowsPath(path.removeprefix(kind)).name  # which knows both separators
