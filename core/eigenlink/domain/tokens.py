"""The `list` and `next` of an answer. They are signed, so that serving a list stores nothing."""

import hashlib
import hmac
import random
import struct
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from eigenlink.errors import InvalidError

PARAMETER = "eigenlink_list"  # carries the token in a newsletter's links
LONGEST = 400  # no `list` token is longer

_SIGNATURE = 8
_MAILED = 0x80  # beside the arm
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
    is_mailed: bool = False  # it went out in a newsletter, whose readers click for weeks

    @property
    def millis(self) -> int:
        """The time in milliseconds, which tells the list's comparison from the next one."""
        return self.time * 1000 + self.nonce % 1000


class Signer(NamedTuple):
    """Makes and checks one site's tokens."""

    secret: bytes

    def sign(self, message: bytes) -> bytes:
        """Eight bytes that only this site can make from the message."""
        return hashlib.blake2b(message, digest_size=_SIGNATURE, key=self.secret).digest()

    def assign(self, user: str | None, control_share: float) -> tuple[int, Arm]:
        """A keyed hash of the user, and the arm that it puts them in."""
        if user is None:
            return 0, Arm.OUTSIDE
        visitor = int.from_bytes(self.sign(b"u" + user.encode())[:4])
        if not control_share:
            return visitor, Arm.OUTSIDE
        return visitor, Arm.CONTROL if visitor < control_share * 2**32 else Arm.TREATED

    def list_token(self, visitor: int, arm: Arm, placement: str, is_mailed: bool = False) -> str:
        seconds, millis = divmod(int(time.time() * 1000), 1000)
        header = _LIST.pack(
            seconds, random.getrandbits(22) * 1000 + millis, visitor, arm | _MAILED * is_mailed
        )
        return self._signed(b"l", header + placement.encode())

    def read_list_token(self, token: str) -> Served | None:
        body = self._verified(b"l", token.partition(".")[0]) if len(token) <= LONGEST else None
        return None if body is None else _served(body)

    def as_counted(self, token: str) -> str:
        """The token of a list that was counted as shown when it was served."""
        return f"{token}.{self.sign(b'k' + token.encode()).hex()}"

    def is_counted(self, token: str) -> bool:
        counted = self.as_counted(token.partition(".")[0])
        return hmac.compare_digest(token.encode(), counted.encode())

    def cursor(self, served: Sequence[int]) -> str:
        """The cursor holds the items served so far, so no later event can repeat or skip one."""
        return self._signed(b"c", struct.pack(f"<{len(served)}I", *served))

    def read_cursor(self, token: str) -> list[int]:
        if (body := self._verified(b"c", token)) is None:
            raise InvalidError("cursor is not the `next` of one of this site's lists")
        return list(struct.unpack(f"<{len(body) // 4}I", body))

    def _signed(self, purpose: bytes, body: bytes) -> str:
        return urlsafe_b64encode(self.sign(purpose + body) + body).rstrip(b"=").decode()

    def _verified(self, purpose: bytes, token: str) -> bytes | None:
        try:
            data = urlsafe_b64decode(token + "==")
        except ValueError:
            return None
        signature, body = data[:_SIGNATURE], data[_SIGNATURE:]
        return body if hmac.compare_digest(signature, self.sign(purpose + body)) else None


def read_own_list_token(token: str) -> Served:
    """For a token that has not left this process, and so needs no check."""
    return _served(urlsafe_b64decode(token + "==")[_SIGNATURE:])


def _served(body: bytes) -> Served:
    moment, nonce, visitor, arm = _LIST.unpack_from(body)
    return Served(
        moment, nonce, visitor, arm & ~_MAILED, body[_LIST.size :].decode(), arm >= _MAILED
    )
