"""A chart's geometry, in percent of its box: it stretches to any width, and its text does not."""

import math
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from eigenlink.analytics.report import DayStats

LEAST_DAYS = 14


class Bar(NamedTuple):
    day: date
    value: float
    x: float
    y: float


class Chart(NamedTuple):
    days: list[date]
    top: float
    width: float  # of a day
    columns: list[Bar]  # the days that have a value


def chart_of(days: Sequence[DayStats], field: str) -> Chart:
    """The days before the site had any traffic are left out."""
    first = next((at for at, day in enumerate(days) if day.events or day.shown), len(days))
    days = days[max(min(first, len(days) - LEAST_DAYS), 0) :]
    values = [getattr(day, field) for day in days]
    top, width = _round_up(max(filter(None, values), default=2)), 100 / len(days)
    if field == "rate":
        top = min(top, 1)
    columns = [
        Bar(day.day, value, round(at * width, 2), round(100 - 100 * value / top, 2))
        for at, (day, value) in enumerate(zip(days, values, strict=True))
        if value is not None
    ]
    return Chart([day.day for day in days], top, round(width, 2), columns)


def _round_up(value: float) -> float:
    """To a number whose half is round too."""
    unit: float = 10 ** math.floor(math.log10(value))
    return next(step * unit for step in (2, 4, 6, 8, 10) if step * unit >= value)
