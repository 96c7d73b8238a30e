"""The keys and the signing secret: showing and replacing them."""

from flask import request
from werkzeug import Response

from eigenlink.domain.times import DAY, now
from eigenlink.errors import ConflictError, ForbiddenError, InvalidError
from eigenlink.operations.sites import rotate_key, rotate_signing_secret
from eigenlink_service.dashboard.pages import Visit, done

OVERLAPS = {"for a day": DAY, "for a week": 7 * DAY, "no longer: it has leaked": 0}


def keys(visit: Visit) -> Response:
    config = visit.site.config
    retired: list[tuple[str, int]] = [
        *((old.role, old.until) for old in config.keys.retired if old.digest),
        *(("signing", old.until) for old in config.retired_signing_secrets),
    ]
    response = visit.page(
        "keys",
        public_key=config.keys.public,
        signing_secret=config.signing_secret,
        retired=[(role, (until - now()) / 1000) for role, until in retired if until > now()],
        overlaps=OVERLAPS,
    )
    visit.session.on_new_key().with_fresh_seed().save(response)
    return response


def rotate(visit: Visit) -> Response:
    sites, name, role = visit.sites, visit.site.name, request.form["role"]
    if not visit.session.has_newest_key:  # or an old key could make itself a lasting one
        raise ForbiddenError("the key of this session has been replaced: sign in with the new one")
    if (overlap := OVERLAPS.get(request.form["overlap"])) is None:
        raise InvalidError("choose how long the old key still works")
    if role == "public":
        visit.once(lambda: rotate_key(sites, name, "public", overlap))
        return done("keys", "public")
    if role == "signing":
        visit.once(lambda: rotate_signing_secret(sites, name, overlap))
        return done("keys", "signing")
    if role != "secret":
        raise InvalidError("choose which key to replace")
    if (key := visit.session.next_key) is None:
        raise ConflictError("this form is out of date: open the Keys page again")
    visit.once(lambda: rotate_key(sites, name, "secret", overlap, key))
    return keys(visit)


def confirm_copied(visit: Visit) -> Response:
    """Drops the seed of the new secret key, which can then never be shown again."""
    response = done("keys", "copied")
    visit.session.without_seeds().save(response)
    return response
