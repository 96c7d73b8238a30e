"""Designing a placement, with a preview of its list."""

from typing import Any
from urllib.parse import urljoin

import msgspec
from flask import request
from werkzeug import Response

from eigenlink.demo.directory import is_demo
from eigenlink.domain.placements import Placement, query_of
from eigenlink.domain.queries import Links, PopularQuery
from eigenlink.errors import InvalidError
from eigenlink.operations.placements import (
    check_placement,
    delete_placement,
    read_placement,
    save_placement,
)
from eigenlink.operations.read_stats import report
from eigenlink.operations.read_users import some_users
from eigenlink.operations.recommend import ListCall, answer_query
from eigenlink.replica import SiteReplica
from eigenlink_service.dashboard.filter_form import COMPARISONS, Condition, field_choices
from eigenlink_service.dashboard.pages import Visit, done, security_policy
from eigenlink_service.dashboard.placement_form import (
    CONTENTS,
    LAYOUTS,
    PinRow,
    PlacementForm,
    find_item,
)
from eigenlink_service.dashboard.wording import trimmed

SUGGESTIONS = 100
SCRIPT_LENGTH = 5  # of a list whose placement gives none


def placements(visit: Visit) -> Response:
    saved, kinds = visit.site.config.placements, visit.site.catalogue.columns.kinds
    results = {row.placement: row for row in report(visit.site, 30).placements}
    forms = [PlacementForm.of(placement, kinds) for placement in saved.values()]
    return visit.page(
        "placements", forms=forms, results=results, contents=CONTENTS, layouts=LAYOUTS
    )


def editor(visit: Visit) -> Response:
    site, name = visit.site, request.args.get("name")
    kinds = site.catalogue.columns.kinds
    form = PlacementForm() if name is None else PlacementForm.of(read_placement(site, name), kinds)
    return _page(visit, form)


def submit(visit: Visit) -> Response:
    """Only the button "save" saves. Anything else shows the form again, with a new preview."""
    form = PlacementForm.sent(request.form)
    if "save" not in request.form:
        return _page(visit, form)

    def save() -> None:
        if not form.name:
            raise InvalidError("give the placement a name")
        if "name" not in request.args and form.name in visit.site.config.placements:
            raise InvalidError("a placement of this name exists: edit that, or choose another name")
        save_placement(visit.site, form.placement(visit.site))

    try:
        visit.once(save)
    except InvalidError as error:
        return _page(visit, form, str(error))
    return done("placement", "saved", name=form.name)


def delete(visit: Visit) -> Response:
    visit.once(lambda: delete_placement(visit.site, request.args.get("name", "")))
    return done("placements", "deleted")


def _page(visit: Visit, form: PlacementForm, error: str | None = None) -> Response:
    site, links, problem = visit.site, None, None
    suggested = answer_query(site, PopularQuery(n=SUGGESTIONS, details=True, language="any")).items
    page = trimmed(request.form.get("page", suggested[0].item if suggested else ""))
    user = trimmed(request.form.get("user", ""))
    try:
        check_placement(site, placement := form.placement(site))
        links = _preview(site, placement, page and find_item(site, page), user)
    except InvalidError as invalid:
        problem = str(invalid)
    values: dict[str, Any] = {
        "form": form,
        "conditions": [*form.conditions, Condition()],
        "pins": [*form.pins, PinRow(position=str(len(form.pins) + 1))],
        "kept": sorted(form.kept_fields(site)),
        "is_saved": "name" in request.args,
        "contents": CONTENTS | ({} if form.content in CONTENTS else {form.content: form.content}),
        "layouts": LAYOUTS,
        "fields": {"": "Choose…"} | field_choices(site.catalogue.columns.kinds),
        "comparisons": COMPARISONS,
        "suggested": suggested,
        "users": some_users(site, 10),
        "preview": {"page": page, "user": user, "links": links, "problem": problem},
        "answer": msgspec.json.encode(links).decode(),
    }
    response = visit.page("placement", 400 if error else 200, error=error, **values)
    response.headers["Content-Security-Policy"] = security_policy(images="'self' https: http:")
    return response


def _preview(site: SiteReplica, placement: Placement, item: str, user: str) -> Links:
    """The list as a visitor's browser would get it. It counts nowhere."""
    kind = placement.kind or "recommended"
    if not item and kind in ("similar", "together"):
        raise InvalidError("choose a page to see this list on")
    own = {"details": True, "user": user or None} | ({"item": item} if item else {})
    query = query_of(kind, own, placement, public=True, defaults={"n": SCRIPT_LENGTH})
    links = ListCall.read(site, query.user, public=True).to(query, placement)
    # A path means a page of the owner's site, and not of the dashboard.
    home = "" if is_demo(site) else next(iter(site.settings.allowed_origins), "")
    for link in links.items:
        url = link.url or link.item
        link.url = urljoin(home, url) if url.startswith("/") else link.url
        link.image = (
            urljoin(home, link.image) if link.image and link.image.startswith("/") else link.image
        )
    return links
