"""The shipped results and the user's own, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from cap_core.base.errors import CapError
from cap_core.base.names import model_name
from cap_core.base.settings import ASSETS, results_folder
from cap_core.results.folder import M, OtherKind, ResultFolder, find_results, open_folder

SHIPPED = ASSETS / "results"


@dataclass(frozen=True)
class Entry(Generic[M]):
    folder: ResultFolder[M]
    label: str
    """The model, and whatever sets this run apart. With the task and level, it names one curve."""
    task: str
    """The name of the task, the corpus or the user's file. No two files share one."""
    shipped: bool


def default_roots() -> tuple[Path, ...]:
    return SHIPPED, results_folder()


def list_results(
    kind: type[M], roots: Sequence[Path] | None = None
) -> tuple[list[Entry[M]], dict[Path, str]]:
    """The finished results, shipped ones first, and the reason why each other one is left out."""
    folders: list[ResultFolder[M]] = []
    shipped: set[Path] = set()
    skipped: dict[Path, str] = {}
    for root in roots or default_roots():
        for path in find_results(root):
            if root == SHIPPED:
                shipped.add(path)
            try:
                folders.append(open_folder(path, kind))  # even an unfinished one keeps its name
                folders[-1].check_finished()
            except OtherKind:
                continue
            except CapError as error:
                skipped[path] = str(error)
    entries = _name_all(folders, shipped)
    return [entries[folder.path] for folder in folders if folder.path not in skipped], skipped


def _name_all(folders: Sequence[ResultFolder[M]], shipped: set[Path]) -> dict[Path, Entry[M]]:
    """Links hold labels and tasks' names, so each stays with the oldest result that has it."""

    def age(folder: ResultFolder[M]) -> str:
        return "" if folder.path in shipped else folder.manifest.created

    entries: dict[Path, Entry[M]] = {}
    inputs: dict[str, ResultFolder[M]] = {}
    namesakes: dict[tuple[str, str], list[ResultFolder[M]]] = {}
    for folder in sorted(folders, key=age):
        task = _name_input(folder, inputs)
        label = _describe(folder, task, folder.path in shipped)
        earlier = namesakes.setdefault((label, task), [])
        rivals = [each for each in earlier if not each.manifest.complements(folder.manifest)]
        if rivals:
            label += f" · run {len(earlier) + 1}{_differences(rivals[0], folder)}"
        earlier.append(folder)
        entries[folder.path] = Entry(folder, label, task, folder.path in shipped)
    return entries


def entry_of(folder: ResultFolder[M]) -> Entry[M]:
    task = folder.manifest.settings.source
    return Entry(folder, _describe(folder, task, False), task, False)


def _name_input(folder: ResultFolder[M], named: dict[str, ResultFolder[M]]) -> str:
    """A name for the result's input that no other input has. ``named`` holds those given so far."""
    name = folder.manifest.settings.source
    if name in named:
        known = (each for each, first in named.items() if same_input(first, folder))
        name = next(known, f"{name} ({folder.manifest.input_sha256[:6]})")
    named.setdefault(name, folder)
    return name


def _differences(first: ResultFolder[Any], later: ResultFolder[Any]) -> str:
    """What a later run changed, as in ", other layers, with controls"."""
    before, after = first.manifest.identity(), later.manifest.identity()
    said = ", other weights" if before["model revision"] != after["model revision"] else ""
    for name in ("columns", "layers", "protocols", "probes", "representations"):
        if before.get(name) != after.get(name):
            said += f", other {name}"
    for name in ("controls", "information", "all_items"):
        if before.get(name) != after.get(name):
            said += f", {'with' if after[name] else 'without'} {name.replace('_', ' ')}"
    return said


def _describe(folder: ResultFolder[Any], task: str, shipped: bool) -> str:
    """A run's model, and how the run departs from the usual one."""
    manifest, settings = folder.manifest, folder.manifest.settings
    origin = manifest.model.tuned_from
    parts = [model_name((origin or manifest.model).name)]
    if origin and origin.source == settings.source:
        parts.append("fine-tuned")
    elif origin:
        parts.append(f"fine-tuned on {origin.source}")
    parts += manifest.details(task, shipped)
    if settings.seed != 0:
        parts.append(f"seed {settings.seed}")
    if settings.dtype != "float32":
        parts.append(settings.dtype)
    return " · ".join(dict.fromkeys(parts))


def same_input(one: ResultFolder[Any], other: ResultFolder[Any]) -> bool:
    """True unless something stored shows that the two runs were given different input."""
    if one.manifest.settings.source != other.manifest.settings.source:
        return False
    return bool(one.manifest.has_input_of(other.manifest, one.path, other.path))
