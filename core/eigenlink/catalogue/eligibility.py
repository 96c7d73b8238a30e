"""The one place that says whether an item may be shown, and why not.

Some rules block an item whatever its traffic. The catalogue applies those when an item or a setting
changes, and keeps the outcome in columns. The others depend on the live counts or on the time.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import numpy as np

from eigenlink.domain.ids import is_page, is_url, is_within, site_of, sites_of
from eigenlink.domain.items import Entry
from eigenlink.domain.patterns import PagePatterns
from eigenlink.domain.settings import Settings
from eigenlink.domain.times import DAY, now
from eigenlink.domain.votes import NETWORKS_TO_AGREE
from eigenlink.models.events import Bools, Ints
from eigenlink.models.popularity.counts import LiveCounts

if TYPE_CHECKING:
    from eigenlink.catalogue.index import Catalogue

BlockReason = Literal[
    "deleted",
    "hidden",
    "expired",
    "unavailable",
    "gone",
    "not_in_sources",
    "catalogue_only",
    "unconfirmed",
    "exclude_patterns",
]
# The public key must not learn that an item exists if one of these blocks it.
PRIVATE = frozenset(
    {"deleted", "hidden", "gone", "not_in_sources", "unconfirmed", "exclude_patterns"}
)


class Rules:
    """The rules that block items, under one site's settings.

    `read_areas` are the folders of the site that a source has read to their end, as URLs.
    """

    def __init__(self, settings: Settings, read_areas: Sequence[str] = ()) -> None:
        self.settings, self.read_areas = settings, read_areas
        self.own_sites = sites_of(settings.allowed_origins)
        self.patterns = PagePatterns(settings.exclude_patterns, settings.allowed_origins)

    def block_reasons(self, item: str, entry: Entry, matches: bool) -> Iterator[BlockReason]:
        """`matches` says whether `patterns` covers the item, which is slow to find out."""
        if entry.deleted:
            yield "deleted"
        if entry.hidden:
            yield "hidden"
        if entry.expires and entry.expires <= now():
            yield "expired"
        if entry.unavailable:
            yield "unavailable"
        if not entry.listed:
            yield from self._reasons_if_unlisted(item, entry)
        if matches and not entry.is_listed_by_owner:
            yield "exclude_patterns"

    def _reasons_if_unlisted(self, item: str, entry: Entry) -> Iterator[BlockReason]:
        if entry.gone:
            yield "gone"
        elif any(is_within(item, area) for area in self.read_areas):
            yield "not_in_sources"
        if self.settings.catalogue_only:
            yield "catalogue_only"
        if entry.unverified and not (entry.agreed and self.is_own(item)):
            yield "unconfirmed"

    def min_visitors(self, item: str) -> int:
        """How many different visitors an unlisted item needs to be shown."""
        return max(self.settings.min_visitors, 1) if is_page(item) else 1

    def is_own(self, item: str) -> bool:
        return site_of(item) in self.own_sites

    def is_foreign(self, item: str) -> bool:
        """Whether this is a page of another site, which browsers alone can never get shown."""
        return is_url(item) and not self.is_own(item)


class CountedItems(Protocol):
    """A site's catalogue with its live counts."""

    @property
    def catalogue(self) -> Catalogue: ...

    @property
    def counts(self) -> LiveCounts: ...


def is_shown(site: CountedItems, items: Ints) -> Bools:
    """Which of these items are not blocked, and have enough visitors."""
    has_visitors = site.counts.visitors.take(items) >= site.catalogue.min_visitors.take(items)
    return has_visitors & ~site.catalogue.is_blocked.take(items)


def is_older_than(site: CountedItems, items: Ints, days: float) -> Bools:
    return dates_of(site, items) < max((now() - days * DAY) / 1000, 0)


def may_steer(site: CountedItems, items: Ints, public: bool) -> Bools:
    """Which of these items a caller may name to shape a list.

    What a model knows of a page with one visitor is that visitor's history. So the public key can't
    name a page that is private or has too few visitors. No key can name an unlisted page whose
    visitors have all been erased, which an older model may still know.
    """
    catalogue, visitors = site.catalogue, site.counts.visitors[items]
    if public:
        return (visitors >= catalogue.min_visitors[items]) & ~catalogue.is_private[items]
    return visitors >= np.minimum(catalogue.min_visitors[items], 1)


def dates_of(site: CountedItems, items: Ints) -> Ints:
    """When each item was published, or else first visited or listed, in seconds."""
    published, listed = site.catalogue.published[items], site.catalogue.listed[items]
    return np.where(published > 0, published, _earlier(listed, first_visits(site, items)))


def first_visits(site: CountedItems, items: Ints) -> Ints:
    """When each item was first visited, in seconds, even if that event is gone; or else 0."""
    return _earlier(site.catalogue.first_seen[items], site.counts.first_seen[items])


class Reason(NamedTuple):
    rule: BlockReason | Literal["min_visitors", "max_age"]
    text: str  # for the site's owner
    setting: str | None = None  # the one that would change it


def reasons(site: CountedItems, number: int) -> Iterator[Reason]:
    """Every rule that keeps this item out of the site's lists."""
    catalogue, one = site.catalogue, np.array([number])
    for rule in catalogue.block_reasons(number):
        yield _explained(
            rule, catalogue.rules, catalogue.entry(number).url or catalogue.ids[number]
        )
    if (has := site.counts.visitors[number]) < (needs := catalogue.min_visitors[number]):
        text = f"it has {has} of the {needs} visitors that it needs (min_visitors)"
        yield Reason("min_visitors", text, "min_visitors")
    max_age, date = catalogue.rules.settings.max_age, 1000 * int(dates_of(site, one)[0])
    if max_age and date and is_older_than(site, one, max_age)[0]:
        text = f"it is {(now() - date) / DAY:,.0f} days old, and max_age is {max_age:g}"
        yield Reason("max_age", text, "max_age")


def _explained(rule: BlockReason, rules: Rules, item: str) -> Reason:
    match rule:
        case "deleted":
            return Reason(rule, "it was deleted")
        case "hidden":
            return Reason(rule, "it is hidden")
        case "expired":
            return Reason(rule, "it has expired")
        case "unavailable":
            return Reason(rule, "it is not available")
        case "gone":
            return Reason(rule, "its page is gone, redirected or closed to search engines")
        case "not_in_sources":
            text = "the site has been read to its end, and no source lists it as a page to show"
            return Reason(rule, text, "sources")
        case "catalogue_only":
            return Reason(rule, "catalogue_only is set, and it is not listed", rule)
        case "exclude_patterns":
            return Reason(rule, f"it matches {rules.patterns.first_match(item)} in {rule}", rule)
        case "unconfirmed":
            text = (
                "its visitors came under the public key: it must be listed, or be on an allowed "
                f"origin and be opened from {NETWORKS_TO_AGREE} different networks"
            )
            return Reason(rule, text, "allowed_origins")


def _earlier(one: Ints, other: Ints) -> Ints:
    """The earlier of each pair of times, where 0 stands for none."""
    return np.where((other == 0) | ((one > 0) & (one < other)), one, other)
