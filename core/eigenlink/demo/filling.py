"""Putting the directory and its traffic into a site. A step that has been done is skipped."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec

from eigenlink.analytics.counts import DAYS_KEPT, today
from eigenlink.demo.directory import LINKS, DemoLink, is_demo
from eigenlink.demo.visitors import DAYS, DemoSession
from eigenlink.domain.events import Event
from eigenlink.domain.items import ItemChange
from eigenlink.domain.placements import Placement
from eigenlink.domain.queries import RecommendationsQuery, SimilarQuery
from eigenlink.domain.times import DAY, now
from eigenlink.errors import ConflictError
from eigenlink.operations.back_fill_stats import write_day
from eigenlink.operations.edit_items import put_items
from eigenlink.operations.ingest import check, record
from eigenlink.operations.placements import store_placement
from eigenlink.operations.read_stats import report
from eigenlink.operations.recommend import answer_query
from eigenlink.operations.settings import change_settings
from eigenlink.operations.status import status_of
from eigenlink.replica import SiteReplica

CONTROL_SHARE = 0.3
# The placements on the demo's pages. The last two are saved, so they can be edited.
FOR_YOU, MORE_LIKE_THIS, NEWEST = "your-links", "more-like-this", "newest"
SAVED = (
    {
        "name": MORE_LIKE_THIS,
        "kind": "similar",
        "n": 4,
        "layout": "cards",
        "heading": "More like this",
    },
    {
        "name": NEWEST,
        "kind": "popular",
        "by": "published",
        "n": 10,
        "layout": "row",
        "heading": "New on the shelf",
    },
)


def refuse_real_data(site: SiteReplica) -> None:
    status = status_of(site)
    if (status.events or status.items) and not is_demo(site):
        raise ConflictError(
            f"this site holds {status.events:,} events and {status.items:,} items of its own, and "
            "the demo would mix generated ones in: choose another --data-dir, and unset REDIS_URL"
        )


def add_traffic(site: SiteReplica, sessions: Sequence[DemoSession]) -> None:
    if not is_demo(site):
        put_items(site, list(map(_item_of, LINKS.values())))
        for fields in SAVED:
            store_placement(site, msgspec.convert(fields, Placement))
    if not status_of(site).events:
        record(site, check(site, [event for session in sessions for event in session.events]))


def _item_of(link: DemoLink) -> ItemChange:
    published = now() - random.Random(link.item).randrange(DAYS + 1, 400) * DAY
    return ItemChange(
        link.item, link.title, image=f"{link.item}.svg", tags=[link.topic], published=published
    )


def add_lists(site: SiteReplica, sessions: Sequence[DemoSession]) -> None:
    """Shows each session a real list, with a control group, and counts what the visitor clicks."""
    if any(day.shown for day in report(site, DAYS_KEPT).days[:-1]):
        return
    rng, clicks = random.Random(0), []
    lists, events = defaultdict(list), Counter[int]()
    change_settings(site, {"control_share": CONTROL_SHARE})
    try:
        for visitor, start, its_events in sessions:
            user, page = visitor.user, its_events[-1]
            if rng.random() < 0.6:
                placement = FOR_YOU
                links = answer_query(site, RecommendationsQuery(user=user, n=6))
            else:
                placement = MORE_LIKE_THIS
                links = answer_query(site, SimilarQuery(user=user, item=page.item, n=4))
            if item := visitor.clicked([link.item for link in links.items], rng):
                clicks.append(Event(user, item, time=page.time))
            days_ago = today() - start // 86_400
            lists[days_ago].append((user, placement, bool(item)))
            events[days_ago] += len(its_events) + bool(item)
        record(site, check(site, clicks))
        for days_ago in range(DAYS + 1):
            write_day(site, days_ago, events[days_ago], lists[days_ago])
    finally:
        # Whoever tries the demo must not land in the control group.
        change_settings(site, {"control_share": 0})
