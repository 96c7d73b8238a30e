"""One authenticated request, and what its key may do."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import jwt
import msgspec

from eigenlink.domain.ids import user_id
from eigenlink.domain.keys import Role, site_named_by
from eigenlink.errors import ForbiddenError, InvalidError, NotFoundError
from eigenlink.replica import SiteReplica, Sites
from eigenlink_service.http import cors, inputs
from eigenlink_service.http.clients import Client, Clients
from eigenlink_service.http.problems import UnauthorizedError
from eigenlink_service.outbox import Outbox

_ANONYMOUS = re.compile("anon-[0-9a-fA-F]{32}")
_CLOCK_SLACK_SECONDS = 5
_decode_names = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class UnknownKeyError(UnauthorizedError):
    """The key has been replaced, or was never a site's."""


@dataclass(frozen=True)
class Parts:
    """What one API process is made of."""

    sites: Sites
    clients: Clients
    outbox: Outbox


class Call:
    site: SiteReplica
    public: bool

    def __init__(self, parts: Parts, environ: dict[str, Any]) -> None:
        self.parts, self.environ = parts, environ
        self.query = inputs.read_query(environ)
        self.token = inputs.take_one(self.query, "token")
        self.origin: str | None = None  # of the page that may read the answer
        self.cache_control = "private, no-store"
        self.wrote = False  # events are stored, so the handler must not run again
        scheme, _, key = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        self._header_key: str = key.strip() if scheme.lower() == "bearer" else ""
        self._query_key = inputs.take_one(self.query, "key")
        self.names, self.body = list(self.query), b""

    @property
    def client(self) -> Client:
        return self.parts.clients.of(self.environ)

    @property
    def key(self) -> str:
        """The key as it was sent, which may be no site's."""
        return self._header_key or self._query_key or ""

    def authenticate(self, afresh: bool) -> None:
        if not (key := self.key):
            raise UnauthorizedError("send a key, as `Authorization: Bearer KEY`")
        self.site, role = authenticate(self.parts.sites, key, afresh)
        self.public = role == "public"
        if not (self.public or self._header_key):
            raise UnauthorizedError(
                "the secret key goes in the Authorization header: URLs are logged"
            )
        self.origin = None
        if self.public:
            self.origin = cors.allowed_origin(self.site, self.environ)

    def own(self, user: str | int | None, token: str | None) -> str | None:
        """The user whom this call may act for: the one it names, or else its token's."""
        named = None if user is None else user_id(user)
        token = token or self.token
        if not self.public and (named or not token):
            return named
        subject = self.subject(token) if token else None
        if named is not None and named != subject and not is_anonymous(named):
            raise ForbiddenError(
                "user must be `anon-` and 32 hex digits, or the subject of a token, under the "
                "public key"
            )
        return named or subject

    def own_user(self, user: str | int | None, token: str | None, field: str = "user") -> str:
        if (named := self.own(user, token)) is None:
            raise InvalidError(f"{field} is missing")
        return named

    def subject(self, token: str) -> str:
        try:
            claims = _claims(token, self.site.config.signing_secrets())
        except (jwt.PyJWTError, TypeError, ValueError, OverflowError) as error:
            raise ForbiddenError(f"token is not valid: {error}") from None
        if type(claims["sub"]) not in (str, int):
            raise ForbiddenError("token is not valid: its sub is not a user's id")
        return user_id(claims["sub"], "the token's sub")

    def given_names(self) -> Iterable[str]:
        """The fields that the request itself names, as opposed to those that have their default."""
        return _decode_names(self.body) if self.body else self.names

    def forbid_in_public(self, fields: Iterable[tuple[str, object]]) -> None:
        for name, value in fields if self.public else ():
            if value is not None:
                raise ForbiddenError(f"{name} needs the secret key")


def _claims(token: str, secrets: Sequence[str]) -> dict[str, Any]:
    """What a token says, if one of these secrets has signed it."""
    try:
        return jwt.decode(
            token,
            jwt.Key.from_secret(secrets[0]),
            ["HS256"],
            # Many back ends' user ids are numbers, which PyJWT would refuse as a subject.
            {"require": ["sub", "exp"], "verify_sub": False, "verify_iat": False},
            leeway=_CLOCK_SLACK_SECONDS,
        )
    except jwt.InvalidSignatureError:
        if not secrets[1:]:
            raise
    return _claims(token, secrets[1:])


def is_anonymous(user: str) -> bool:
    return _ANONYMOUS.fullmatch(user) is not None


def authenticate(sites: Sites, key: str, afresh: bool) -> tuple[SiteReplica, Role]:
    """The key's site and role: by what this process last read, unless `afresh` or that fails."""
    name = site_named_by(key)
    try:
        if not afresh and (role := (site := sites.get(name)).config.keys.role_of(key)):
            return site, role
        if role := (site := sites.current(name)).config.keys.role_of(key):
            return site, role
    except NotFoundError:
        pass
    raise UnknownKeyError("this key is not one of any site's")
