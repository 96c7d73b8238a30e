"""A site's keys. The secret key is stored only as its hash; the public key is no secret."""

import hashlib
import hmac
import re
import secrets
from typing import Annotated, Literal, Self

import msgspec
from msgspec.structs import replace

from eigenlink.domain.times import now

DEFAULT_SITE = "default"
SITE_NAME = "[a-z0-9][a-z0-9_-]{0,39}"

Role = Literal["secret", "public"]
Token = Annotated[
    str | None,
    msgspec.Meta(description="Under the public key: a JWT that says who the logged-in user is."),
]

_GENERATED = re.compile(f"[sp]k_({SITE_NAME})_[0-9a-f]{{40}}")


def new_key(role: Role, site: str) -> str:
    return f"{role[0]}k_{site}_{secrets.token_hex(20)}"


def new_secret() -> str:
    return secrets.token_hex(32)


def site_named_by(key: str) -> str:
    match = _GENERATED.fullmatch(key)
    return match[1] if match else DEFAULT_SITE


def digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


class Retired(msgspec.Struct, frozen=True):
    """A key that was replaced, and works for a while longer so that nothing breaks meanwhile."""

    role: Role
    digest: str
    until: int


class RetiredSecret(msgspec.Struct, frozen=True):
    """A signing secret that was replaced. Tokens that it signed are accepted until `until`."""

    secret: str
    until: int


class Keys(msgspec.Struct, frozen=True):
    secret_digest: str  # empty until the service first starts
    public: str
    retired: tuple[Retired, ...] = ()

    def role_of(self, key: str) -> Role | None:
        given = digest(key)
        if hmac.compare_digest(given, self.secret_digest):
            return "secret"
        if hmac.compare_digest(given, digest(self.public)):
            return "public"
        for old in self.retired:
            if hmac.compare_digest(given, old.digest) and now() < old.until:
                return old.role
        return None

    def rotated(self, role: Role, key: str, overlap_millis: int) -> Self:
        """With `key` in this role. No earlier key of the role outlasts the overlap."""
        until = now() + overlap_millis
        outgoing = self.secret_digest if role == "secret" else digest(self.public)
        retired = [
            replace(old, until=min(old.until, until)) if old.role == role else old
            for old in (*self.retired, Retired(role, outgoing, until))
        ]
        keys = replace(self, retired=tuple(old for old in retired if old.until > now()))
        if role == "secret":
            return replace(keys, secret_digest=digest(key))
        return replace(keys, public=key)
