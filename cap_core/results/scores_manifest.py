"""The settings and manifest of a model's scores for a set of phrases."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from cap_core.results.manifest import Manifest, Settings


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


class ScoresManifest(Manifest):
    kind: Literal["scores"] = "scores"
    settings: ScoresSettings
    fitted_sha256: str
    """Of what decided those probes: the model's revision, the corpus and the settings."""

    def files(self) -> Iterator[tuple[str, int]]:
        yield from (("pairs", 0), ("scores", 0))

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"probes' hash": self.fitted_sha256}
