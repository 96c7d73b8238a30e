"""Reading a site's events for a fit, in memory that doesn't grow with their number.

Every history is read, a block at a time. All events count towards the items' totals, and the latest
are kept for the models to learn from.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from eigenlink.domain.events import DISLIKE, RATING
from eigenlink.domain.records import RECORD, Records, replay_order
from eigenlink.models.events import Bools, Ints, Log
from eigenlink.models.grouping import first_rows
from eigenlink.models.popularity.timeline import CLOCK_SKEW
from eigenlink.models.popularity.totals import Totals
from eigenlink.replica.decoding import redated
from eigenlink.replica.site import SiteReplica
from eigenlink.storage.caches import ACTIVE_USERS

# What a model can learn depends on the evidence for each item, so the window follows the catalogue.
EVENTS_PER_ITEM, LEAST_EVENTS, MOST_EVENTS = 50, 4_000_000, 12_000_000
RARE_EVENTS = 1_000_000  # ratings, dislikes and purchases are kept from further back
BLOCK_EVENTS = 500_000


class SiteLog(NamedTuple):
    log: Log
    sequences: Ints  # each event's place in the order of arrival
    types: Ints
    flags: Ints
    active_users: list[str]  # the most recent last
    totals: Totals | None  # of all events, if the log holds only some

    def without(self, is_left_out: Bools) -> SiteLog:
        """The log without the events on these items, such as pages that can never be shown."""
        kept = ~is_left_out[self.log.items]
        if kept.all():
            return self
        columns = self.sequences[kept], self.types[kept], self.flags[kept]
        return SiteLog(self.log.take(kept), *columns, self.active_users, self.totals)


class UserRecords(NamedTuple):
    records: Records
    users: Ints  # for each record

    def take(self, rows: Ints | Bools) -> UserRecords:
        return UserRecords(self.records[rows], self.users[rows])

    def recency(self) -> Ints:
        """For each record, a number that is its own, and that is larger for a later one."""
        recency: Ints = self.records["seconds"].astype(np.uint64) << 32 | self.records["sequence"]
        return recency


def read_site_log(site: SiteReplica, last_sequence: int | None = None) -> SiteLog:
    """The site's latest events, of those that had arrived by a point in its sequence."""
    counters = site.store.jobs.counters()
    last_sequence = counters.sequence if last_sequence is None else last_sequence
    site.sync()
    catalogue, decoder = site.catalogue, site.decoder
    wanted = EVENTS_PER_ITEM * (len(catalogue) - int(catalogue.is_unshowable.sum()))
    size = min(max(wanted, LEAST_EVENTS), MOST_EVENTS)
    window = Window(size, [RATING, DISLIKE, site.config.type_number("purchase")])
    totals = Totals(len(catalogue)) if counters.events > size else None
    active, users_read = ActiveUsers(), 0
    for names, block in _blocks(site.store.histories.scan()):
        block = block.take(block.records["sequence"] <= last_sequence)
        if totals:
            totals.add(decoder.log(*block.take(replay_order(block.records))))
        active.add(names, block)
        window.add(UserRecords(block.records, block.users + users_read))
        users_read += len(names)
    records, users = window.drain()
    columns = records["sequence"].copy(), records["type"].copy(), records["flags"].copy()
    return SiteLog(decoder.log(records, _by_arrival(users)), *columns, active.names, totals)


class Window:
    """The latest `size` events, and the latest `RARE_EVENTS` of some types."""

    def __init__(self, size: int, rare_types: list[int]) -> None:
        self._size, self._rare_types = size, rare_types
        self._blocks = [UserRecords(np.zeros(0, RECORD), np.zeros(0, np.int32))]
        self._floor = self._rare_floor = self._added = 0

    def add(self, block: UserRecords) -> None:
        self._blocks.append(self._within(block))
        self._added += len(self._blocks[-1].users)
        if self._added > self._size // 4:
            self._prune()

    def drain(self) -> UserRecords:
        """The events, in the order of their replay."""
        self._prune()
        whole, self._blocks = UserRecords(*map(np.concatenate, zip(*self._blocks, strict=True))), []
        return whole.take(replay_order(whole.records))

    def _prune(self) -> None:
        self._added = 0
        if sum(len(block.users) for block in self._blocks) <= self._size:
            return
        rare = [block.recency()[self._is_rare(block)] for block in self._blocks]
        self._rare_floor = _nth_largest(rare, RARE_EVENTS)
        self._floor = _nth_largest([block.recency() for block in self._blocks], self._size)
        for at, block in enumerate(self._blocks):
            self._blocks[at] = self._within(block)

    def _within(self, block: UserRecords) -> UserRecords:
        recency = block.recency()
        is_kept = (recency >= self._floor) | self._is_rare(block) & (recency >= self._rare_floor)
        return block if is_kept.all() else block.take(is_kept)

    def _is_rare(self, block: UserRecords) -> Bools:
        return np.isin(block.records["type"], self._rare_types)


class ActiveUsers:
    """The users with the latest events, the most recent last."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._recency: Ints = np.zeros(0, np.uint64)

    def add(self, names: list[str], block: UserRecords) -> None:
        latest = np.zeros(len(names), np.uint64)
        np.maximum.at(latest, block.users, block.recency())
        names, recency = self.names + names, np.append(self._recency, latest)
        kept = recency.argsort()[-ACTIVE_USERS:]
        kept = kept[recency[kept] > 0]
        self.names, self._recency = [names[at] for at in kept.tolist()], recency[kept]


def _blocks(histories: Iterable[tuple[str, bytes]]) -> Iterator[tuple[list[str], UserRecords]]:
    """Whole histories, with the names of their users by position."""
    names, ends, packed = list[str](), [0], bytearray()

    def block() -> UserRecords:
        users = np.arange(len(names), dtype=np.int32).repeat(np.diff(ends) // RECORD.itemsize)
        return UserRecords(redated(np.frombuffer(packed, RECORD), CLOCK_SKEW), users)

    for name, stored in histories:
        if len(packed) >= BLOCK_EVENTS * RECORD.itemsize:
            yield names, block()
            names, ends, packed = [], [0], bytearray()
        packed += stored
        names.append(name)
        ends.append(len(packed))
    yield names, block()


def _by_arrival(users: Ints) -> Ints:
    """Users numbered as they first came, so that a fit doesn't depend on Redis's own order."""
    arrivals = users[np.sort(first_rows(users))]
    positions = np.zeros(users.max(initial=-1) + 1, np.int32)
    positions[arrivals] = np.arange(len(arrivals))
    return positions[users]


def _nth_largest(parts: list[Ints], n: int) -> int:
    """0 if there are fewer."""
    if len(values := np.concatenate(parts)) < n:
        return 0
    values.partition(-n)
    return int(values[-n])
