"""Signing in and out, and the keys."""

import time

from flask import redirect, request
from werkzeug import Response

from eigenlink.errors import ForbiddenError, InvalidError
from eigenlink.keys import Role
from eigenlink.times import DAY, now
from eigenlink_service.dashboard.pages import Visit, done, render, url
from eigenlink_service.dashboard.sessions import sign_in, sign_out
from eigenlink_service.http.call import Parts, authenticate
from eigenlink_service.http.problems import UnauthorizedError

ATTEMPT_COST = 10  # in requests, under the public key's rate
OVERLAPS = {"for a day": DAY, "for a week": 7 * DAY, "no longer: it has leaked": 0}


def enter(parts: Parts) -> Response:
    parts.clients.charge(parts.clients.of(request.environ), ATTEMPT_COST)
    key = request.form.get("key", "").strip()
    try:
        site, role = authenticate(parts.sites, key, afresh=True)
    except UnauthorizedError:
        return render("sign_in", 403, error="That is not the secret key of any site here.")
    if role != "secret":
        return render("sign_in", 403, error="That is the public key. The secret one is needed.")
    response = redirect(url(), 303)
    sign_in(response, site, key)
    return response


def leave(visit: Visit) -> Response:
    response = redirect(url(), 303)
    sign_out(response)
    return response


def keys(visit: Visit) -> Response:
    config = visit.site.config
    return visit.page(
        "keys",
        public_key=config.keys.public,
        signing_secret=config.signing_secret,
        retired=[
            (old.role, old.until / 1000 - time.time())
            for old in config.keys.retired
            if old.until > now() and old.digest
        ],
        overlaps=OVERLAPS,
    )


def rotate(visit: Visit) -> Response:
    if not visit.session.has_newest_key:  # or an old key could make itself a lasting one
        raise ForbiddenError("the key of this session has been replaced: sign in with the new one")
    role: Role = "secret" if request.form["role"] == "secret" else "public"
    if (overlap := OVERLAPS.get(request.form["overlap"])) is None:
        raise InvalidError("choose how long the old key still works")
    key = visit.sites.rotate_key(visit.site.name, role, overlap)
    if role == "public":
        return done("keys", "public")
    # The new session has another CSRF token, so a reload of this page can't rotate again.
    response = render("new_key", key=key)
    sign_in(response, visit.site, key)
    return response
