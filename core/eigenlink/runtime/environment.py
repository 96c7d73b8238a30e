"""The environment's settings, checked once at the start and not in a child's crash loop."""

import logging
import math
import os
import re
from collections.abc import Callable
from ipaddress import ip_network

from eigenlink.errors import InvalidError


def _matches(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern, re.ASCII | re.IGNORECASE).fullmatch


def _are_networks(text: str) -> bool:
    parts = text.replace(",", " ").split()
    return text == "none" or all(ip_network(part, strict=False) for part in parts)


# A check returns something false, or raises ValueError, for a value that is not as described.
_RULES: dict[str, tuple[Callable[[str], object], str]] = {
    "EIGENLINK_DASHBOARD_UNDER_PATH": (_matches("[01]"), "1 or 0"),
    "EIGENLINK_LAZY_FSYNC": (_matches("[01]"), "1 or 0"),
    "EIGENLINK_LOG_LEVEL": (
        lambda text: text.upper() in logging.getLevelNamesMapping(),
        "debug, info, warning or error",
    ),
    "EIGENLINK_PROCESSES": (lambda text: 1 <= int(text) <= 256, "a whole number from 1 to 256"),
    "EIGENLINK_RATE_LIMIT": (
        lambda text: 0 <= float(text) < math.inf,
        "a number of requests a second, or 0 for no limit",
    ),
    "EIGENLINK_REDIS_DIR": (os.path.isdir, "a folder on the disk that holds Redis's files"),
    "EIGENLINK_REDIS_MAXMEMORY": (_matches(r"\d+[kmg]?b?"), "a size such as 512mb or 4gb"),
    "EIGENLINK_REFIT_SECONDS": (lambda text: 0 < int(text) < 2**31, "a whole number of seconds"),
    "EIGENLINK_SECRET_KEY": (_matches("[ -~]+"), "printable ASCII, as it travels in a header"),
    "EIGENLINK_SOURCE_NETWORKS": (
        lambda text: text != "none" and _are_networks(text),
        "addresses or networks, such as 10.0.0.0/8, ::1",
    ),
    "EIGENLINK_TRUSTED_PROXIES": (
        _are_networks,
        "addresses or networks, such as 10.0.0.0/8, ::1, or none",
    ),
    "EIGENLINK_UNSAFE_REDIS": (_matches("[01]"), "1 or 0"),
}


def check_environment() -> None:
    """An empty value means none, as that is how Compose passes one. No message shows a value."""
    for name, (is_right, described) in _RULES.items():
        if not (text := os.environ.pop(name, "").strip()):
            continue
        try:
            right = is_right(text)
        except ValueError:
            right = False
        if not right:
            raise InvalidError(f"{name} must be {described}")
        os.environ[name] = text
