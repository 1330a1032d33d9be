"""Four paradigms of BLiMP (Warstadt and others, 2020): sentences that differ in one word."""

import json
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.corpora.items import Item, sentence_pair
from cap_core.corpora.resources import BLIMP

BLIMP_TASK = "blimp"
_PAIRS = 1000


@lru_cache(maxsize=1)
def read_blimp(folder: Path) -> tuple[Item, ...]:
    """Each pair is tagged with its paradigm."""
    return tuple(item for name, _ in BLIMP.files for item in _paradigm(folder / name))


def _paradigm(file: Path) -> list[Item]:
    try:
        rows = [json.loads(line) for line in file.read_bytes().splitlines()]
        pairs = [
            sentence_pair(f"{file.stem}:{row['pairID']}", row["sentence_good"], row["sentence_bad"])
            for row in rows
        ]
        if len(pairs) != _PAIRS:
            raise ValueError(f"it has {len(pairs):,} pairs, not {_PAIRS:,}")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise CapError(
            f"BLiMP's {file} cannot be read ({error}). Remove its folder, and a new copy will be "
            "fetched."
        ) from None
    return [replace(pair, tags=(file.stem,)) for pair in pairs]
