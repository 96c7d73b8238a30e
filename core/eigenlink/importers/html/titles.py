"""Titles without the site's name, which most pages carry at one end."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

_SEPARATOR = r"(?:\s+(?:[-–—·•»«/~]|::)\s+|\s*[|｜]\s*)"
_LAST_PART = re.compile(f".*\\S{_SEPARATOR}(\\S.*)", re.DOTALL)
_FIRST_PART = re.compile(f"(.+?){_SEPARATOR}\\S", re.DOTALL)
LEAST_TITLES, LEAST_SHARE = 2, 0.6


def shared_name(titles: Sequence[str]) -> str | None:
    """The part that most of these titles end in or, failing that, begin with."""
    distinct = set(titles) - {""}
    for part in _LAST_PART, _FIRST_PART:
        counts = Counter(found[1] for found in map(part.match, distinct) if found)
        for name, count in counts.most_common(1):
            if count >= max(LEAST_TITLES, LEAST_SHARE * len(distinct - {name})):
                return name
    return None


def without_name(title: str, names: Iterable[str]) -> str:
    """A title that is nothing but the site's name stays as it is."""
    for name in sorted(map(re.escape, filter(None, names)), key=len, reverse=True):
        rest = re.sub(f"{_SEPARATOR}{name}$|^{name}{_SEPARATOR}", "", title, count=1, flags=re.I)
        if rest and rest != title:
            return rest
    return title
