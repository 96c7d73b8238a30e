"""`list` and `next`: signed, so that serving a list stores nothing."""

import hmac
import random
import struct
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from enum import IntEnum
from typing import NamedTuple

from eigenlink.errors import InvalidError
from eigenlink.site import Site

LONGEST = 400  # no `list` token is longer

_SIGNATURE = 8
_LIST = struct.Struct("<IIIB")


class Arm(IntEnum):
    """A visitor's part in the comparison with popular links."""

    OUTSIDE = 0
    TREATED = 1
    CONTROL = 2


class Served(NamedTuple):
    """What a `list` token says."""

    time: int  # in seconds
    nonce: int  # random, but for its last three digits
    visitor: int  # a keyed hash, which is the same on each of a visitor's lists; 0 for nobody
    arm: int
    placement: str

    @property
    def millis(self) -> int:
        """The time in milliseconds, which tells the list's comparison from the next one."""
        return self.time * 1000 + self.nonce % 1000


def visitor_of(site: Site, user: str | None) -> tuple[int, Arm]:
    if user is None:
        return 0, Arm.OUTSIDE
    visitor, share = (
        int.from_bytes(site.sign(b"u" + user.encode())[:4]),
        site.settings.control_share,
    )
    if not share:
        return visitor, Arm.OUTSIDE
    return visitor, Arm.CONTROL if visitor < share * 2**32 else Arm.TREATED


def list_token(site: Site, visitor: int, arm: Arm, placement: str) -> str:
    seconds, millis = divmod(int(time.time() * 1000), 1000)
    header = _LIST.pack(seconds, random.getrandbits(22) * 1000 + millis, visitor, arm)
    return _signed(site, b"l", header + placement.encode())


def read_list_token(site: Site, token: str) -> Served | None:
    body = _verified(site, b"l", token.partition(".")[0]) if len(token) <= LONGEST else None
    return None if body is None else _served(body)


def as_counted(site: Site, token: str) -> str:
    """The token of a list that was counted as shown when it was served."""
    return f"{token}.{site.sign(b'k' + token.encode()).hex()}"


def is_counted(site: Site, token: str) -> bool:
    counted = as_counted(site, token.partition(".")[0])
    return hmac.compare_digest(token.encode(), counted.encode())


def read_own_list_token(token: str) -> Served:
    """For a token that has not left this process, and so needs no check."""
    return _served(urlsafe_b64decode(token + "==")[_SIGNATURE:])


def _served(body: bytes) -> Served:
    moment, nonce, visitor, arm = _LIST.unpack_from(body)
    return Served(moment, nonce, visitor, arm, body[_LIST.size :].decode())


def cursor(site: Site, served: list[int]) -> str:
    """The cursor holds the items served so far, so no later event can repeat or skip one."""
    return _signed(site, b"c", struct.pack(f"<{len(served)}I", *served))


def read_cursor(site: Site, token: str) -> list[int]:
    if (body := _verified(site, b"c", token)) is None:
        raise InvalidError("cursor is not the `next` of one of this site's lists")
    return list(struct.unpack(f"<{len(body) // 4}I", body))


def _signed(site: Site, purpose: bytes, body: bytes) -> str:
    return urlsafe_b64encode(site.sign(purpose + body) + body).rstrip(b"=").decode()


def _verified(site: Site, purpose: bytes, token: str) -> bytes | None:
    try:
        data = urlsafe_b64decode(token + "==")
    except ValueError:
        return None
    signature, body = data[:_SIGNATURE], data[_SIGNATURE:]
    return body if hmac.compare_digest(signature, site.sign(purpose + body)) else None
