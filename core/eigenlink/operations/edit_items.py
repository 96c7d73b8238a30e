"""The owner's changes to the catalogue: listing, adjusting, hiding and deleting items."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal

from eigenlink.domain.events import Rejection
from eigenlink.domain.ids import shown
from eigenlink.domain.items import Entry, ItemChange
from eigenlink.domain.times import now
from eigenlink.errors import FullError, InvalidError, NotFoundError
from eigenlink.replica.site import SiteReplica

_ITEMS_PER_SCRIPT = 1000
_HIDING = {"hidden": True}


def put_items(site: SiteReplica, changes: Sequence[ItemChange | InvalidError]) -> list[Rejection]:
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
                if known in site.catalogue.unverified:  # anyone may have chosen its spelling
                    row["spelling"] = id
                if isinstance(known, int) and site.catalogue.is_unshowable[known]:
                    row["rewritten"] = True  # its words are in no index
            if "text" in row:
                row["has_text"] = bool(row["text"])
            for spelling in [known] if isinstance(known, str) else site.catalogue.spellings(known):
                fields[spelling].update(row)
        _store(site, fields)
    return rejected


def _store(site: SiteReplica, changes: dict[str, dict[str, Any]]) -> None:
    """A Redis that is full takes nothing new, but what the changes hide is hidden all the same."""
    try:
        site.store.items.change(changes)
    except FullError:
        hiding = {item: _HIDING for item, fields in changes.items() if fields.get("hidden")}
        site.store.items.change_many(hiding, withdrawing=True)
        if changes != hiding:
            raise


def _lists(site: SiteReplica, known: int | str, row: dict[str, Any]) -> bool:
    """Every row lists its item, but hiding a private page and back must not publish it."""
    if row.keys() != {"hidden"}:
        return True
    return not row["hidden"] and (isinstance(known, str) or site.catalogue.entry(known).deleted)


def unlist_item(site: SiteReplica, item: str) -> None:
    """Takes an item out of the catalogue, so that the rules for unlisted items apply to it."""
    if (number := site.catalogue.number(item)) is None:
        raise NotFoundError(f"there is no item {shown(item)}")
    # A listed page's title may rest on one visitor's word, so it goes too.
    fields = "listed", "title", "text", "has_text", "image", "tags", "published", "said_title"
    members = site.catalogue.members(number)
    site.store.items.change(dict.fromkeys(members, dict.fromkeys(fields)), withdrawing=True)


def delete_item(site: SiteReplica, item: str) -> None:
    """Forgets what is known of an item, and keeps it from every list until it is listed again."""
    number = site.catalogue.number(item)
    cleared = dict.fromkeys((*Entry.__struct_fields__, "text", "votes")) | {"deleted": True}
    spellings = [item] if number is None else site.catalogue.spellings(number)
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
