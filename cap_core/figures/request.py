"""What a caller of ``cap_core.figure`` asked to see."""

from collections.abc import Sequence
from typing import NamedTuple

from cap_core.base.errors import CapError, check_choice
from cap_core.figures.forms import Form


class Request(NamedTuple):
    """None leaves the choice to the result."""

    form: Form
    by: str | None = None
    paired_by: str | None = None
    level: str | None = None
    protocol: str | None = None
    measure: str | None = None

    def measure_among(self, offered: Sequence[str]) -> str:
        """The one that was asked for, or else the first."""
        if self.measure is None:
            return offered[0]
        check_choice("measure", self.measure, offered)
        return self.measure

    def refuse(self, what: str, *options: str) -> None:
        """These options mean nothing for a figure of ``what``."""
        for option in options:
            if getattr(self, option) is not None:
                raise CapError(f"A figure of {what} takes no {option}. Leave it out.")
