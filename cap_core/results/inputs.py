"""Whether two results were made from the same file. Its name does not say, as files are edited."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from cap_core.base.errors import CapError
from cap_core.corpora.items import plain
from cap_core.results.folder import ResultFolder, open_result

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
    return manifest.model.revision, manifest.method.split, settings.own_columns, chosen


@lru_cache(maxsize=64)
def _items(path: Path, created: str) -> dict[str, tuple[str, str]]:
    rows = open_result(path).read("items")
    return {row.item: (plain(row.prompt), plain(row.target)) for row in rows.itertuples()}
