"""The owner's side of the catalogue: listing items, deleting them, and reading them back."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from eigenlink.errors import FullError, InvalidError, NotFoundError
from eigenlink.events import Rejection
from eigenlink.ids import shown
from eigenlink.items import Entry, ItemChange
from eigenlink.site.site import Site
from eigenlink.site.withholding import first_visits, reasons
from eigenlink.times import as_seconds, now

_ITEMS_PER_SCRIPT = 1000
_HIDING = {"hidden": True}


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
    listed: bool
    visitors: int
    first_seen: int | None
    withheld: str | None  # why no list shows it


def put_items(site: Site, changes: Sequence[ItemChange | InvalidError]) -> list[Rejection]:
    """Lists these items, and gives the cause for each row that it could not take."""
    rejected, checked = [], []
    for index, change in enumerate(changes):
        try:
            if isinstance(change, InvalidError):
                raise change
            checked.append(change.checked())
        except InvalidError as error:
            rejected.append(Rejection(index, str(error)))
    for start in range(0, len(checked), _ITEMS_PER_SCRIPT):
        site.sync()
        ids, rows = zip(*checked[start : start + _ITEMS_PER_SCRIPT], strict=True)
        fields: dict[str, dict[str, Any]] = defaultdict(dict)
        for id, known, row in zip(ids, site.catalogue.resolve(ids), rows, strict=True):
            if _lists(site, known, row):
                row |= {"listed": now(), "deleted": None}
                if known in site.catalogue.strangers:  # a stranger may have chosen its spelling
                    row["spelling"] = id
                if isinstance(known, int) and site.catalogue.unshowable[known]:
                    row["rewritten"] = True  # its words are in no index
            if "text" in row:
                row["has_text"] = bool(row["text"])
            for spelling in [known] if isinstance(known, str) else site.catalogue.spellings(known):
                fields[spelling].update(row)
        _store(site, fields)
    return rejected


def _store(site: Site, changes: dict[str, dict[str, Any]]) -> None:
    """A Redis that is full takes nothing new, but what the changes hide is hidden all the same."""
    try:
        site.store.items.change(changes)
    except FullError:
        hiding = {item: _HIDING for item, fields in changes.items() if fields.get("hidden")}
        site.store.items.change_many(hiding, withdrawing=True)
        if changes != hiding:
            raise


def _lists(site: Site, known: int | str, row: dict[str, Any]) -> bool:
    """Every row lists its item, but hiding a private page and back must not publish it."""
    if row.keys() != {"hidden"}:
        return True
    return not row["hidden"] and (isinstance(known, str) or site.catalogue.entry(known).deleted)


def unlist_item(site: Site, item: str) -> None:
    """Takes an item out of the catalogue, so that the rules for unlisted items apply to it."""
    if (number := site.catalogue.number(item)) is None:
        raise NotFoundError(f"there is no item {shown(item)}")
    # A listed page's title may rest on one visitor's word, so it goes too.
    fields = "listed", "title", "text", "has_text", "image", "tags", "published", "said_title"
    members = site.catalogue.members(number)
    site.store.items.change(dict.fromkeys(members, dict.fromkeys(fields)), withdrawing=True)


def delete_item(site: Site, item: str) -> None:
    """Forgets what is known of an item, and keeps it from every list until it is listed again."""
    number = site.catalogue.number(item)
    cleared = dict.fromkeys((*Entry.__struct_fields__, "text", "votes")) | {"deleted": True}
    spellings = [item] if number is None else site.catalogue.spellings(number)
    site.store.items.change(dict.fromkeys(spellings, cleared), withdrawing=True)


def read_item(site: Site, item: str) -> Item:
    number = site.catalogue.number(item)
    if number is None or site.catalogue.entry(number).deleted:
        raise NotFoundError(f"there is no item {shown(item)}")
    return read_items(site, [number])[0]


def page_of_items(site: Site, start: int, count: int) -> tuple[list[Item], int | None]:
    """Items in the order that they came, and where the next page starts."""
    numbers: list[int] = []
    for number in range(start, len(site.catalogue)):
        if site.catalogue.bar(number) not in ("deleted", "alias"):
            if len(numbers) == count:
                return read_items(site, numbers), number
            numbers.append(number)
    return read_items(site, numbers), None


def read_items(site: Site, numbers: Sequence[int]) -> list[Item]:
    """The site must have been looked at."""
    items = []
    for number, text in zip(numbers, site.store.items.texts(numbers), strict=True):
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
                listed=bool(entry.listed),
                visitors=int(site.live.visitors[number]),
                first_seen=int(first_visits(site, np.array([number]))[0]) or None,
                withheld="; ".join(reason.text for reason in reasons(site, number)) or None,
            )
        )
    return items
