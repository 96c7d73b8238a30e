"""Rows with no time of their own, which the store can't tell from new events.

A row that the user already has is skipped, so an import can be run again. A rating never overrides
one whose time is known, and replaces an undated one in place.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from eigenlink.domain.events import RATING, UNDATED
from eigenlink.domain.records import RECORD, Records, millis_of, replay_order
from eigenlink.importers.batches import Events
from eigenlink.models.events import Bools, Ints
from eigenlink.replica import SiteReplica
from eigenlink.storage.histories import Rewrite

_USERS_PER_REWRITE = 200


@dataclass(frozen=True)
class _Held:
    """A batch's rows beside what its users hold. A key stands for a user, an item and a type."""

    rows: Records  # with the site's item numbers
    keys: NDArray[np.int64]
    records: Records  # those with a row's key, oldest first
    record_keys: NDArray[np.int64]


def new_undated(site: SiteReplica, events: Events) -> tuple[Events, int]:
    """Of undated rows, those to store; and how many stored ratings the others have replaced."""
    held = _held(site, events)
    rows, keys, records = held.rows, held.keys, held.records
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    latest = np.zeros(len(firsts), np.intp)
    np.maximum.at(latest, groups, np.arange(len(keys)))
    is_new = np.zeros(len(rows), bool)
    is_new[firsts] = ~np.isin(keys[firsts], held.record_keys)

    # Two stays of different length are two events, and so are two purchases of different value.
    was_valued = (records["type"] != RATING) & (records["value"] > 0)
    values = set(zip(held.record_keys[was_valued], records["value"][was_valued], strict=True))
    for row in np.flatnonzero((rows["type"] != RATING) & (rows["value"] > 0)):
        is_new[row] = (valued := (keys[row], rows["value"][row])) not in values
        values.add(valued)
    is_new[list(events.orders)] = True  # the store knows an order that it has

    was_rating = records["type"] == RATING
    rated, ratings = held.record_keys[was_rating], records[was_rating]
    standing = dict(zip(rated.tolist(), ratings["value"].tolist(), strict=True))
    # A browser's event brings no time either, but it happened when it arrived.
    dated = set(rated[ratings["flags"] != UNDATED].tolist())
    changes: dict[str, dict[int, float]] = defaultdict(dict)
    last = latest[rows["type"][latest] == RATING]
    for row, key, value in zip(
        last, keys[last].tolist(), rows["value"][last].tolist(), strict=True
    ):
        if standing.get(key, value) != value and key not in dated:
            changes[events.users[rows["user"][row]]][int(rows["item"][row])] = value
    users = list(changes)
    for start in range(0, len(users), _USERS_PER_REWRITE):
        some = users[start : start + _USERS_PER_REWRITE]
        site.store.histories.rewrite(some, partial(_rated, site, [changes[u] for u in some]))

    final = events.table.copy()
    final["value"] = np.where(rows["type"] == RATING, rows["value"][latest[groups]], rows["value"])
    return events.with_table(final).take(is_new), sum(map(len, changes.values()))


def new_exported(site: SiteReplica, events: Events) -> Events:
    """Of an export's rows, those to store. The nth of equal rows is new if fewer are held."""
    held = _held(site, events)

    def identities(keys: Ints, table: Records) -> zip[tuple[int, int, float]]:
        return zip(keys.tolist(), millis_of(table).tolist(), table["value"].tolist(), strict=True)

    counts = Counter(identities(held.record_keys, held.records))
    have = np.array([counts[identity] for identity in identities(held.keys, held.rows)])
    is_new: Bools = (events.ordinals == 0) | (events.ordinals > have)
    is_new[list(events.orders)] = True
    return events.take(is_new)


def _held(site: SiteReplica, events: Events) -> _Held:
    packed = [stored.records.tobytes() for stored in site.store.histories.read_many(events.users)]
    site.sync()  # afterwards, so that the catalogue has every item in them
    unknown: dict[str, int] = {}
    numbers = [
        unknown.setdefault(each, len(site.catalogue) + len(unknown)) if type(each) is str else each
        for each in site.catalogue.resolve(events.items)
    ]
    rows = events.table.copy()
    rows["item"] = np.array(numbers)[rows["item"]]
    keys = _keys(rows["user"], rows["item"], rows["type"])

    records = np.frombuffer(b"".join(packed), RECORD)
    owners = np.arange(len(packed)).repeat([len(each) // RECORD.itemsize for each in packed])
    record_keys = _keys(owners, site.catalogue.merged(records["item"]), records["type"])
    ordered = np.sort(keys)
    wanted = np.flatnonzero(
        ordered.take(ordered.searchsorted(record_keys), mode="clip") == record_keys
    )
    wanted = wanted[replay_order(records[wanted])]
    return _Held(rows, keys, records[wanted], record_keys[wanted])


def _keys(users: Ints, items: Ints, types: Ints) -> NDArray[np.int64]:
    return users.astype(np.int64) << 40 | items.astype(np.int64) << 8 | types


def _rated(site: SiteReplica, changes: list[dict[int, float]], histories: list[Records]) -> Rewrite:
    """The histories with these items' standing ratings changed."""
    histories = [records.copy() for records in histories]
    for records, ratings in zip(histories, changes, strict=True):
        order = replay_order(records)
        order = order[records["type"][order] == RATING]
        places = dict(
            zip(site.catalogue.merged(records["item"][order]).tolist(), order, strict=True)
        )
        for item in ratings.keys() & places.keys():
            if records["flags"][places[item]] == UNDATED:  # a dated one may have come meanwhile
                records["value"][places[item]] = ratings[item]
    return Rewrite(histories)
