"""What requests add to the statistics. A request only leaves a note; the outbox does the work."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from eigenlink.analytics.rejections import DEAD_PUBLIC_KEY, DEAD_SECRET_KEY
from eigenlink.domain.events import PageMetadata, Rejection
from eigenlink.domain.keys import site_named_by
from eigenlink.domain.queries import Links
from eigenlink.domain.tokens import LONGEST
from eigenlink.errors import EigenlinkError, UnavailableError
from eigenlink.operations.count_stats import (
    count_clicked,
    count_events,
    count_rejected,
    count_served,
    count_shown,
)
from eigenlink.replica import SiteReplica
from eigenlink_service.http.call import Call, UnknownKeyError
from eigenlink_service.http.problems import NoGoodRowError

Count = Callable[[SiteReplica, Iterable[str]], None]

_EVENTS = "POST", "/v1/events"
_numbers = itertools.count()


def served(call: Call, links: Links) -> None:
    """A back end's list counts as shown, and its token says so, lest a page report it again."""
    _note(call, count_served, (links.list,))
    links.list = call.site.signer.as_counted(links.list)


def shown(call: Call, lists: Sequence[str]) -> None:
    _note(call, count_shown, lists)


def recorded(call: Call, metadata: Sequence[PageMetadata], rejections: Sequence[Rejection]) -> None:
    call.parts.outbox.put(_count_events, call.site, call.site)
    if metadata and (lists := [r.list for r in metadata if r.list and len(r.list) <= LONGEST]):
        _note(call, count_clicked, lists)
    if rejections:
        rejected(call, rejections)


def rejected(call: Call, rejections: Sequence[Rejection]) -> None:
    _note(call, count_rejected, [rejection.error for rejection in rejections])


def failed(call: Call, error: EigenlinkError) -> None:
    """Notes what the owner would not see otherwise: lost events, and whatever a page is refused."""
    has_events = (call.environ["REQUEST_METHOD"], call.environ["PATH_INFO"]) == _EVENTS
    if isinstance(error, UnknownKeyError) or not call.key:
        with suppress(EigenlinkError):  # the key names no site, or Redis is away
            _refused_key(call, has_events)
    elif not hasattr(call, "site") or isinstance(error, UnavailableError):
        return
    elif call.public or has_events:
        rows = error.rejected if isinstance(error, NoGoodRowError) else None
        rejected(call, rows or [Rejection(0, str(error))])


def _refused_key(call: Call, has_events: bool) -> None:
    """A key that has been replaced still names its site, whose owner is the one to be told."""
    origin = call.environ.get("HTTP_ORIGIN")
    is_public = call.key.startswith("pk_")
    if not (origin or is_public or (call.key and has_events)):
        return
    site = call.parts.sites.get(site_named_by(call.key))
    if origin in site.settings.allowed_origins:
        cause = f"a page on {origin} {DEAD_PUBLIC_KEY}"
    elif is_public:
        cause = f"a page {DEAD_PUBLIC_KEY}"
    elif origin:
        return  # nothing ties it to this site
    else:
        cause = DEAD_SECRET_KEY
    _note(call, count_rejected, [cause], site)


def _note(call: Call, count: Count, values: Sequence[str], site: SiteReplica | None = None) -> None:
    call.parts.outbox.put(_count, next(_numbers), (site or call.site, count, values))


def _count(notes: list[tuple[SiteReplica, Count, Sequence[str]]]) -> None:
    gathered: dict[tuple[SiteReplica, Count], list[str]] = defaultdict(list)
    for site, count, values in notes:
        gathered[site, count] += values
    for (site, count), values in gathered.items():
        with suppress(EigenlinkError):
            count(site, values)


def _count_events(sites: list[SiteReplica]) -> None:
    for site in sites:
        with suppress(EigenlinkError):
            count_events(site)
