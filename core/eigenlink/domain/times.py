"""The rules for times. Inside the product a time is whole Unix milliseconds."""

import re
import time
from datetime import UTC, datetime

from eigenlink.domain.ids import shown
from eigenlink.errors import InvalidError

DAY = 86_400_000
MOST_DAYS = 366  # that a list of what is popular can look back
EARLIEST = 315_532_800_000  # 1980
LATEST = 4_102_444_800_000  # 2100; a stored time holds its seconds in 32 bits
# No time that is accepted in seconds is this large, and none in milliseconds is this small.
_MILLISECONDS_FROM = 100_000_000_000
_LONGEST = 100  # characters
_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]+)?")


def now() -> int:
    return time.time_ns() // 1_000_000


def parse_time(value: float | str, field: str = "time", latest: int = LATEST) -> int:
    """Unix seconds or milliseconds, or ISO 8601 (UTC where it names no zone), as milliseconds."""
    if isinstance(value, str) and len(value) > _LONGEST:
        raise InvalidError(f"{field} {shown(value[:_LONGEST])} is too long to be a time")
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            raise InvalidError(
                f"{field} {shown(value)} is not Unix seconds or milliseconds, or ISO 8601"
            ) from None
        millis = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000
    else:
        number = float(value) if isinstance(value, str) else value
        millis = number if number >= _MILLISECONDS_FROM else number * 1000
    if not millis >= EARLIEST:
        raise InvalidError(f"{field} {shown(value)} is before 1980")
    if millis > latest:
        limit = "after 2099" if latest == LATEST else "more than a day ahead"
        raise InvalidError(f"{field} {shown(value)} is {limit}")
    return round(millis)


def as_seconds(millis: int) -> float:
    """A time as answers give it: Unix seconds, with a fraction only where there is one."""
    return millis / 1000 if millis % 1000 else millis // 1000


def apart(one: int, other: int) -> int:
    """The milliseconds between two readings of the clock.

    A stored reading from when the clock was far ahead thus counts as long past, where a plain
    difference would hold work back until that date came.
    """
    return abs(one - other)
