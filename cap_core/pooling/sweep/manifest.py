"""What a sweep's manifest.json holds."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import field_validator, model_validator

from cap_core.base.errors import CapError
from cap_core.corpora.items import plain
from cap_core.corpora.tasks import TASKS
from cap_core.models.layers import check_layers
from cap_core.pooling.site_depths import site_note, site_offset
from cap_core.pooling.sweep.options import SINGLE_TOKEN, Method, SweepSettings
from cap_core.results.folder import open_folder
from cap_core.results.manifest import Manifest
from cap_core.text.prompts import Kind

_SELECTING_OPTIONS = {
    "limit",
    "seed",
    "template",
    "underscores",
    "start_token",
    "chat_template",
    "prefill",
    "joint",
}


class SweepManifest(Manifest):
    format_version: Literal[1, 2, 3] = 3
    kind: Literal["sweep"] = "sweep"
    settings: SweepSettings
    method: Method = Method()
    template: str | None
    model_kind: Kind = "causal"
    answers: Literal["token", "sequence", "pair"] = "token"
    """What is scored. It is a sequence if any target has several tokens."""
    extras: tuple[str, ...] = ()
    """The names of the user's other columns."""
    nothing_to_pool: Literal["survives", "apart"] = "survives"
    """How a right answer counts if none of its spans has several tokens. The paper's survives."""
    parallel_blocks: bool = False
    """Whether the feed-forward network runs beside attention. Recorded for inner sites only."""

    @property
    def sets_apart(self) -> bool:
        """Whether items with nothing to pool are left out of every measure, as pairs always are."""
        return self.nothing_to_pool == "apart" or self.answers == "pair"

    @property
    def site_offset(self) -> float:
        return site_offset(self.settings.site, self.parallel_blocks)

    @property
    def site_note(self) -> str:
        return site_note(self.settings.site, self.parallel_blocks)

    @property
    def lists_left_out(self) -> bool:
        """Whether the items left out are stored. WordNet's tasks only count theirs, being many."""
        return self.format_version > 1 and self.settings.task not in TASKS

    @property
    def layers(self) -> tuple[int, ...]:
        return self.settings.layers or tuple(range(self.model.n_layers))

    def files(self) -> Iterator[tuple[str, int]]:
        tables = ["items", "pooled"]
        if self.settings.controls:
            tables.append("controls")
        if self.settings.information:
            tables += ["lens", "redundancy"]
        yield from product(tables, range(self.n_shards))
        if self.lists_left_out:
            yield "left_out", 0

    def expected_rows(self) -> dict[str, int]:
        return {"items": self.counts.scored}

    def identity(self) -> dict[str, Any]:
        rule = "apart" if self.sets_apart else "survives"
        own = {"layers": self.layers, "rule for items with nothing to pool": rule}
        return super().identity() | self.method.model_dump() | own

    def details(self, task: str, shipped: bool) -> list[str]:
        details = self.settings.departures()
        if self.settings.held_out and not self.model.tuned_from:
            details.append("held out")
        if self.settings.task and self.answers == "sequence":
            details.append("targets of any length")
        if not shipped:  # shipped samples differ in size by task, and one label covers all tasks
            details += self._sample_size()
        elif self.settings.information or self.settings.controls:
            details.append("controls")
        return details

    def complements(self, other: Self) -> bool:
        """True for sweeps of one model at different levels."""
        shared_levels = set(self.settings.levels) & set(other.settings.levels)
        return self.model.revision == other.model.revision and not shared_levels

    def has_input_of(self, other: Self, path: Path, other_path: Path) -> bool:
        """Compares the items themselves where the hashes differ only by tokenizer or sample."""
        if self.settings.task or other.settings.task:
            return self.settings.task == other.settings.task
        if (self.answers == "pair") != (other.answers == "pair"):
            return False
        unsplit = self.method.split == other.method.split == "all"
        if unsplit and self.counts.candidates != other.counts.candidates:
            return False
        if self.input_sha256 == other.input_sha256:
            return True
        if self._selection() == other._selection():
            return False
        try:
            ours, theirs = _item_texts(path, self.created), _item_texts(other_path, other.created)
        except CapError:  # whatever reads the result next will name the damage
            return False
        # Under different templates the prompts differ anyway, so only the answers are compared.
        part = slice(None) if self.template == other.template else slice(1, None)
        return all(ours[key][part] == theirs[key][part] for key in ours.keys() & theirs.keys())

    def _selection(self) -> tuple[Any, ...]:
        """Everything but the file that decides the input's hash."""
        settings = self.settings
        chosen = settings.model_dump(include=_SELECTING_OPTIONS)
        read = self.format_version, settings.columns, settings.own_columns, settings.targets
        return self.model.revision, self.method.split, read, chosen

    @field_validator("settings", mode="before")
    @classmethod
    def _as_it_was_run(cls, stored: Any) -> Any:
        """An option that a manifest of format 1 lacks had the paper's value, even for a table."""
        if not isinstance(stored, dict):
            return stored
        if stored.get("joint") == "0.1.0":  # format 2's name for what auto did in format 1
            stored = stored | {"joint": "auto"}
        return {"start_token": "tokenizer", "targets": SINGLE_TOKEN} | stored

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.method != self.settings.method(self.model.tuned_from is not None):
            raise ValueError("method: it contradicts the settings")
        check_layers(self.layers, self.model.n_layers)
        return self


@lru_cache(maxsize=64)
def _item_texts(path: Path, created: str) -> dict[str, tuple[str, ...]]:
    """Each item's prompt, target and foil. ``created`` keeps a remade result out of the cache."""
    items = open_folder(path, SweepManifest).read("items")
    texts = items[["item", "prompt", "target", "foil"]].fillna("")
    return {key: tuple(map(plain, rest)) for key, *rest in texts.itertuples(index=False)}
