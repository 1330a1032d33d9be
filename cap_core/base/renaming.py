"""Give a finished file or folder its name."""

import time
from pathlib import Path

_IN_USE = (5, 32)
"""Windows' codes for "access is denied" and "used by another process"."""
_PAUSES = (0.05, 0.1, 0.25, 0.5, 1, 2)


def move_into_place(source: Path, target: Path) -> None:
    """Windows refuses while a reader or a virus scanner has either open, so it is asked again."""
    for pause in (*_PAUSES, None):
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if pause is None or getattr(error, "winerror", None) not in _IN_USE:
                raise
            time.sleep(pause)
