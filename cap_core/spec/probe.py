"""The options of fitting probes, and of scoring phrases with them."""

import shlex
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from cap_core.base.errors import CapError, check_choice
from cap_core.base.names import file_name
from cap_core.base.settings import DEFAULT_PROBED_MODEL
from cap_core.spec.options import DTYPES, Settings, in_order

REPRESENTATIONS = ("cls", "avg")


class View(NamedTuple):
    representation: str
    layer: int
    """0 is the embeddings, and n what leaves block n. The last is after any final norm."""


PROBES = ("add", "w1", "w2", "lin", "aff", "mlp")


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


class ScoresSettings(Settings):
    COMMAND = "chip"
    FILES = ()

    phrases: Literal["chip", "starter", "own"]
    fitted: str
    """The name of the probe result whose probes are used."""

    @property
    def source(self) -> str:
        return self.phrases

    def command(self, out: Path | None) -> str:
        if self.phrases == "own":
            return shlex.join(["cap-explorer", "chip", "--fitted", self.fitted, "--study", "NAME"])
        names = [self.fitted, out.name] if out else [self.fitted]
        return shlex.join(["cap-explorer", "remake", "--only", ",".join(names)])
