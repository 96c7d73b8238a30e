"""What requests add to the statistics. A request only leaves a note; the outbox does the work."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from eigenlink.errors import EigenlinkError, UnavailableError
from eigenlink.events import Rejection, Remark
from eigenlink.lists import tokens
from eigenlink.lists.queries import Links
from eigenlink.site import Site
from eigenlink.stats.counting import count_clicked, count_served, count_shown
from eigenlink.stats.rejections import count_rejected
from eigenlink_service.http.call import Call
from eigenlink_service.http.problems import NoGoodRowError

Count = Callable[[Site, Iterable[str]], None]

_EVENTS = "POST", "/v1/events"
_numbers = itertools.count()


def served(call: Call, links: Links) -> None:
    """A back end's list counts as shown, and its token says so, lest a page report it again."""
    _note(call, count_served, (links.list,))
    links.list = tokens.as_counted(call.site, links.list)


def shown(call: Call, lists: Sequence[str]) -> None:
    _note(call, count_shown, lists)


def recorded(call: Call, remarks: Sequence[Remark], rejections: Sequence[Rejection]) -> None:
    call.parts.outbox.put(_count_events, call.site, call.site)
    if remarks and (lists := [r.list for r in remarks if r.list and len(r.list) <= tokens.LONGEST]):
        _note(call, count_clicked, lists)
    if rejections:
        rejected(call, rejections)


def rejected(call: Call, rejections: Sequence[Rejection]) -> None:
    _note(call, count_rejected, [rejection.error for rejection in rejections])


def failed(call: Call, error: EigenlinkError) -> None:
    """Notes what the owner would not see otherwise: lost events, and whatever a page is refused."""
    if not hasattr(call, "site") or isinstance(error, UnavailableError):
        return
    if call.public or (call.environ["REQUEST_METHOD"], call.environ["PATH_INFO"]) == _EVENTS:
        rows = error.rejected if isinstance(error, NoGoodRowError) else None
        rejected(call, rows or [Rejection(0, str(error))])


def _note(call: Call, count: Count, values: Sequence[str]) -> None:
    call.parts.outbox.put(_count, next(_numbers), (call.site, count, values))


def _count(notes: list[tuple[Site, Count, Sequence[str]]]) -> None:
    gathered: dict[tuple[Site, Count], list[str]] = defaultdict(list)
    for site, count, values in notes:
        gathered[site, count] += values
    for (site, count), values in gathered.items():
        with suppress(EigenlinkError):
            count(site, values)


def _count_events(sites: list[Site]) -> None:
    for site in sites:
        with suppress(EigenlinkError):
            site.store.stats.count_events()
