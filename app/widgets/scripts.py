"""The scripts of the app's own components."""

from pathlib import Path

_STATIC = Path(__file__).parents[1] / "static"


def script(*names: str | Path) -> str:
    """These files as one, after the function that they all build their pages with.

    A bare name is that of a shared file, in ``static``.
    """
    return "\n".join((_STATIC / n).read_text(encoding="utf-8") for n in ("element.js", *names))
