"""What every result's manifest.json holds: all that decided its numbers. See docs/formats.md."""

import hashlib
import shlex
from abc import abstractmethod
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cap_core.base.errors import CapError, check_choice, describe_invalid
from cap_core.base.settings import library_versions

FORMAT_VERSION = 1
DTYPES = ("float32", "bfloat16", "float16")


class Record(BaseModel):
    """An unknown field is refused: it may be a later variant that changes what numbers mean."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class Settings(Record):
    """What a command was asked to do. A field added later must default to today's behaviour."""

    COMMAND: ClassVar[str]
    FILES: ClassVar[tuple[str, ...]]
    """The fields that name input files."""
    QUIET: ClassVar[tuple[str, ...]] = ()
    """Variants, which a command names only where they are not the default."""

    model: str

    @classmethod
    def checked(cls, **values: Any) -> Self:
        try:
            return cls(**values)
        except ValidationError as error:
            raise CapError(f"Bad {cls.COMMAND} setting: {describe_invalid(error)}.") from None

    @property
    @abstractmethod
    def source(self) -> str:
        """The name of the task, corpus or file that is read."""

    def folder_name(self) -> str:
        """A name that is the same for equal settings, so that a repeated command resumes."""
        digest = hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()
        return f"{Path(self.model).name}-{Path(self.source).stem}-{digest[:6]}"

    def relative_to(self, folder: Path) -> Self:
        """The same settings, with their input files looked for from ``folder``."""
        named = {name: getattr(self, name) for name in self.FILES}
        return self.model_copy(update={n: str(folder / f) for n, f in named.items() if f})

    def command(self, out: Path | None) -> str:
        words = ["cap-explorer", self.COMMAND]
        for name, value in self.model_dump().items():
            if isinstance(value, str) and name in self.QUIET and value == self._default(name):
                continue
            flag = "level" if name == "levels" else name.replace("_", "-")
            if isinstance(value, bool):
                if value != self._default(name):
                    words.append(f"--{flag}" if value else f"--no-{flag}")
            elif value is not None:
                listed = value if isinstance(value, tuple) else [value]
                words += [f"--{flag}", ",".join(map(str, listed))]
        return shlex.join([*words, "--out", out.resolve().name] if out else words)

    @classmethod
    def _default(cls, name: str) -> Any:
        return cls.model_fields[name].default


def in_order(what: str, chosen: tuple[str, ...], allowed: tuple[str, ...]) -> tuple[str, ...]:
    for value in chosen:
        check_choice(what, value, allowed)
    return tuple(value for value in allowed if value in chosen)


class Origin(Record):
    """The model that a fine-tuned one was made from, and how."""

    name: str
    revision: str
    source: str
    n_train: int
    validation_losses: tuple[float, ...]
    command: str


class ModelInfo(Record):
    name: str
    revision: str
    family: str
    n_layers: int = Field(ge=1, le=10_000)
    tuned_from: Origin | None = None


class Counts(Record):
    candidates: int
    left_out: int
    """Items whose target is not one token for the model, or phrases that are too long for it."""
    scored: int
    """What remains, after any limit."""


class Manifest(Record):
    format_version: Literal[1] = 1
    kind: str
    settings: Settings
    model: ModelInfo
    parser: str | None
    input_sha256: str
    counts: Counts
    n_shards: int = Field(ge=1, le=1_000_000)
    device: str
    versions: dict[str, str] = Field(default_factory=library_versions)
    command: str
    warnings: tuple[str, ...] = ()
    """What the run warned of, such as text that its parser or model cannot handle."""
    created: str = Field(default_factory=lambda: datetime.now(UTC).isoformat())
    stamp: str | None = None
    """A digest of the identity, which every shard repeats. None in a result of 0.1.0."""

    @abstractmethod
    def files(self) -> Iterator[tuple[str, int]]:
        """The table and shard of each file of a finished result."""

    def expected_rows(self) -> dict[str, int]:
        """For the tables whose length the manifest decides."""
        return {}

    def identity(self) -> dict[str, Any]:
        """What must be equal for two runs' shards to belong together."""
        return {
            "kind": self.kind,
            # Files and folders may move. Their contents are covered by the two hashes.
            **self.settings.model_dump(exclude={"model", *self.settings.FILES}),
            "model revision": self.model.revision,
            "parser": self.parser,
            "input hash": self.input_sha256,
        }
