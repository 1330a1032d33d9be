"""One job's share of the shards, when several jobs fill one result."""

import re
from dataclasses import dataclass

from cap_core.base.errors import CapError


@dataclass(frozen=True)
class Part:
    number: int
    """From 1."""
    count: int

    @classmethod
    def read(cls, text: str) -> "Part":
        found = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", text)
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise CapError(
                f"Cannot read the shard {text!r}. Write --shard I/N with I from 1 to N, as in 1/8."
            )
        return cls(int(found[1]), int(found[2]))

    def has(self, index: int) -> bool:
        return index % self.count == self.number - 1
