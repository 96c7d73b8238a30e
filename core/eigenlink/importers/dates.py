"""Respell the times that people write as the Unix or ISO 8601 times that the API takes."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from dateutil import parser

from eigenlink.importers.report import AmbiguousError

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?")
_COMPACT = re.compile(r"(19|20)\d{6}(\d{6})?")  # 20260304 and 20260304101500
_GROUPED = re.compile(r"\d{1,3}([,.\s]\d{3}){3,}")  # a Unix time that a spreadsheet has formatted
_DAY_AND_MONTH = re.compile(r"(?<![\d./:-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_CLOCK = re.compile(r"(?:(?<=/\d{4}):|(?<![\d:+/-]))(\d\d?):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
# JavaScript's "GMT+0100 (CET)", whose sign dateutil would turn round.
_ZONE_WORDS = re.compile(r"(GMT|UTC)(?=[+-])|\(.*\)$")


def as_they_are(cells: Sequence[Any]) -> Sequence[Any] | None:
    """A whole column at once, where it holds only Unix times or only ISO ones."""
    try:
        numbers = list(map(float, cells))
        return numbers if min(numbers) > 1e8 and max(numbers) < 1e13 else None
    except TypeError, ValueError, OverflowError:
        pass
    try:
        for cell in cells:
            datetime.fromisoformat(cell)
    except TypeError, ValueError:
        return None
    return None if any(map(str.isdigit, cells)) else cells


def in_milliseconds(cell: Any) -> Any:
    """Unix microseconds and nanoseconds as milliseconds, and any other cell as it is."""
    if type(cell) in (int, float) and 1e14 <= cell < 1e19:
        return cell / (1e3 if cell < 1e17 else 1e6)
    return cell


def with_day(day: object, time: object) -> object:
    """One time from two cells, where the second may hold just the time of day."""
    if isinstance(day, str) and isinstance(time, str | None) and (not time or ":" in time[:3]):
        return f"{day} {time or ''}".strip()
    return time


def from_spreadsheet(cells: Sequence[Any]) -> list[float | None] | None:
    """Unix times, where every cell is a day of 1980 to 2099 as a spreadsheet counts them."""
    try:
        days = [float(cell.replace(",", ".")) if cell else None for cell in cells]
    except AttributeError, ValueError:
        return None
    if not any(days) or not all(day is None or 29_221 <= day < 73_051 for day in days):
        return None
    return [day and round((day - 25_569) * 86_400) for day in days]


class Dates:
    """One file's times. A day above 12 settles which of day and month comes first."""

    def __init__(self, order: str | None) -> None:
        self.order = order

    def learn_order(self, cells: Iterable[Any]) -> None:
        for cell in cells:
            if self.order:
                return
            if isinstance(cell, str) and (found := _DAY_AND_MONTH.search(cell)):
                first, second = int(found[1]), int(found[3])
                if min(first, second) <= 12 < max(first, second):
                    self.order = "dmy" if first > second else "mdy"

    def respell(self, text: str) -> float | str:
        if _COMPACT.fullmatch(text):
            text = f"{text[:4]}-{text[4:6]}-{text[6:8]}T{text[8:] or '00'}"
        if _GROUPED.fullmatch(text):
            text = re.sub(r"\D", "", text)
        if _NUMBER.fullmatch(text):
            return float(in_milliseconds(float(text.replace(",", "."))))
        try:
            return datetime.fromisoformat(text).isoformat()
        except ValueError:
            pass
        try:
            return parse_written(_DAY_AND_MONTH.sub(self._year_first, text[:100])).isoformat()
        except (ValueError, ArithmeticError) as error:
            raise ValueError("is not a date, or has a zone that is not UTC or an offset") from error

    def _year_first(self, found: re.Match[str]) -> str:
        day, month, year = int(found[1]), int(found[3]), int(found[4])
        if self.order is None and day != month and max(day, month) <= 12:
            raise AmbiguousError("could be day or month first: pass --date-order dmy or mdy")
        if self.order == "mdy":
            day, month = month, day
        if year < 100:
            year += 1900 if year >= 80 else 2000
        return datetime(year, month, day).date().isoformat()


def parse_written(text: str) -> datetime:
    """A time with its year first or its month in words, such as 13/Jan/2026:10:00:00 +0100."""
    # Parsing takes 100 µs, so it is done once for each hour and the rest is added.
    if clock := _CLOCK.search(text):
        past = int(clock[2]) * 60 + float((clock[3] or "0").replace(",", "."))
        hour = f"{text[: clock.start()]} {clock[1]}:00{text[clock.end() :]}"
        return _parse(hour) + timedelta(seconds=past)
    return _parse(text)


@lru_cache(maxsize=1 << 14)
def _parse(text: str) -> datetime:
    text = _ZONE_WORDS.sub("", text)
    # dateutil fills in what is left out: two different fillings show whether anything was.
    one, other = (
        parser.parse(text, default=filling, tzinfos=_zone)
        for filling in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if one != other:
        raise ValueError("not a whole date")
    return one


def _zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("abbreviations such as CST name several zones")
    return offset
