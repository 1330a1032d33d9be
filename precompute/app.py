"""The ``app`` command."""

import socket
from pathlib import Path
from typing import Annotated

from typer import Option

from cap_core.base.errors import CapError

_PACKAGE = Path(__file__).resolve().parent
# The app lies beside this package: `app` in a checkout, and `cap_app` once installed.
_SCRIPT = _PACKAGE.with_name(_PACKAGE.name.replace("precompute", "app")) / "main.py"


def app(
    port: Annotated[
        int | None, Option(min=1, max=65535, help="By default 8501, or the next free one.")
    ] = None,
    address: Annotated[
        str, Option(help="Where to listen. With 0.0.0.0 others can connect, and nobody is owner.")
    ] = "127.0.0.1",
    browser: Annotated[bool, Option(help="Open the app in a browser, if there is one.")] = True,
) -> None:
    """Start the web app. Ctrl-C stops it."""
    _check_can_listen(address, port)
    from streamlit.web.cli import main as streamlit

    flags = [f"--server.address={address}"]
    if address in ("0.0.0.0", "::"):  # or Streamlit asks a web service for the machine's address
        flags.append("--browser.serverAddress=localhost")
    if port:
        flags.append(f"--server.port={port}")
    if not browser:
        flags.append("--server.headless=true")
    streamlit(["run", str(_SCRIPT), *flags], prog_name="streamlit")


def _check_can_listen(address: str, port: int | None) -> None:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        socket.create_server((address, port or 0), family=family).close()
    except (OSError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        where = f"{address}, port {port}" if port else address
        raise CapError(
            f"Cannot listen on {where}: {reason}. Choose another --port or --address."
        ) from None
