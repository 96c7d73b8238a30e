"""One line of an access log, whichever server wrote it."""

import re
from functools import lru_cache

import msgspec

_PORT = re.compile(r"\[(.*)](?::\d+)?|([^:]*):\d+")


class LoggedRequest(msgspec.Struct, gc=False):
    line: int
    client: str
    time: float  # Unix seconds
    method: str
    target: str  # a path with its query, or a whole URL
    status: str
    agent: str | None  # None where the log has no user agents
    host: str | None = None
    referrer: str | None = None
    content_type: str | None = None


@lru_cache(maxsize=1 << 12)
def method_and_target(request_line: str) -> tuple[str, str]:
    method, _, rest = request_line.partition(" ")
    return method, rest.partition(" HTTP/")[0]


@lru_cache(maxsize=1 << 12)
def address_in(field: str) -> str | None:
    """The first of a list of addresses, without its port. None where the field is empty."""
    address = field.strip('"').partition(",")[0].strip()
    if ":" in address and (found := _PORT.fullmatch(address)):
        address = found[1] or found[2]
    return None if address in ("", "-", None) else address
