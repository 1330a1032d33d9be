"""What the manifest.json of fitted probes holds, and that of phrases scored with them."""

from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import model_validator

from cap_core.base.records import Record
from cap_core.composition.options import ProbeSettings, ScoresSettings
from cap_core.models.layers import View
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import Manifest


class ProbeMethod(Record):
    """The points on which the study has variants, and the variant that this code runs."""

    loss: Literal["cosine"] = "cosine"
    folds: Literal[10] = 10
    binarisation: Literal["right"] = "right"
    lower_case: Literal[True] = True
    average_special_tokens: Literal[True] = True
    mlp_table_size: Literal[128] = 128


class ProbeManifest(Manifest):
    kind: Literal["probe"] = "probe"
    settings: ProbeSettings
    method: ProbeMethod = ProbeMethod()
    entity_tagger: str | None
    """None if the tagger could not be had."""

    @property
    def views(self) -> list[View]:
        """The representation and layer of each shard, in order."""
        return self.settings.views(self.model.n_layers)

    def files(self) -> Iterator[tuple[str, int]]:
        yield "phrases", 0
        yield from product(("scores", "fits"), range(self.n_shards))

    def expected_rows(self) -> dict[str, int]:
        return {"phrases": self.counts.scored}

    def identity(self) -> dict[str, Any]:
        own = {"layers": sorted({v.layer for v in self.views}), "entity tagger": self.entity_tagger}
        return super().identity() | self.method.model_dump() | own

    def details(self, task: str, shipped: bool) -> list[str]:
        details = [task] if self.settings.own_text else []
        if (n_layers := len({view.layer for view in self.views})) > 1:
            details.append(f"{n_layers} layers")
        return details + self._sample_size()

    def has_input_of(self, other: Self, path: Path, other_path: Path) -> bool:
        """A sample has a hash of its own, so then only the corpora's sizes can be compared."""
        if self.counts.candidates != other.counts.candidates:
            return False
        whole = self.counts.scored == other.counts.scored == self.counts.candidates
        return self.input_sha256 == other.input_sha256 or not whole

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.n_shards != len(self.views):
            raise ValueError("n_shards: it contradicts the settings")
        return self


class ScoresManifest(Manifest):
    kind: Literal["scores"] = "scores"
    settings: ScoresSettings
    fitted_sha256: str
    """Of what decided those probes: the model's revision, the corpus and the settings."""

    def files(self) -> Iterator[tuple[str, int]]:
        yield from (("pairs", 0), ("scores", 0))

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"probes' hash": self.fitted_sha256}


def largest_probes(
    results: Iterable[ResultFolder[ProbeManifest]], wanted: ProbeSettings
) -> ResultFolder[ProbeManifest] | None:
    """The largest result on the treebank sample that has the wanted probes and layers."""
    covering = (
        folder
        for folder in results
        if not (manifest := folder.manifest).settings.own_text
        and set(wanted.probes) <= set(manifest.settings.probes)
        and set(wanted.views(manifest.model.n_layers)) <= set(manifest.views)
    )
    return max(covering, key=lambda folder: folder.manifest.counts.scored, default=None)
