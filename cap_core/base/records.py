"""The base of everything that is checked when it is made, and stored as JSON."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An unknown field is refused: it may be a later variant that changes what numbers mean."""

    model_config = ConfigDict(frozen=True, extra="forbid")


Row = dict[str, Any]
