"""The owner's changes to the catalogue: listing, adjusting, hiding and deleting items."""

from collections.abc import Sequence
from typing import Any, Literal

from eigenlink.catalogue.index import NO_ENTRY, Catalogue
from eigenlink.domain.attributes import MAX_ATTRIBUTES, Value
from eigenlink.domain.events import Rejection
from eigenlink.domain.ids import page_key, shown
from eigenlink.domain.items import DESCRIBED, Entry, ItemChange
from eigenlink.domain.times import now
from eigenlink.errors import FullError, InvalidError, NotFoundError
from eigenlink.replica.site import SiteReplica

_ITEMS_PER_SCRIPT = 1000
_HIDING = {"hidden": True}


def put_items(site: SiteReplica, changes: Sequence[ItemChange | InvalidError]) -> list[Rejection]:
    """Lists these items, and gives the cause for each row that it could not take."""
    rejected = []
    for start in range(0, len(changes), _ITEMS_PER_SCRIPT):
        site.sync()
        batch = _Listing(site.catalogue)
        for index, change in enumerate(changes[start : start + _ITEMS_PER_SCRIPT], start):
            try:
                if isinstance(change, InvalidError):
                    raise change
                batch.add(*change.checked())
            except InvalidError as error:
                rejected.append(Rejection(index, str(error)))
        if batch.fields:
            _store(site, batch.fields)
        if batch.moves_events:
            site.store.jobs.request_recount()
    return rejected


class _Listing:
    """Rows that are stored in one step, as the fields to change by stored id."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.fields: dict[str, dict[str, Any]] = {}
        self.moves_events = False  # a page with events has become an item's `url`, or ceased to be
        self._catalogue, self._new_ids = catalogue, dict[str, str]()

    def add(self, id: str, row: dict[str, Any]) -> None:
        catalogue = self._catalogue
        if (number := catalogue.number(id)) is None:
            entry = NO_ENTRY
            spellings = [self._new_ids.setdefault(page_key(id, catalogue.rules.own_sites), id)]
        else:
            entry, spellings = catalogue.entry(number), catalogue.spellings(number)
        earlier = self.fields.get(spellings[0], {})
        if "attributes" in row:
            row["attributes"] = _attribute_changes(entry, earlier, row["attributes"])
        # Every row lists its item, but hiding a private page and back must not publish it.
        if row.keys() != {"hidden"} or (not row["hidden"] and (number is None or entry.deleted)):
            row |= {"listed": now(), "deleted": None, "gone": None}
            if entry.unverified and not entry.url:  # anyone may have chosen its spelling
                row["spelling"] = id
            if number is not None and catalogue.is_unshowable[number]:
                row["rewritten"] = True  # its words are in no index
        if row.get("url", entry.url) != entry.url:
            self.moves_events |= any(
                url and catalogue.has_page(url) for url in (row["url"], entry.url)
            )
        self.fields |= dict.fromkeys(spellings, earlier | row)


def _attribute_changes(
    entry: Entry, earlier: dict[str, Any], changes: dict[str, Value | None] | None
) -> dict[str, Value | None]:
    """A row's changes, on top of an earlier row's. None clears every attribute."""
    pending: dict[str, Value | None] = earlier.get("attributes", {})
    held: dict[str, Value | None] = {**(entry.attributes or {}), **pending}
    changes = dict.fromkeys(held) if changes is None else changes
    count = sum(value is not None for value in (held | changes).values())
    if count > MAX_ATTRIBUTES:
        raise InvalidError(f"the item would have {count} attributes; the limit is {MAX_ATTRIBUTES}")
    return pending | changes


def _store(site: SiteReplica, changes: dict[str, dict[str, Any]]) -> None:
    """A Redis that is full takes nothing new, but what the changes hide is hidden all the same."""
    try:
        site.store.items.change(changes)
    except FullError:
        hiding = {item: _HIDING for item, fields in changes.items() if fields.get("hidden")}
        site.store.items.change_many(hiding, withdrawing=True)
        if changes != hiding:
            raise


def unlist_item(site: SiteReplica, item: str) -> None:
    """Takes an item out of the catalogue, so that the rules for unlisted items apply to it."""
    if (number := site.catalogue.number(item)) is None:
        raise NotFoundError(f"there is no item {shown(item)}")
    # A listed page's title may rest on one visitor's word, so it goes too.
    fields = *DESCRIBED, "said_title"
    members = site.catalogue.members(number)
    site.store.items.change(dict.fromkeys(members, dict.fromkeys(fields)), withdrawing=True)


def delete_item(site: SiteReplica, item: str) -> None:
    """Forgets what is known of an item, and keeps it from every list until it is listed again."""
    number = site.catalogue.number(item)
    cleared = dict.fromkeys((*Entry.__struct_fields__, "text", "links", "votes")) | {
        "deleted": True
    }
    spellings = [item] if number is None else site.catalogue.spellings(number)
    # Later visits to its page must not bring it back as an item of its own.
    if number is not None and (url := site.catalogue.entry(number).url):
        spellings += [] if site.catalogue.shares_url(number) else [url]
    site.store.items.change(dict.fromkeys(spellings, cleared), withdrawing=True)


def adjust_item(site: SiteReplica, change: ItemChange) -> None:
    """Changes an item without listing it, so that boosting a private page never shows it."""
    item, fields = change.checked()
    if (number := site.catalogue.number(item)) is None:
        raise NotFoundError(f"there is no item {shown(item)}")
    # Hiding or boosting takes next to no room, so it works while Redis is full.
    site.store.items.change(dict.fromkeys(site.catalogue.members(number), fields), withdrawing=True)


def withhold_item(site: SiteReplica, item: str, reason: Literal["hidden", "unverified"]) -> None:
    """Keeps an item out of lists without listing it, even if it is new to the site."""
    number = site.catalogue.number(item)
    spellings = [item] if number is None else site.catalogue.spellings(number)
    site.store.items.change({spelling: {reason: True} for spelling in spellings})
