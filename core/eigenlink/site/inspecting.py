"""What an owner looks up by hand. Each answer is short, however large the site."""

from typing import NamedTuple

import numpy as np

from eigenlink.errors import NotFoundError
from eigenlink.ids import shown
from eigenlink.items import ItemChange
from eigenlink.models.events import Ints
from eigenlink.models.linalg import top
from eigenlink.site.listing import Item, read_items
from eigenlink.site.site import Site
from eigenlink.site.users import HeldEvent, held_events
from eigenlink.site.withholding import dates_of
from eigenlink.store.records import CHUNK_RECORDS, replay_order
from eigenlink.times import DAY, now


class Latest(NamedTuple):
    events: list[HeldEvent]  # newest first
    total: int


def latest_events(site: Site, user: str, count: int) -> Latest:
    """The last of a user's events to arrive. The sealed part of the history is not read."""
    head = site.look(user).head
    records = head.records[-count:]
    events = held_events(site, records[replay_order(records)[::-1]])
    return Latest(events, len(head.records) + head.chunks * CHUNK_RECORDS)


def find_items(site: Site, count: int, words: str = "", withheld: bool = False) -> list[Item]:
    """The most visited lately of the items whose id or title holds all these words."""
    catalogue = site.catalogue
    found: Ints = np.arange(len(catalogue))
    if withheld:
        dates, oldest = dates_of(site, found), now() - (site.settings.max_age or np.inf) * DAY
        found = found[~site.is_shown(found) | ((dates > 0) & (dates < oldest / 1000))]
    for word in words.casefold().split()[:8]:
        texts = (
            f"{catalogue.ids[n]} {catalogue.entry(n).shown_title or ''}" for n in found.tolist()
        )
        found = found[np.array([word in text.casefold() for text in texts], bool)]
    best = found[top(site.live.lately(found), 2 * count)].tolist()
    return read_items(
        site, [n for n in best if catalogue.bar(n) not in ("deleted", "alias")][:count]
    )


def adjust_item(site: Site, change: ItemChange) -> None:
    """Changes an item without listing it, so that boosting a private page never shows it."""
    item, fields = change.checked()
    if (number := site.catalogue.number(item)) is None:
        raise NotFoundError(f"there is no item {shown(item)}")
    # Hiding or boosting takes next to no room, so it works while Redis is full.
    site.store.items.change(dict.fromkeys(site.catalogue.members(number), fields), withdrawing=True)
