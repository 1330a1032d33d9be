"""The commands that make what a chart shows, spelled as they are typed here."""

import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING

from cap_core.base.settings import PROGRAM
from cap_core.figures.export.commands import arguments_of, commands_of, named_folder
from cap_core.results.catalog import Entry
from cap_core.results.manifest import Manifest

from ..runtime.access import is_owner

if TYPE_CHECKING:
    from cap_core.pooling.analysis.controls import SweepCurve


def command(*words: object, flags: Iterable[str] = (), **options: object) -> str:
    """Options that are None or False are left out, and those that are True take no value."""
    flags = list(flags)
    for name, value in options.items():
        if value is None or value is False:
            continue
        flags.append(f"--{name.replace('_', '-')}")
        if value is not True:
            flags.append(str(value))
    typed = list(map(str, words))
    if any(word.startswith("-") for word in typed):  # a prompt that would be read as a flag
        return f"{PROGRAM} {shlex.join([typed[0], *flags, '--', *typed[1:]])}"
    return f"{PROGRAM} {shlex.join([*typed, *flags])}"


def making(entry: Entry[Manifest]) -> list[str]:
    """The commands that make a result, after that of its fine-tuning."""
    steps = commands_of(entry.folder.manifest)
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
    return named_folder(entry.folder)


def respelled(stored: str, revision: str, shipped: bool) -> str:
    """A stored command. A visitor sees files' names in it, but not where they lie."""
    arguments = arguments_of(stored, revision, hide_folders=not shipped and not is_owner())
    return f"{PROGRAM} {shlex.join(arguments)}"
