"""The options of fitting probes, and of scoring phrases with them."""

import shlex
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from cap_core.base.errors import CapError
from cap_core.base.names import file_name
from cap_core.base.settings import DEFAULT_PROBED_MODEL
from cap_core.spec.options import Dtype, Model, Option, Settings
from cap_core.spec.pooling import check_layers

PROBES = ("add", "w1", "w2", "lin", "aff", "mlp")
REPRESENTATIONS = ("cls", "avg")
SAMPLE = "nltk-sample"


class View(NamedTuple):
    representation: str
    layer: int
    """0 is the embeddings, and n what leaves block n. The last is after any final norm."""


class ProbeSettings(Settings):
    COMMAND = "probe"
    FILES = ("treebank", "sentences")

    model: Model = DEFAULT_PROBED_MODEL
    treebank: Annotated[
        str | None, Option("A file, folder or zip of bracketed trees. By default NLTK's sample.")
    ] = None
    sentences: Annotated[
        str | None, Option("Plain text to parse in place of trees, a sentence on each line.")
    ] = None
    probes: Annotated[
        tuple[str, ...], Option("The probes to fit.", PROBES), Field(min_length=1)
    ] = PROBES
    representations: Annotated[
        tuple[str, ...],
        Option("A text's CLS token (a decoder's last), or its tokens' average.", REPRESENTATIONS),
        Field(min_length=1),
    ] = REPRESENTATIONS
    layers: Annotated[
        tuple[int, ...] | Literal["last", "all"],
        Option("last, all, or numbers such as 0,8,12. Layer 0 is the embeddings."),
    ] = "last"
    curves: Annotated[bool, Option("Also fit on parts of the training set.")] = True
    limit: Annotated[int | None, Option("Take a seeded sample of this many phrases.", least=1)] = (
        None
    )
    seed: Annotated[int, Option("Seeds the sample, the folds and the fitting.", least=0)] = 0
    dtype: Dtype = "float32"

    @property
    def own_text(self) -> bool:
        return self.treebank is not None or self.sentences is not None

    @property
    def source(self) -> str:
        return file_name(str(self.treebank or self.sentences)) if self.own_text else SAMPLE

    def views(self, n_layers: int) -> list[View]:
        named = {"last": [n_layers], "all": list(range(n_layers + 1))}
        layers = named[self.layers] if isinstance(self.layers, str) else self.layers
        check_layers(layers, n_layers + 1)
        return [View(name, layer) for name in self.representations for layer in layers]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.treebank is not None and self.sentences is not None:
            raise CapError("Give either a treebank or a file of sentences, not both.")
        if "" in (self.treebank, self.sentences):
            raise CapError("The path of the treebank or sentences is empty. Give a file.")
        if not self.layers:
            raise CapError("No layer was given. Give numbers such as 0,8,12, or all.")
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
