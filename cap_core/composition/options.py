"""The options of fitting probes, and of scoring phrases with them."""

import shlex
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from cap_core.base.errors import CapError
from cap_core.base.names import file_name
from cap_core.base.options import MODEL_HELP, Settings, dtype_option, option
from cap_core.base.settings import DEFAULT_PROBED_MODEL
from cap_core.models.layers import View, check_layers

PROBES = ("add", "w1", "w2", "lin", "aff", "mlp")
REPRESENTATIONS = ("cls", "avg")
SAMPLE = "nltk-sample"


class ProbeSettings(Settings):
    COMMAND = "probe"
    FILES = ("treebank", "sentences")

    model: str = option(DEFAULT_PROBED_MODEL, MODEL_HELP)
    treebank: str | None = option(
        None, "A file, folder or zip of bracketed trees. By default NLTK's sample."
    )
    sentences: str | None = option(
        None, "Plain text to parse in place of trees, a sentence on each line."
    )
    probes: tuple[str, ...] = option(PROBES, "The probes to fit.", PROBES)
    representations: tuple[str, ...] = option(
        REPRESENTATIONS,
        "A text's CLS token (a decoder's last), or its tokens' average.",
        REPRESENTATIONS,
    )
    layers: tuple[int, ...] | Literal["last", "all"] = option(
        "last", "last, all, or numbers such as 0,8,12. Layer 0 is the embeddings."
    )
    curves: bool = option(True, "Also fit on parts of the training set.")
    limit: int | None = option(None, "Take a seeded sample of this many phrases.", least=1)
    seed: int = option(0, "Seeds the sample, the folds and the fitting.", least=0)
    dtype: str = dtype_option()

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
    def _one_source(self) -> Self:
        if self.treebank is not None and self.sentences is not None:
            raise CapError("Give either a treebank or a file of sentences, not both.")
        if "" in (self.treebank, self.sentences):
            raise CapError("The path of the treebank or sentences is empty. Give a file.")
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
