"""Who is signed in.

A session is a JWT in a cookie. It holds no key, only a fingerprint of the key that opened it, and
ends when that key does.

A new secret key is derived from a random seed, which the Keys page has put in the cookie
beforehand. So the browser that asked for the key can be shown it again, and stays signed in, even
if the answer is lost and the old key has ended. Redis stores neither the seed nor the key.
"""

import hmac
import secrets
import time
from dataclasses import dataclass, replace
from typing import Self

import jwt
from flask import request
from werkzeug import Response

from eigenlink.domain.keys import digest
from eigenlink.domain.times import now
from eigenlink.errors import InvalidError, NotFoundError
from eigenlink.operations.dashboard import SESSION_SECONDS, DashboardState
from eigenlink.replica import SiteReplica, Sites
from eigenlink_service.http.prefix import root

COOKIE = "eigenlink_session"
SEEDS_KEPT = 8  # the Keys page may be opened again while a request for a key is on its way


@dataclass(frozen=True)
class Session:
    site: SiteReplica
    csrf: str  # names the session, and each of its forms must bring it
    expires: int  # in seconds
    fingerprint: str
    seeds: tuple[str, ...] = ()  # the newest last

    @property
    def state(self) -> DashboardState:
        return DashboardState(self.site)

    @property
    def next_key(self) -> str | None:
        """What the secret key becomes if this session replaces it now."""
        return self._key_from(self.seeds[-1]) if self.seeds else None

    @property
    def new_key(self) -> str | None:
        """The site's secret key, if this session made it and the owner has yet to copy it."""
        current = self.site.config.keys.secret_digest
        return next((k for k in map(self._key_from, self.seeds) if digest(k) == current), None)

    @property
    def has_newest_key(self) -> bool:
        newest = _fingerprint(self.site, self.site.config.keys.secret_digest)
        return self.on_new_key().fingerprint == newest

    def on_new_key(self) -> Self:
        """This session, which now lasts as long as the key that it made, if it made one."""
        key = self.new_key
        return replace(self, fingerprint=_fingerprint(self.site, digest(key))) if key else self

    def with_fresh_seed(self) -> Self:
        """An earlier copy of the cookie lacks this seed, so it can't follow to the next key."""
        return replace(self, seeds=(*self.seeds, secrets.token_urlsafe(24))[-SEEDS_KEPT:])

    def without_seeds(self) -> Self:
        return replace(self, seeds=())

    def save(self, response: Response) -> None:
        claims = {
            "site": self.site.name,
            "csrf": self.csrf,
            "exp": self.expires,
            "fingerprint": self.fingerprint,
            "seeds": self.seeds,
        }
        response.set_cookie(
            COOKIE,
            jwt.encode(claims, _signer(self.site), "HS256"),
            self.expires - int(time.time()),
            path=f"{root()}/dashboard",
            secure=is_behind_tls(),
            httponly=True,
            samesite="Lax",
        )

    def end(self, response: Response) -> None:
        """Ends the session, also for any copy of its cookie."""
        self.state.end_session(self.csrf)
        response.delete_cookie(COOKIE, path=f"{root()}/dashboard")

    def _key_from(self, seed: str) -> str:
        code = hmac.new(self.site.signer.secret, f"secret key {seed}".encode(), "sha256")
        return f"sk_{self.site.name}_{code.hexdigest()[:40]}"


def sign_in(response: Response, site: SiteReplica, key: str | None = None) -> None:
    """Opens a session as the holder of this secret key, by default the site's newest."""
    fingerprint = _fingerprint(site, digest(key) if key else site.config.keys.secret_digest)
    expires = int(time.time()) + SESSION_SECONDS
    Session(site, secrets.token_urlsafe(), expires, fingerprint).save(response)


def current_session(sites: Sites) -> Session | None:
    cookie = request.cookies.get(COOKIE, "")
    try:
        site = sites.current(str(jwt.decode(cookie, options={"verify_signature": False})["site"]))
        claims = jwt.decode(cookie, _signer(site), ["HS256"])
    except jwt.PyJWTError, KeyError, InvalidError, NotFoundError:
        return None
    session = Session(
        site, claims["csrf"], claims["exp"], claims["fingerprint"], tuple(claims["seeds"])
    ).on_new_key()
    keys = site.config.keys
    retired = [old.digest for old in keys.retired if old.role == "secret" and now() < old.until]
    working = [_fingerprint(site, each) for each in (keys.secret_digest, *retired)]
    is_open = session.fingerprint in working and not session.state.has_ended(session.csrf)
    return session if is_open else None


def is_behind_tls() -> bool:
    """Anyone may claim so: it only makes their own cookie stricter."""
    return request.is_secure or request.headers.get("X-Forwarded-Proto", "").startswith("https")


def _fingerprint(site: SiteReplica, key_digest: str) -> str:
    return site.signer.sign(b"session " + key_digest.encode()).hex()


def _signer(site: SiteReplica) -> jwt.Key:
    return jwt.Key.from_secret(site.signer.secret + b"session")
