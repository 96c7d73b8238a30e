"""The pages' routes, and the guards that stand before all of them."""

import hmac
from collections.abc import Callable
from functools import partial

from flask import Blueprint, redirect, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from eigenlink.errors import EigenlinkError, ForbiddenError
from eigenlink_service.dashboard.pages import Visit, render, security_policy, url
from eigenlink_service.dashboard.sessions import current_session
from eigenlink_service.dashboard.views import (
    access,
    atlas,
    health,
    items,
    keys,
    patterns,
    placements,
    settings,
    setup,
    sources,
    visitors,
)
from eigenlink_service.http.call import Parts
from eigenlink_service.http.problems import problem_response

View = Callable[[Visit], Response]

MAX_FORM_BYTES = 400_000

PAGES: dict[str, View] = {
    "": health.overview,
    "/clicks": health.clicks,
    "/models": health.models,
    "/rejected": health.rejected,
    "/visitors": visitors.visitors,
    "/items": items.items,
    "/item": items.item,
    "/map": atlas.atlas,
    "/placements": placements.placements,
    "/placement": placements.editor,
    "/sources": sources.sources,
    "/setup": setup.setup,
    "/settings": settings.settings,
    "/patterns": patterns.patterns,
    "/keys": keys.keys,
}
ACTIONS: dict[str, View] = {
    "/models/refit": health.refit,
    "/models/rollback": health.roll_back,
    "/visitors/erase": visitors.erase,
    "/item/adjust": items.adjust,
    "/item/list": items.list_item,
    "/item/unlist": items.unlist_item,
    "/patterns": patterns.withdraw,
    "/placement": placements.submit,
    "/placement/delete": placements.delete,
    "/sources": sources.add,
    "/sources/remove": sources.remove,
    "/sources/refresh": sources.refresh,
    "/setup/source": setup.add_site,
    "/origins": setup.add_origin,
    "/address": setup.set_public_address,
    "/settings": settings.save,
    "/keys": keys.rotate,
    "/keys/copied": keys.confirm_copied,
    "/sign-out": access.leave,
}
HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def blueprint(parts: Parts) -> Blueprint:
    routes = Blueprint("dashboard", __name__, "static", "/dashboard/static")

    def route(method: str, path: str, view: Callable[[], Response]) -> None:
        routes.add_url_rule(path, f"{method} {path}", view, methods=[method], strict_slashes=False)

    for method, views in (("GET", PAGES), ("POST", ACTIONS)):
        for path, view in views.items():
            route(method, f"/dashboard{path}", partial(_signed_in, parts, view))
    route("GET", "/dashboard/sign-in", lambda: redirect(url()))
    route("POST", "/dashboard/sign-in", partial(access.enter, parts, PAGES))
    routes.before_request(_check_request)
    routes.after_request(_add_headers)
    routes.register_error_handler(EigenlinkError, _error_page)
    routes.register_error_handler(HTTPException, _error_page)
    return routes


def _signed_in(parts: Parts, view: View) -> Response:
    if (session := current_session(parts.sites)) is None:
        return redirect(url(), 303) if view is access.leave else access.ask_for_key()
    given = request.form.get("csrf", "").partition(".")[0].encode()
    if request.method == "POST" and not hmac.compare_digest(given, session.csrf.encode()):
        raise ForbiddenError("this form is from an earlier session: reload its page, and try again")
    parts.outbox.flush()
    session.site.refresh()
    return view(Visit(parts.sites, session))


def _check_request() -> None:
    """Refuses a form that another site's page sent, even the one that signs in."""
    request.max_content_length = MAX_FORM_BYTES
    if sender := request.headers.get("Sec-Fetch-Site"):
        is_own = sender in ("same-origin", "none")
    else:  # browsers send that header only over TLS or to localhost
        is_own = request.origin is None or request.origin.partition("://")[2] == request.host
    if request.method == "POST" and not is_own:
        raise ForbiddenError("this form was sent from another site")


def _add_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    response.headers.setdefault("Content-Security-Policy", security_policy())
    response.headers.setdefault("Cache-Control", "private, no-store")
    return response


def _error_page(error: Exception) -> Response:
    problem = problem_response(error, request.path)
    return render("error", problem.status_code, problem=problem.get_json())
