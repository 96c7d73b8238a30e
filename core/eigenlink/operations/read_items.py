"""Reading items back for their owner."""

from collections.abc import Sequence

import msgspec
import numpy as np

from eigenlink.catalogue.eligibility import dates_of, first_visits, is_older_than, is_shown, reasons
from eigenlink.domain.attributes import Value
from eigenlink.domain.ids import shown
from eigenlink.domain.times import as_seconds
from eigenlink.errors import NotFoundError
from eigenlink.models.events import Ints
from eigenlink.models.linalg import top
from eigenlink.replica import SiteReplica
from eigenlink.replica.content import read_texts_and_links


class Item(msgspec.Struct):
    item: str
    title: str | None
    text: str | None
    image: str | None
    tags: tuple[str, ...]
    published: float | None
    hidden: bool
    expires: float | None
    boost: float
    url: str | None
    links: list[str]
    attributes: dict[str, Value]
    group: str | None
    language: str | None
    available: bool
    listed: bool
    visitors: int
    first_seen: int | None
    withheld: str | None  # why no list shows it


def read_item(site: SiteReplica, item: str) -> Item:
    number = site.catalogue.number(item)
    if number is None or site.catalogue.entry(number).deleted:
        raise NotFoundError(f"there is no item {shown(item)}")
    return read_items(site, [number])[0]


def page_of_items(site: SiteReplica, start: int, count: int) -> tuple[list[Item], int | None]:
    """Items in the order that they came, and where the next page starts."""
    numbers: list[int] = []
    for number in range(start, len(site.catalogue)):
        if site.catalogue.exists(number):
            if len(numbers) == count:
                return read_items(site, numbers), number
            numbers.append(number)
    return read_items(site, numbers), None


def read_items(site: SiteReplica, numbers: Sequence[int]) -> list[Item]:
    """The site must have been refreshed."""
    items, contents = [], read_texts_and_links(site.store.items, site.catalogue, numbers)
    for number, (text, links) in zip(numbers, contents, strict=True):
        entry = site.catalogue.entry(number)
        published, expires = entry.shown_published, entry.expires
        items.append(
            Item(
                item=site.catalogue.ids[number],
                title=entry.shown_title,
                text=text or None,
                image=entry.image,
                tags=entry.tags,
                published=published and as_seconds(published),
                hidden=entry.hidden,
                expires=expires and as_seconds(expires),
                boost=entry.boost,
                url=entry.url,
                links=links,
                attributes=entry.attributes or {},
                group=entry.group,
                language=entry.language,
                available=not entry.unavailable,
                listed=bool(entry.listed),
                visitors=int(site.counts.visitors[number]),
                first_seen=int(first_visits(site, np.array([number]))[0]) or None,
                withheld="; ".join(reason.text for reason in reasons(site, number)) or None,
            )
        )
    return items


def find_items(
    site: SiteReplica, count: int, words: str = "", withheld: bool = False
) -> list[Item]:
    """The most visited lately of the items whose id or title holds all these words."""
    catalogue = site.catalogue
    found: Ints = np.arange(len(catalogue))
    if withheld:
        is_old = is_older_than(site, found, site.settings.max_age or np.inf)
        found = found[~is_shown(site, found) | (is_old & (dates_of(site, found) > 0))]
    for word in words.casefold().split()[:8]:
        texts = (
            f"{catalogue.ids[n]} {catalogue.entry(n).shown_title or ''}" for n in found.tolist()
        )
        found = found[np.array([word in text.casefold() for text in texts], bool)]
    best = found[top(site.counts.recent_popularity(found), 2 * count)].tolist()
    return read_items(site, [n for n in best if catalogue.exists(n)][:count])
