"""The scripts of the app's own components."""

from pathlib import Path

_STATIC = Path(__file__).parents[1] / "static"


def script(*names: str) -> str:
    """These files as one, after the function that they all build their pages with."""
    return "\n".join((_STATIC / n).read_text(encoding="utf-8") for n in ("element.js", *names))
