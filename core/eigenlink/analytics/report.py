"""A site's statistics over its last days."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise
from statistics import median
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import asdict

from eigenlink.analytics.counts import Day, Sold
from eigenlink.analytics.lift import Comparison, Rate

OTHER = "(other)"  # the placements past a day's limit
GROWTH_DAYS = 14


class Results(Rate, kw_only=True):
    purchases: Annotated[int, Meta(description="Under the secret key; one for each item bought.")]
    value: float
    public_purchases: Annotated[int, Meta(description="Under the public key, which anyone has.")]
    public_value: float


class PlacementResults(Results):
    """Its purchases are those within seven days of a click on the item there."""

    placement: str


class DayStats(Results):
    day: date
    events: Annotated[int, Meta(description="Those that arrived on this day.")]
    redis_bytes: int | None
    placements: list[PlacementResults]


class Report(Results):
    placements: Annotated[list[PlacementResults], Meta(description="The most shown first.")]
    days: Annotated[list[DayStats], Meta(description="In UTC, ending today.")]
    lift: Annotated[
        Comparison | None,
        Meta(description="The latest comparison, within these days. Null without one."),
    ]
    comparisons: Annotated[
        list[Comparison], Meta(description="The last ten, newest first, each from start to end.")
    ]


def report_of(stored: Sequence[Day], latest: Comparison | None, every: list[Comparison]) -> Report:
    days = [
        DayStats(
            **_totals([day]),
            day=date(1970, 1, 1) + timedelta(day.day),
            events=day.events,
            redis_bytes=day.memory or None,
            placements=_placements([day]),
        )
        for day in stored
    ]
    placements = _placements(stored)
    return Report(
        **_totals(stored), placements=placements, days=days, lift=latest, comparisons=every
    )


def daily_growth(days: Sequence[DayStats]) -> float | None:
    """Redis's bytes a day, lately: the median, so that one import is not taken for a trend."""
    known = [(at, day.redis_bytes) for at, day in enumerate(days[-GROWTH_DAYS:]) if day.redis_bytes]
    steps = [(after - before) / (end - start) for (start, before), (end, after) in pairwise(known)]
    return median(steps) if len(steps) >= 3 else None


def _totals(days: Sequence[Day]) -> dict[str, Any]:
    lists = [counts for day in days for counts in day.lists.values()]
    return _results(lists, [sold for day in days for sold in day.sold.values()])


def _placements(days: Sequence[Day]) -> list[PlacementResults]:
    lists, sales = defaultdict(list), defaultdict(list)
    for day in days:
        for name, counts in day.lists.items():
            lists[name].append(counts)
        for source, sold in day.sold.items():
            sales[source].append(sold)
    names = dict.fromkeys([*lists, *(name for name in sales if name is not None)])
    rows = (PlacementResults(**_results(lists[n], sales[n]), placement=n or OTHER) for n in names)
    return sorted(rows, key=lambda row: -row.shown)


def _results(lists: Sequence[tuple[int, int]], sales: Sequence[Sold]) -> dict[str, Any]:
    rate = Rate.of(sum(shown for shown, _ in lists), sum(clicked for _, clicked in lists))
    totals = (round(sum(column), 4) for column in zip(Sold(), *sales, strict=True))
    return asdict(rate) | dict(zip(Sold._fields, totals, strict=True))
