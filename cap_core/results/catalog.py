"""The shipped results and the user's own, side by side."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic

from cap_core.base.errors import CapError
from cap_core.base.names import file_name
from cap_core.base.settings import ASSETS, results_folder
from cap_core.composition.options import ProbeSettings
from cap_core.corpora.items import plain
from cap_core.results.folder import M, ResultFolder, find_results, open_result
from cap_core.results.manifest import ProbeManifest, SweepManifest

SHIPPED = ASSETS / "results"


@dataclass(frozen=True)
class Entry(Generic[M]):
    folder: ResultFolder[M]
    label: str
    """The model, and whatever sets this run apart. Runs of one label never share a curve."""
    task: str
    """The name of the task, the corpus or the user's file. No two files share one."""
    shipped: bool


def default_roots() -> tuple[Path, ...]:
    return SHIPPED, results_folder()


def list_results(
    kind: type[M], roots: Sequence[Path] | None = None
) -> tuple[list[Entry[M]], dict[Path, str]]:
    """The finished results, shipped ones first, and the reason why each other one is left out.

    A label or a task's name stays with the oldest result that has it, as links name tasks.
    """
    found: list[tuple[Path, ResultFolder[M]]] = []
    skipped: dict[Path, str] = {}
    for root in roots or default_roots():
        for path in find_results(root):
            try:
                folder = open_result(path)
                if isinstance(folder.manifest, kind):
                    found.append((root, folder))  # unfinished, it still holds on to its name
                    folder.check_finished()
            except CapError as error:
                skipped[path] = str(error)
    entries: dict[Path, Entry[M]] = {}
    inputs: dict[str, ResultFolder[M]] = {}
    alike: dict[tuple[str, str], list[ResultFolder[M]]] = {}
    for root, folder in sorted(
        found, key=lambda f: "" if f[0] == SHIPPED else f[1].manifest.created
    ):
        task = _name_input(folder, inputs)
        label = _describe(folder, task, root == SHIPPED)
        earlier = alike.setdefault((label, task), [])
        if rival := next((each for each in earlier if _clash(each, folder)), None):
            label += f" · run {len(earlier) + 1}{_differences(rival, folder)}"
        earlier.append(folder)
        entries[folder.path] = Entry(folder, label, task, root == SHIPPED)
    return [entries[folder.path] for _, folder in found if folder.path not in skipped], skipped


def largest_probes(
    results: Iterable[ResultFolder[ProbeManifest]], wanted: ProbeSettings
) -> ResultFolder[ProbeManifest] | None:
    """Of those on the treebank sample with the wanted probes and views, that of most phrases."""
    covering = (
        folder
        for folder in results
        if not (manifest := folder.manifest).settings.own_text
        and set(wanted.probes) <= set(manifest.settings.probes)
        and set(wanted.views(manifest.model.n_layers)) <= set(manifest.views)
    )
    return max(covering, key=lambda folder: folder.manifest.counts.scored, default=None)


def entry_of(folder: ResultFolder[M]) -> Entry[M]:
    task = folder.manifest.settings.source
    return Entry(folder, _describe(folder, task, False), task, False)


def _name_input(folder: ResultFolder[M], named: dict[str, ResultFolder[M]]) -> str:
    """The name that its input already has in ``named``, or a new one, which is added."""
    name = folder.manifest.settings.source
    if name in named:
        known = (each for each, first in named.items() if same_input(first, folder))
        name = next(known, f"{name} ({folder.manifest.input_sha256[:6]})")
    named.setdefault(name, folder)
    return name


def _clash(one: ResultFolder[Any], other: ResultFolder[Any]) -> bool:
    """Runs of one input may share a label only if they are sweeps of one model at other levels."""
    a, b = one.manifest, other.manifest
    if not isinstance(a, SweepManifest) or a.model.revision != b.model.revision:
        return True
    return bool(set(a.settings.levels) & set(b.settings.levels))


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
    manifest: SweepManifest | ProbeManifest = folder.manifest
    settings, counts, origin = manifest.settings, manifest.counts, manifest.model.tuned_from
    sampled = counts.scored < counts.candidates - counts.left_out
    details = {}
    if origin:
        details["fine-tuned" + f" on {origin.source}" * (origin.source != settings.source)] = True
    if isinstance(manifest, SweepManifest):
        details |= dict.fromkeys(manifest.settings.departures(), True)
        details["held out"] = manifest.settings.held_out and not origin
        details["targets of any length"] = bool(manifest.settings.task) and (
            manifest.answers == "sequence"
        )
        if shipped:  # their samples differ in size by task, and one label should cover all tasks
            details["controls"] = manifest.settings.information or manifest.settings.controls
            sampled = False
    else:
        n_layers = len({view.layer for view in manifest.views})
        details |= {task: manifest.settings.own_text, f"{n_layers} layers": n_layers > 1}
    details |= {
        f"sample of {counts.scored:,}": sampled,
        f"seed {settings.seed}": settings.seed != 0,
        settings.dtype: settings.dtype != "float32",
    }
    name = file_name((origin or manifest.model).name)
    return " · ".join([name, *filter(details.get, details)])


_SELECTION = {"limit", "seed", "template", "underscores", "start_token", "chat_template", "joint"}


def same_input(one: ResultFolder[Any], other: ResultFolder[Any]) -> bool:
    """True unless something stored shows that they were not.

    The input's hash cannot settle it alone, as it also depends on the tokenizer and the sample.
    """
    a, b = one.manifest, other.manifest
    if a.settings.source != b.settings.source:
        return False
    if a.kind == "probe":
        whole = all(m.counts.scored == m.counts.candidates for m in (a, b))
        alike = a.counts.candidates == b.counts.candidates
        return alike and (a.input_sha256 == b.input_sha256 or not whole)
    if a.settings.task or b.settings.task:
        return bool(a.settings.task == b.settings.task)
    if (a.answers == "pair") != (b.answers == "pair"):
        return False
    if a.method.split == b.method.split == "all" and a.counts.candidates != b.counts.candidates:
        return False
    if a.input_sha256 == b.input_sha256:
        return True
    if _selection(a) == _selection(b):
        return False
    try:
        ours, theirs = (_items(folder.path, folder.manifest.created) for folder in (one, other))
    except CapError:  # the page that reads it names the damage
        return False
    first = int(a.template != b.template)  # then the prompts differ anyway
    return all(ours[key][first:] == theirs[key][first:] for key in ours.keys() & theirs.keys())


def _selection(manifest: Any) -> tuple[Any, ...]:
    """All but the file that decides a sweep's input hash."""
    settings = manifest.settings
    chosen = settings.model_dump(include=_SELECTION)
    read = manifest.format_version, settings.columns, settings.own_columns, settings.targets
    return manifest.model.revision, manifest.method.split, read, chosen


@lru_cache(maxsize=64)
def _items(path: Path, created: str) -> dict[str, tuple[str, ...]]:
    texts = open_result(path).read("items")[["item", "prompt", "target", "foil"]].fillna("")
    return {key: tuple(map(plain, rest)) for key, *rest in texts.itertuples(index=False)}
