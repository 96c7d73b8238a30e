"""Who is signed in.

A session is a JWT in a cookie. It holds no key, but what signs it is made from the hash of the key
that opened it, so it ends when that key does.
"""

import secrets
import time
from contextlib import suppress
from typing import NamedTuple

import jwt
from flask import request
from werkzeug import Response

from eigenlink.errors import InvalidError, NotFoundError
from eigenlink.keys import digest
from eigenlink.site import Site, Sites
from eigenlink.times import now

COOKIE = "eigenlink_session"
SESSION_SECONDS = 12 * 3600


class Session(NamedTuple):
    site: Site
    csrf: str  # what each of its forms must bring
    has_newest_key: bool


def sign_in(response: Response, site: Site, key: str | None = None) -> None:
    """Opens a session as the holder of this secret key, by default the site's newest."""
    claims = {
        "site": site.name,
        "csrf": secrets.token_urlsafe(),
        "exp": int(time.time()) + SESSION_SECONDS,
    }
    signer = _signer(site, digest(key) if key else site.config.keys.secret_digest)
    response.set_cookie(
        COOKIE,
        jwt.encode(claims, signer, "HS256"),
        SESSION_SECONDS,
        path="/dashboard",
        secure=is_behind_tls(),
        httponly=True,
        samesite="Lax",
    )


def sign_out(response: Response) -> None:
    response.delete_cookie(COOKIE, path="/dashboard")


def current_session(sites: Sites) -> Session | None:
    cookie = request.cookies.get(COOKIE, "")
    try:
        site = sites.current(str(jwt.decode(cookie, options={"verify_signature": False})["site"]))
    except (jwt.PyJWTError, KeyError, InvalidError, NotFoundError):
        return None
    keys = site.config.keys
    retired = [old.digest for old in keys.retired if old.role == "secret" and now() < old.until]
    for key_digest in (keys.secret_digest, *retired):
        with suppress(jwt.PyJWTError):
            claims = jwt.decode(cookie, _signer(site, key_digest), ["HS256"])
            return Session(site, claims["csrf"], key_digest == keys.secret_digest)
    return None


def is_behind_tls() -> bool:
    """Anyone may claim so: it only makes their own cookie stricter."""
    return request.is_secure or request.headers.get("X-Forwarded-Proto", "").startswith("https")


def _signer(site: Site, key_digest: str) -> bytes:
    return site.secret + key_digest.encode()
