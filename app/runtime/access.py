"""What the host allows. The owner may name any model and start downloads; visitors may not."""

import math
import os
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.inside.options import DEFAULT_MODEL as INSIDE_MODEL

_FORWARDING = ("forwarded", "x-forwarded", "x-real-ip", "via", "cf-connecting-ip", "true-client-ip")
_QUEUED = 40


def is_owner() -> bool:
    return owns(st.get_option("server.address"), st.context.headers)


def owns(listen_address: str | None, headers: Mapping[str, str]) -> bool:
    """Whether a request can only have come from the person who started the server."""
    names = {name.lower(): value for name, value in headers.items()}
    try:
        host = urlsplit(f"//{names.get('host', '')}").hostname
    except ValueError:
        return False
    return (
        "CAP_PUBLIC" not in os.environ
        and _is_loopback(listen_address)
        and _is_loopback(host)
        # A proxy may rewrite the host and add no header, but it passes on the browser's origin.
        and names.get("origin", "").partition("://")[2].lower() in ("", names["host"].lower())
        and not any(name.startswith(_FORWARDING) for name in names)
    )


def sees_own_results() -> bool:
    """Whether this request may see the owner's results, which hold the text of their items."""
    shared = os.environ.get("CAP_SHARE_RESULTS", "").strip()
    if shared not in ("", "0", "1"):
        raise CapError(f"CAP_SHARE_RESULTS is {shared!r}. Set it to 1 to share them, or to 0.")
    return shared == "1" or is_owner()


def listed_models() -> list[str]:
    """The models that anyone may run. The first is the default on the page Live."""
    listed = [name.strip() for name in os.environ.get("CAP_MODELS", "").split(",")]
    return [name for name in listed if name] or [DEFAULT_MODEL, INSIDE_MODEL]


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


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False
