"""A probe result's settings and manifest."""

from collections.abc import Iterator
from itertools import product
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from cap_core.base.errors import CapError, check_choice
from cap_core.base.names import file_name
from cap_core.base.settings import DEFAULT_PROBED_MODEL
from cap_core.composition.probes import PROBES
from cap_core.composition.vectors import REPRESENTATIONS, View
from cap_core.results.manifest import DTYPES, Manifest, Record, Settings, in_order

SAMPLE = "nltk-sample"


class ProbeSettings(Settings):
    COMMAND = "probe"
    FILES = ("treebank", "sentences")

    model: str = DEFAULT_PROBED_MODEL
    treebank: str | None = None
    sentences: str | None = None
    """With neither file, NLTK's sample of the Penn Treebank is read."""
    probes: tuple[str, ...] = Field(default=PROBES, min_length=1)
    representations: tuple[str, ...] = Field(default=REPRESENTATIONS, min_length=1)
    layers: tuple[int, ...] | Literal["last", "all"] = "last"
    curves: bool = True
    limit: int | None = Field(default=None, ge=1)
    seed: int = Field(default=0, ge=0)
    dtype: str = "float32"

    @property
    def own_text(self) -> bool:
        return self.treebank is not None or self.sentences is not None

    @property
    def source(self) -> str:
        return file_name(str(self.treebank or self.sentences)) if self.own_text else SAMPLE

    def views(self, n_layers: int) -> list[View]:
        named = {"last": [n_layers], "all": list(range(n_layers + 1))}
        layers = named[self.layers] if isinstance(self.layers, str) else self.layers
        for layer in layers:
            if not 0 <= layer <= n_layers:
                raise CapError(f"Layer {layer} is out of range. Choose from 0 to {n_layers}.")
        return [View(name, layer) for name in self.representations for layer in layers]

    @field_validator("probes")
    @classmethod
    def _known_probes(cls, probes: tuple[str, ...]) -> tuple[str, ...]:
        return in_order("probe", probes, PROBES)

    @field_validator("representations")
    @classmethod
    def _known_representations(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return in_order("representation", names, REPRESENTATIONS)

    @field_validator("layers")
    @classmethod
    def _ascending(cls, layers: tuple[int, ...] | str) -> tuple[int, ...] | str:
        if not layers:
            raise CapError("No layer was given. Give numbers such as 0,8,12, or all.")
        return layers if isinstance(layers, str) else tuple(sorted(set(layers)))

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.treebank is not None and self.sentences is not None:
            raise CapError("Give either a treebank or a file of sentences, not both.")
        if "" in (self.treebank, self.sentences):
            raise CapError("The path of the treebank or sentences is empty. Give a file.")
        check_choice("dtype", self.dtype, DTYPES)
        return self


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
        """One for each shard."""
        return self.settings.views(self.model.n_layers)

    def files(self) -> Iterator[tuple[str, int]]:
        yield "phrases", 0
        yield from product(("scores", "fits"), range(self.n_shards))

    def expected_rows(self) -> dict[str, int]:
        return {"phrases": self.counts.scored}

    def identity(self) -> dict[str, Any]:
        own = {"layers": sorted({v.layer for v in self.views}), "entity tagger": self.entity_tagger}
        return super().identity() | self.method.model_dump() | own

    @model_validator(mode="after")
    def _agrees_with_itself(self) -> Self:
        if self.n_shards != len(self.views):
            raise ValueError("n_shards: it contradicts the settings")
        return self
