"""The base of everything that is checked when it is made, and stored as JSON."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from cap_core.base.writing import write_atomically


class Record(BaseModel):
    """Frozen data that is checked when it is made.

    An unknown field is refused: it may be a later variant that changes what numbers mean.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")


Row = dict[str, Any]


def write_record(path: Path, record: Record) -> Path:
    write_atomically(path, f"{record.model_dump_json()}\n".encode())
    return path
