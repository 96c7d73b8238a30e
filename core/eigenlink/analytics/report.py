"""A site's statistics over its last days."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise
from statistics import median
from typing import Annotated

from msgspec import Meta

from eigenlink.analytics.counts import Day
from eigenlink.analytics.lift import Comparison, Rate

OTHER = "(other)"  # the placements past a day's limit
GROWTH_DAYS = 14


class Placement(Rate):
    placement: str


class DayStats(Rate):
    day: date
    events: Annotated[int, Meta(description="Those that arrived on this day.")]
    redis_bytes: int | None
    placements: list[Placement]


class Report(Rate):
    placements: Annotated[list[Placement], Meta(description="The most shown first.")]
    days: Annotated[list[DayStats], Meta(description="In UTC, ending today.")]
    lift: Annotated[
        Comparison | None,
        Meta(description="The latest comparison, within these days. Null without one."),
    ]
    comparisons: Annotated[
        list[Comparison], Meta(description="The last ten, newest first, each from start to end.")
    ]


def report_of(stored: Sequence[Day], latest: Comparison | None, every: list[Comparison]) -> Report:
    by_placement = defaultdict(list)
    for day in stored:
        for name, counts in day.lists.items():
            by_placement[name].append(counts)
    totals = {name: _summed(counts) for name, counts in by_placement.items()}
    return Report(
        *_rate(totals.values()),
        _placements(totals),
        [
            DayStats(
                *_rate(day.lists.values()),
                date(1970, 1, 1) + timedelta(day.day),
                day.events,
                day.memory or None,
                _placements(day.lists),
            )
            for day in stored
        ],
        latest,
        every,
    )


def daily_growth(days: Sequence[DayStats]) -> float | None:
    """Redis's bytes a day, lately: the median, so that one import is not taken for a trend."""
    known = [(at, day.redis_bytes) for at, day in enumerate(days[-GROWTH_DAYS:]) if day.redis_bytes]
    steps = [(after - before) / (end - start) for (start, before), (end, after) in pairwise(known)]
    return median(steps) if len(steps) >= 3 else None


def _placements(lists: Mapping[str, tuple[int, int]]) -> list[Placement]:
    rows = (Placement(*_rate([counts]), name or OTHER) for name, counts in lists.items())
    return sorted(rows, key=lambda row: -row.shown)


def _rate(counts: Iterable[tuple[int, int]]) -> tuple[int, int, float | None]:
    rate = Rate.of(*_summed(list(counts)))
    return rate.shown, rate.clicked, rate.rate


def _summed(counts: Sequence[tuple[int, int]]) -> tuple[int, int]:
    return sum(shown for shown, _ in counts), sum(clicked for _, clicked in counts)
