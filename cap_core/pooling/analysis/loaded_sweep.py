"""A sweep in memory, item by item."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from cap_core.corpora.items import plain
from cap_core.pooling.options import protocols_for
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.catalog import Entry, entry_of, same_input
from cap_core.results.folder import open_folder
from cap_core.stats.estimates import Estimate, share_of

CHANGES = {"log_probability_change": "log_probability", "margin_change": "margin"}
"""Each is a stored column's value after pooling, less its value without."""


@dataclass(frozen=True, eq=False)
class Sweep:
    """Its tables are read on first use and may be shared, so nothing may change them."""

    entry: Entry[SweepManifest]
    among: "Sweep | None" = None
    """Another sweep, to whose items this one is cut down."""

    @property
    def manifest(self) -> SweepManifest:
        return self.entry.folder.manifest

    @cached_property
    def items(self) -> pd.DataFrame:
        return self._read("items")

    @cached_property
    def pooled(self) -> pd.DataFrame:
        return self._read("pooled")

    @cached_property
    def controls(self) -> pd.DataFrame:
        """The controls' rows. ``was_right`` is for answers right as asked and in their framing."""
        rows, right = self._read("controls"), self.items.loc[self.items["correct"], "item"]
        rows = rows.assign(was_right=rows["clean_correct"] & rows["item"].isin(right))
        if not self.manifest.settings.all_items:
            rows = rows[rows["was_right"]]
        return rows.assign(**{n: rows[c] - rows[f"clean_{c}"] for n, c in CHANGES.items()})

    @cached_property
    def measured(self) -> pd.DataFrame:
        """The pooled rows that count, as in ``summarise``."""
        rows = with_changes(self.items, self.pooled)
        return rows[rows["pools"]] if self.manifest.sets_apart else rows

    @cached_property
    def tags(self) -> list[str]:
        return sorted(self.items["tags"].explode().dropna().unique())

    def items_with(self, target_in_prompt: bool | None, tag: str | None = None) -> pd.DataFrame:
        items = self.items
        if target_in_prompt is not None:
            items = items[items["target_in_prompt"] == target_in_prompt]
        if tag is not None:
            tags = items["tags"].explode()
            items = items.loc[tags.index[tags == tag].unique()]
        return items

    def has(self, level: str, protocol: str) -> bool:
        return level in self.manifest.settings.levels and bool(self.protocols_behind(protocol))

    def protocols_behind(self, protocol: str) -> list[str]:
        """The protocols that this sweep ran, of those that ``protocol`` stands for."""
        wanted = protocols_for(protocol)
        return [name for name in wanted if name in self.manifest.settings.protocols]

    def by_item(self, level: str, protocol: str, column: str = "correct") -> pd.DataFrame:
        """A row for each item and a column for each layer.

        ``correct`` is 1 where a right answer survives and 0 where not, or their mean for
        ``average``. Any other column also covers the wrong answers, if the sweep pooled them.
        """
        rows = self._rows(level)
        return self.spread(rows[rows["protocol"].isin(self.protocols_behind(protocol))], column)

    def spread(self, rows: pd.DataFrame, column: str) -> pd.DataFrame:
        """A column's mean by item and layer. Only an answer that was right can survive."""
        if column == "correct":
            rows = rows[rows["was_right"]]
        means = rows[column].astype(float).groupby([rows["item"], rows["layer"]]).mean()
        return means.unstack().reindex(columns=list(self.manifest.layers))

    def spans(self, level: str, right_only: bool = True) -> pd.DataFrame:
        """For each item, what its spans remove, and what it is split by."""
        rows = self._rows(level).drop_duplicates("item").set_index("item")
        if right_only:
            rows = rows[rows["was_right"]]
        sizes = rows["span_sizes"].str.split()
        return pd.DataFrame(
            {
                "span_sizes": rows["span_sizes"],
                "removed": rows["length_before"] - sizes.str.len(),
                "reduction": 1 - rows["length_after"] / rows["length_before"],
                "position_0_pooled": sizes.str[0] != "1",
                "last_token_pooled": sizes.str[-1] != "1",
                "target_in_prompt": self.items.set_index("item")["target_in_prompt"][rows.index],
            }
        )

    def with_original(self, others: Iterable["Sweep"]) -> list["Sweep"]:
        """A fine-tuned model and the largest like sweep of its original, on the items of both.

        Any other sweep, or one that shares no item with its original, comes back alone.
        """
        origin = self.manifest.model.tuned_from
        found = [
            other
            for other in others
            if origin and other.manifest.model.revision == origin.revision and self.is_like(other)
        ]
        best = max(found, key=lambda other: other.manifest.counts.scored, default=None)
        if best is None or not self.items["item"].isin(best.items["item"]).any():
            return [self]
        label = f"{best.entry.label} · same items" + self.entry.label.partition(" · fine-tuned")[2]
        return [Sweep(self.entry, among=best), Sweep(replace(best.entry, label=label), among=self)]

    def asks_the_same(self, other: "Sweep") -> bool:
        """Whether an item's key names the same item in both."""
        if self.manifest.settings.task or other.manifest.settings.task:
            return self.manifest.settings.task == other.manifest.settings.task
        if not same_input(self.entry.folder, other.entry.folder):
            return False
        shared = self.items.merge(other.items, on="item", suffixes=("", "_other"))
        reworded = self.manifest.template != other.manifest.template
        return not shared.empty and all(
            shared[column].map(plain).equals(shared[f"{column}_other"].map(plain))
            for column in (["target"] if reworded else ["prompt", "target"])
        )

    def is_like(self, other: "Sweep") -> bool:
        """Whether two sweeps differ at most in model, sample, levels, layers and protocols."""
        ours, theirs = self.manifest, other.manifest
        fields = {"depth", "phrase_rule", "join_last_token", "parser", "dtype"}
        return (
            ours.method.model_dump(exclude={"split"}) == theirs.method.model_dump(exclude={"split"})
            and ours.settings.model_dump(include=fields)
            == theirs.settings.model_dump(include=fields)
            and ours.template == theirs.template
            and self.asks_the_same(other)
        )

    def _rows(self, level: str) -> pd.DataFrame:
        return self.measured[self.measured["level"] == level]

    def _read(self, table: str) -> pd.DataFrame:
        rows = self.entry.folder.read(table)
        return rows[rows["item"].isin(self.among.items["item"])] if self.among else rows


def with_changes(items: pd.DataFrame, pooled: pd.DataFrame) -> pd.DataFrame:
    """The pooled rows of these items, with their changes and three more columns.

    ``was_right`` is whether the unpooled model gets the item right, and ``pools`` whether any of
    its spans has several tokens. ``place`` numbers the items, and is faster to group by than keys.
    """
    places = pd.Index(items["item"]).get_indexer(pooled["item"])
    kept = ["item", "level", "protocol", "layer", "correct", "kl"]
    kept += ["length_before", "length_after", "span_sizes"]
    rows, places = pooled.loc[places >= 0, [*kept, *CHANGES.values()]], places[places >= 0]
    changes = {n: rows[c].astype(float) - items[c].to_numpy()[places] for n, c in CHANGES.items()}
    # Sizes are written with a space between, so only ones give this length.
    pools = rows["span_sizes"].str.len() != 2 * rows["length_before"] - 1
    was_right = items["correct"].to_numpy()[places]
    return rows.assign(place=places, pools=pools, was_right=was_right, **changes)


def open_sweep(path: Path) -> Sweep:
    folder = open_folder(path, SweepManifest)
    folder.check_finished()
    return Sweep(entry_of(folder))


def items_at(
    items: pd.DataFrame, pooled: pd.DataFrame, level: str, protocol: str, layer: int
) -> tuple[pd.DataFrame, list[str]]:
    """The correctly answered items at a setting, highest KL first, and the protocols involved.

    Each protocol gets a column of its predictions, and one named ``{protocol}_correct``. For the
    average, an item has ``survived`` if it did so under every protocol, and ``kl`` is the mean.
    """
    wanted = protocols_for(protocol)
    rows = pooled[pooled["layer"] == layer]
    rows = rows[(rows["level"] == level) & rows["protocol"].isin(wanted)]
    protocols = [name for name in wanted if (rows["protocol"] == name).any()]

    described = ["item", "synset", "word", "prompt", "target", "foil", "target_in_prompt"]
    table = items.loc[items["correct"], described].set_index("item")
    for name in protocols:
        own = rows[rows["protocol"] == name].set_index("item")
        table[name], table[f"{name}_correct"] = own["prediction"], own["correct"]
    overall = rows.groupby("item").agg(survived=("correct", "all"), kl=("kl", "mean"))
    overall["nothing_pooled"] = rows.groupby("item")["span_sizes"].first().str.fullmatch("1( 1)*")
    table = table.join(overall, how="inner").sort_values("kl", ascending=False, kind="stable")
    return table.reset_index(), protocols


def copied_among_broken(listed: pd.DataFrame) -> Estimate:
    """Of the answers that ``items_at`` lists as broken, the share that were in the prompt."""
    return share_of(listed.loc[~listed["survived"].astype(bool), "target_in_prompt"])
