"""Why no list shows an item, in words for the site's owner."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from eigenlink.models.events import Ints
from eigenlink.site.remarks import NETWORKS_TO_AGREE
from eigenlink.site.site import Site
from eigenlink.times import DAY, now

Rule = Literal[
    "deleted",
    "hidden",
    "expired",
    "catalogue_only",
    "exclude_patterns",
    "unconfirmed",
    "min_visitors",
    "max_age",
]


class Reason(NamedTuple):
    rule: Rule
    text: str
    setting: str | None = None  # the one that would change it


def reasons(site: Site, number: int) -> list[Reason]:
    """Every rule that keeps this item out of the site's lists, as of the last look."""
    return list(_reasons(site, number))


def dates_of(site: Site, items: Ints) -> Ints:
    """When each item was published, or else first visited or listed, in seconds."""
    dates, listed = site.catalogue.dates[items], site.catalogue.listed[items]
    return np.where(dates > 0, dates, _earlier(listed, first_visits(site, items)))


def first_visits(site: Site, items: Ints) -> Ints:
    """When each item was first visited, in seconds, even if that event is gone; or else 0."""
    return _earlier(site.catalogue.first_seen[items], site.live.first_seen[items])


def _earlier(one: Ints, other: Ints) -> Ints:
    """The earlier of each pair of times, where 0 stands for none."""
    return np.where((other == 0) | ((one > 0) & (one < other)), one, other)


def _reasons(site: Site, number: int) -> Iterator[Reason]:
    catalogue, settings = site.catalogue, site.settings
    entry = catalogue.entry(number)
    if entry.deleted:
        yield Reason("deleted", "it was deleted")
    if entry.hidden:
        yield Reason("hidden", "it is hidden")
    if entry.expires and entry.expires <= now():
        yield Reason("expired", "it has expired")
    if not entry.listed:
        yield from _reasons_while_unlisted(site, number)
    date = 1000 * int(dates_of(site, np.array([number]))[0])
    if settings.max_age and 0 < date < now() - settings.max_age * DAY:
        text = f"it is {(now() - date) / DAY:,.0f} days old, and max_age is {settings.max_age:g}"
        yield Reason("max_age", text, "max_age")


def _reasons_while_unlisted(site: Site, number: int) -> Iterator[Reason]:
    catalogue = site.catalogue
    if site.settings.catalogue_only:
        text = "catalogue_only is set, and it is not listed"
        yield Reason("catalogue_only", text, "catalogue_only")
    if pattern := catalogue.patterns.first_match(catalogue.ids[number]):
        text = f"it matches {pattern} in exclude_patterns"
        yield Reason("exclude_patterns", text, "exclude_patterns")
    if catalogue.doubted[number]:
        text = (
            "its visitors came under the public key: it must be listed, or be on an allowed "
            f"origin and be opened from {NETWORKS_TO_AGREE} different networks"
        )
        yield Reason("unconfirmed", text, "allowed_origins")
    if (has := site.live.visitors[number]) < (needs := catalogue.floors[number]):
        text = f"it has {has} of the {needs} visitors that it needs (min_visitors)"
        yield Reason("min_visitors", text, "min_visitors")
