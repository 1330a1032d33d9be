"""Which model a result came from, and how a fine-tuned one was made. See docs/formats.md."""

from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from cap_core.base.errors import CapError
from cap_core.base.names import is_commit, split_revision
from cap_core.base.records import Record
from cap_core.base.settings import library_versions
from cap_core.models.tuning_options import TuningSettings

TUNING_FILE = "finetune.json"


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
    """As it was given, with any ``@REVISION``."""
    revision: str
    """The hub's commit that was loaded, or a hash of the model's files."""
    family: str
    n_layers: int = Field(ge=1, le=10_000)
    tuned_from: Origin | None = None
    tf32: bool | None = None
    """Whether matrix products could use TF32. None if the version that ran did not control it."""

    @property
    def checkpoint(self) -> str | None:
        """The revision that was asked of the hub, such as ``step1000``. None if none was."""
        return split_revision(self.name)[1] if is_commit(self.revision) else None

    @property
    def repository(self) -> str:
        """The name without the checkpoint, which all checkpoints of a model share."""
        return split_revision(self.name)[0] if self.checkpoint else self.name


class Tuning(Record):
    format_version: Literal[1] = 1
    settings: TuningSettings
    original: ModelInfo
    input_sha256: str
    n_train: int
    n_validation: int
    validation_losses: tuple[float, ...] | None = None
    """After each epoch, in nats a token. None until the model is saved."""
    revision: str | None = None
    """The hash of the saved model. None until it is saved, and in a folder of 0.1.0."""
    device: str
    versions: dict[str, str] = Field(default_factory=library_versions)
    command: str
    seen: tuple[str, ...]
    """Digests of the training and validation prompts, which no sweep of this model scores."""

    def origin(self) -> Origin:
        return Origin(
            name=self.original.name,
            revision=self.original.revision,
            source=self.settings.source,
            n_train=self.n_train,
            validation_losses=self.validation_losses or (),
            command=self.command,
        )


def read_tuning(folder: Path) -> Tuning | None:
    """None for a model that ``finetune`` did not make."""
    file = folder / TUNING_FILE
    try:
        return Tuning.model_validate_json(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValidationError as error:
        if any(
            e["loc"][:1] == ("validation_losses",) and e["input"] is None for e in error.errors()
        ):
            raise CapError(
                f"The training of {folder} diverged: its loss is not finite. Delete that folder, "
                "and fine-tune with a lower --learning-rate."
            ) from None
        raise CapError(
            f"{file} is damaged or from a newer version, so the model's training items are not "
            "known. Update CAP Explorer, or fine-tune the model afresh."
        ) from None
