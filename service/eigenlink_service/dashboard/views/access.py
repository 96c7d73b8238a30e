"""Signing in and out."""

from collections.abc import Iterable

from flask import redirect, request
from werkzeug import Response

from eigenlink_service.dashboard.pages import Visit, render, url
from eigenlink_service.dashboard.sessions import sign_in
from eigenlink_service.dashboard.wording import trimmed
from eigenlink_service.http.call import Parts, authenticate
from eigenlink_service.http.prefix import root
from eigenlink_service.http.problems import UnauthorizedError

ATTEMPT_COST = 10  # in requests, under the public key's rate


def ask_for_key() -> Response:
    """The sign-in page, which leads on to the page that was asked for, or that held the form."""
    if request.method != "POST":
        return render("sign_in", next=root() + request.full_path.removesuffix("?"))
    rest = (request.referrer or "").partition(request.host + url())[2]
    error = "Your session has ended, so that form was not carried out."
    return render("sign_in", 403, next=url() + rest, error=error)


def enter(parts: Parts, pages: Iterable[str]) -> Response:
    """Signing in leads only to one of the dashboard's `pages`, so no link can lead elsewhere."""
    parts.clients.charge(parts.clients.of(request.environ), ATTEMPT_COST)
    key, wanted = trimmed(request.form.get("key", "")), request.form.get("next", "")
    paths = {url() + page for page in pages}
    if wanted.partition("?")[0].removesuffix("/") not in paths or not wanted.isprintable():
        wanted = url()
    try:
        site, role = authenticate(parts.sites, key, afresh=True)
    except UnauthorizedError:
        error = "That is not the secret key of any site here."
        return render("sign_in", 403, next=wanted, error=error)
    if role != "secret":
        error = "That is the public key. The secret one is needed."
        return render("sign_in", 403, next=wanted, error=error)
    response = redirect(wanted, 303)
    sign_in(response, site, key)
    return response


def leave(visit: Visit) -> Response:
    response = redirect(url(), 303)
    visit.session.end(response)
    return response
