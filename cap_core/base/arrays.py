"""Types of array, and cutting a long one into pieces."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Indices = NDArray[np.integer]

CHUNK = 2048


def pieces(length: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, length, size))
