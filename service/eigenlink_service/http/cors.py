"""Which pages may call with the public key: those on the site's allowed origins."""

from typing import Any

from flask import Response

from eigenlink.domain.ids import shown
from eigenlink.errors import ForbiddenError
from eigenlink.operations.sites import is_any_sites_origin
from eigenlink.replica import SiteReplica, Sites


def allowed_origin(site: SiteReplica, environ: dict[str, Any]) -> str | None:
    """The origin to name in the answer, if a page made the request."""
    origin: str | None = environ.get("HTTP_ORIGIN")
    if origin is None or origin in site.settings.allowed_origins:
        return origin
    if origin.partition("://")[2] == environ.get("HTTP_HOST"):  # one of the service's own pages
        return None
    site.sync()  # the owner may have just added it
    if origin in site.settings.allowed_origins:
        return origin
    raise ForbiddenError(f"the origin {shown(origin)} is not in this site's allowed_origins")


def headers(origin: str | None) -> list[tuple[str, str]]:
    """What lets a page on this origin read the answer."""
    if origin is None:
        return []
    return [
        ("Access-Control-Allow-Origin", origin),
        ("Access-Control-Expose-Headers", "Retry-After"),
        ("Vary", "Origin"),
    ]


def preflight(sites: Sites, origin: str | None, methods: list[str]) -> Response:
    """A preflight brings no key, so any site's origin passes. The request itself is checked."""
    response = Response(status=204, headers={"Allow": ", ".join(methods), "Vary": "Origin"})
    if origin and is_any_sites_origin(sites, origin):
        response.headers.update(headers(origin))
        response.headers["Access-Control-Allow-Methods"] = ", ".join(methods)
        response.headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type"
        response.headers["Access-Control-Max-Age"] = "7200"
    return response
