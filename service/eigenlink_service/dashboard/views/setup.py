"""The first-run checklist, and the snippet to paste."""

from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from flask import request
from werkzeug import Response

from eigenlink.analytics.rejections import refused_origin
from eigenlink.domain.queries import PopularQuery, RecommendationsQuery
from eigenlink.errors import InvalidError
from eigenlink.operations.read_stats import recent_rejections
from eigenlink.operations.recommend import answer_query
from eigenlink.operations.settings import change_settings
from eigenlink.operations.sources import sources_status
from eigenlink.operations.status import status_of
from eigenlink.replica import SiteReplica
from eigenlink_service.dashboard.pages import Visit, done
from eigenlink_service.dashboard.sessions import is_behind_tls
from eigenlink_service.dashboard.settings_form import read_address, read_origin
from eigenlink_service.dashboard.views.sources import add_typed_source
from eigenlink_service.http.prefix import root

EXAMPLE_RANK = 20  # the very first pages tend to be tables of contents
_LOCAL_ENDINGS = ".localhost", ".local", ".internal", ".lan", ".home.arpa"


def setup(visit: Visit) -> Response:
    return visit.page("setup", is_home=False, **checklist(visit))


def checklist(visit: Visit) -> dict[str, Any]:
    site = visit.site
    here = f"{'https' if is_behind_tls() else 'http'}://{request.host}{root()}"
    service = visit.session.state.public_address()
    rejections = recent_rejections(site)
    knocking = (refused_origin(each.cause) for each in rejections)
    return {
        "status": status_of(site),
        "reading": sources_status(site),
        "example": _example(site),
        "here": here,
        "service": service or (here if _is_reachable(here, site.settings.allowed_origins) else ""),
        "public_key": site.config.keys.public,
        "refused": [o for o in knocking if o and o not in site.settings.allowed_origins][:3],
        "has_rejections": bool(rejections),
    }


def add_site(visit: Visit) -> Response:
    try:
        add_typed_source(visit)
    except InvalidError as error:
        return visit.page("setup", 400, is_home=False, error=str(error), **checklist(visit))
    return done("setup", "source")


def add_origin(visit: Visit) -> Response:
    site = visit.site
    try:
        origins = [*site.settings.allowed_origins, read_origin(request.form["origin"])]
        visit.once(lambda: change_settings(site, {"allowed_origins": origins}))
    except InvalidError as error:
        return visit.page("setup", 400, is_home=False, error=str(error), **checklist(visit))
    return done("setup", "origin")


def set_public_address(visit: Visit) -> Response:
    try:
        address = read_address(request.form["address"]).partition("?")[0]
    except InvalidError as error:
        return visit.page("setup", 400, is_home=False, error=str(error), **checklist(visit))
    for page in ("/dashboard", "/eigenlink.js"):  # it may be copied from the browser's bar
        if page in urlsplit(address).path:
            address = address.rpartition(page)[0]
    visit.once(lambda: visit.session.state.set_public_address(address.rstrip("/")))
    return done("setup", "address")


def _example(site: SiteReplica) -> dict[str, Any] | None:
    """The list for a first visit to one of the site's leading pages."""
    leading = answer_query(site, PopularQuery(n=EXAMPLE_RANK)).items if site.model else []
    if len(leading) < 2:
        return None
    query = RecommendationsQuery(item=leading[-1].item, n=5)
    return {"item": query.item, "links": answer_query(site, query).items}


def _is_reachable(service: str, origins: tuple[str, ...]) -> bool:
    """Whether the site's visitors could load the script from where the owner is signed in."""
    if origins and all(map(_is_local, origins)):
        return True
    is_mixed = service.startswith("http:") and any(o.startswith("https:") for o in origins)
    return not (_is_local(service) or is_mixed)


def _is_local(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith(_LOCAL_ENDINGS)
