"""Removing events: all of a user's, or those on one item."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from eigenlink.catalogue.eligibility import is_shown
from eigenlink.domain.ids import shown
from eigenlink.domain.records import Records
from eigenlink.errors import InvalidError
from eigenlink.models.events import Bools, Ints
from eigenlink.models.popularity.interactions import withdrawals
from eigenlink.operations.confirm import Confirmations
from eigenlink.replica.site import SiteReplica
from eigenlink.storage.histories import Rewrite


def erase_user(site: SiteReplica, user: str) -> int:
    """Removes all that is held of a user, and gives the number of events that went."""
    gone = remove_events(site, [user], lambda records: np.ones(len(records), bool), overwrite=True)
    site.store.traces.erase(user)
    return gone


def take_back(site: SiteReplica, user: str, item: str, type: str | None) -> int:
    """Removes a user's events on an item: all, or those of one type."""
    if type is not None and type not in site.config.types:
        raise InvalidError(f"type {shown(type)} is not one of {', '.join(site.config.types)}")
    # Time on a page is part of the visit.
    names = site.config.types if type is None else [type, "dwell"] if type == "visit" else [type]
    types, number = [site.config.types.index(name) for name in names], site.catalogue.number(item)
    return remove_events(
        site,
        [user],
        lambda records: (
            (site.catalogue.merged(records["item"]) == number) & np.isin(records["type"], types)
        ),
    )


def remove_events(
    site: SiteReplica,
    users: Sequence[str],
    chosen: Callable[[Records], Bools],
    overwrite: bool = False,
    spare_shown: bool = False,
) -> int:
    """Removes the chosen events, with their users' votes and the items that have no other event.

    With `spare_shown`, an item that has ever been shown stays, since its address is no secret.
    """
    gone = 0

    def change(old: list[Records]) -> Rewrite:
        nonlocal gone
        site.refresh()
        catalogue, masks = site.catalogue, list(map(chosen, old))
        new = [records[~mask] for records, mask in zip(old, masks, strict=True)]
        removed = np.concatenate([records[mask] for records, mask in zip(old, masks, strict=True)])
        gone, items = len(removed), catalogue.merged(removed["item"])
        keep_ages(site, np.unique(items[removed["seconds"] <= site.counts.first_seen[items]]))
        left: set[int] = set()
        for user, before, after in zip(users, old, new, strict=True):
            numbers = np.setdiff1d(
                distinct_items(site, before), distinct_items(site, after)
            ).tolist()
            Confirmations(site).withdraw(numbers, user)
            left.update(numbers)
        orphans = [n for n in left if not (spare_shown and catalogue.entry(n).was_shown)]
        return Rewrite(
            new, lost_visitors(site, old, new), list(map(catalogue.event_numbers, orphans))
        )

    site.store.histories.rewrite(users, change, overwrite)
    return gone


def distinct_items(site: SiteReplica, records: Records) -> Ints:
    return np.unique(site.catalogue.merged(records["item"]))


def keep_ages(site: SiteReplica, items: Ints) -> None:
    """Writes down when these items were first visited, before the events that say so are gone."""
    changes: dict[int | str, dict[str, int | bool]] = {}
    rows = items.tolist(), site.counts.first_seen[items].tolist(), is_shown(site, items).tolist()
    for number, seconds, shown_now in zip(*rows, strict=True):
        entry = site.catalogue.entry(number)
        first_seen = min(1000 * seconds, entry.first_seen or 1000 * seconds)
        was_shown = shown_now or entry.was_shown
        if seconds and (first_seen, was_shown) != (entry.first_seen, entry.was_shown):
            changes[number] = {"first_seen": first_seen, "was_shown": was_shown}
    site.store.items.change_many(changes, withdrawing=True)


def lost_visitors(site: SiteReplica, old: list[Records], new: list[Records]) -> bytes:
    """The interactions that take from each item the visitors that it loses by this change."""
    before, after = (
        Counter(item for records in each for item in site.decoder.counted(records).tolist())
        for each in (old, new)
    )
    return withdrawals(np.array([*(before - after).elements()], np.intp)).tobytes()
