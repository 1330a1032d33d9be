"""The limits that a host can set."""

import math
import os

from cap_core.base.errors import CapError

_QUEUED = 40


def queue_limit() -> int:
    """How many requests may be waiting for a model, or using one."""
    return math.ceil(_positive("CAP_QUEUE_LIMIT", "requests") or _QUEUED)


def model_memory(total: int) -> float:
    """The bytes that loaded models' weights may take, on a device that has ``total``."""
    gigabytes = _positive("CAP_MODEL_MEMORY", "gigabytes")
    return gigabytes * 1e9 if gigabytes else total / 2


def _positive(setting: str, unit: str) -> float | None:
    if not (text := os.environ.get(setting, "").strip()):
        return None
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise CapError(f"{setting} is {text!r}. Set it to a number of {unit}, such as 4.")
