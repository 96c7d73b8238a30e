"""What `exclude_patterns` do to the site's pages, and the listed pages that they leave shown."""

from collections.abc import Sequence
from typing import NamedTuple

from flask import redirect, request
from werkzeug import Response

from eigenlink.domain.ids import item_id
from eigenlink.domain.items import ItemChange
from eigenlink.domain.patterns import DEFAULT_EXCLUDE_PATTERNS, PagePatterns, why_never_matches
from eigenlink.operations.edit_items import put_items, unlist_item
from eigenlink.replica import SiteReplica
from eigenlink_service.dashboard.pages import Visit, done, url

ROWS = 10


class Effect(NamedTuple):
    pattern: str
    never_matches: str | None
    kept_out: int
    still_shown: list[str]  # listed pages, to which no pattern applies


def patterns(visit: Visit) -> Response:
    """`n` chooses patterns by position, as their text could be too long for a URL."""
    every, positions = visit.site.settings.exclude_patterns, request.args.getlist("n", int)
    chosen = [
        pattern
        for position, pattern in enumerate(every)
        if (position in positions if positions else pattern not in DEFAULT_EXCLUDE_PATTERNS)
    ]
    return visit.page("patterns", effects=_effects(visit.site, chosen), n=positions, most=ROWS)


def after_adding(visit: Visit, added: Sequence[str]) -> Response:
    every = visit.site.settings.exclude_patterns
    positions = [position for position, pattern in enumerate(every) if pattern in added]
    return redirect(url("patterns", n=positions, done="patterns"), 303)


def withdraw(visit: Visit) -> Response:
    """Hides or unlists one listed page, or hides all those that a pattern matches."""
    site, positions = visit.site, request.args.getlist("n", int)
    if "unlist" in request.form:
        visit.once(lambda: unlist_item(site, item_id(request.args["item"])))
        return done("patterns", "unlisted", n=positions)
    if "item" in request.args:
        items = [item_id(request.args["item"])]
    else:
        items = _effects(site, [request.args["pattern"]])[0].still_shown
    visit.once(lambda: put_items(site, [ItemChange(item, hidden=True) for item in items]))
    return done("patterns", "hidden", n=positions)


def _effects(site: SiteReplica, chosen: Sequence[str]) -> list[Effect]:
    catalogue, origins = site.catalogue, site.settings.allowed_origins
    covers_any = PagePatterns(chosen, origins).covers
    covered = [
        (item, catalogue.entry(number))
        for number, item in enumerate(catalogue.ids if chosen else ())
        if covers_any(item) and catalogue.exists(number)
    ]
    effects = []
    for pattern in chosen:
        covers = PagePatterns([pattern], origins).covers
        matches = [(item, entry) for item, entry in covered if covers(item)]
        shown = [item for item, entry in matches if entry.listed and not entry.hidden]
        why = None if matches else why_never_matches(pattern, origins)
        effects.append(Effect(pattern, why, len(matches) - len(shown), shown))
    return effects
