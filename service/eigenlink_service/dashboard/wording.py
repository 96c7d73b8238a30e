"""Numbers, times and text, as people say and type them."""

import re
import time
from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Any

_BLANKS = r"[\s\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]"


def trimmed(typed: str) -> str:
    """Without the spaces and invisible marks that come along at either end of pasted text."""
    return re.sub(f"^{_BLANKS}+|(?<!{_BLANKS}){_BLANKS}+$", "", typed)


def number(value: float) -> str:
    return f"{value:,.0f}"


def money(value: float) -> str:
    return f"{value:,.2f}"


def brief(value: float) -> str:
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3)):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{unit}"
    return f"{value:.3g}"


def counted(value: float, noun: str) -> str:
    return f"{number(value)} {noun}{'' if round(value) == 1 else 's'}"


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.1%}".replace(".0%", "%")


def change(share: float) -> str:
    return f"{share:+,.0%}".replace("-", "−")


def size(count: float) -> str:
    scaled = brief(count)
    return f"{scaled[:-1]} {scaled[-1].replace('B', 'G')}B" if count >= 1000 else f"{count:.0f} B"


def duration(seconds: float) -> str:
    for noun, length in (("year", 31_557_600), ("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(seconds // length, noun)
    return counted(max(seconds, 1), "second")


def ago(moment: float) -> str:
    passed = time.time() - moment
    return "just now" if passed < 10 else f"{duration(passed)} ago"


def utc(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M:%S} UTC"


def minute(moment: float) -> str:
    when = datetime.fromtimestamp(moment, UTC)
    return f"{when.day} {when:%b %Y, %H:%M}"


def day(when: date) -> str:
    return f"{when.day} {when:%b}"


def sentence(message: str) -> str:
    """An error's message, with a full stop. A setting's name keeps its small letter."""
    start = message[:1] if "_" in message.partition(" ")[0] else message[:1].upper()
    return f"{start}{message[1:].removesuffix('.')}."


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1].rstrip()}…"


def address(item: str) -> str:
    return item.removeprefix("https://").removeprefix("http://")


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each
    for each in (
        number,
        money,
        brief,
        counted,
        percent,
        change,
        size,
        duration,
        ago,
        utc,
        minute,
        day,
        sentence,
        cut,
        address,
    )
}
