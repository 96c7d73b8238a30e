"""The counts that are current to the last event: visitors, trends, and what follows what.

They count steps. A step is a user's first event on an item, so a reload never makes a trend. The
clock is the number of steps, so an old log that is imported behaves as it did when it was live.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.events import Floats, Ints, Log
from eigenlink.models.linalg import top
from eigenlink.models.links import Links, LinkTable, Records, links_of

DEPTH = 4
# `before` holds the user's preceding items, most recent first, then -1.
STEP = np.dtype([("item", "<i4"), ("time", "<u4"), ("before", "<i4", (DEPTH,))])

HALF_LIVES = np.array([10.0, 100.0, 1_000.0, 10_000.0, 100_000.0])  # in steps
LATELY = 3  # the half-life that "most visited lately" uses
LEADERS = (0, 20, 40, 40, 30)  # how many of the hottest items trend, at each half-life
LATEST = 32  # the items of so many steps trend too, which covers the time between two elections
LINK_STEPS = 2_000_000  # links are rebuilt from this many of a log's last steps
# A crawler's walk would wash every trend out. So past this many events, a user's steps count a
# visitor and no more. In the feed, such a step has `QUIET` in place of the item before it.
CRAWL_EVENTS, QUIET = 5000, -2
FEW = 100  # up to so many steps, a loop is quicker than arrays


def step_rows(log: Log) -> Ints:
    """Where the log's steps are: each user's first event on an item, unless it is a dislike."""
    pairs = log.users.astype(np.int64) * log.n_items + log.items
    firsts = np.sort(np.unique(pairs, return_index=True)[1])
    return firsts[log.weights[firsts] >= 0]


def steps_of(log: Log) -> Records:
    """The log's steps, in order."""
    by_user = log.users.argsort(kind="stable")
    users, items = log.users[by_user], log.items[by_user]
    moved = np.ones(len(log), bool)
    moved[1:] = (users[1:] != users[:-1]) | (items[1:] != items[:-1])
    users, items = users[moved], items[moved]
    place = np.empty(len(log), np.int32)
    place[by_user] = moved.cumsum() - 1

    rows = step_rows(log)
    steps, here = np.empty(len(rows), STEP), place[rows]
    steps["item"], steps["time"] = log.items[rows], log.times[rows]
    walked = (np.arange(len(users)) - users.searchsorted(users))[here]
    for back in range(DEPTH):
        steps["before"][:, back] = np.where(
            walked > back, items.take(here - back - 1, mode="clip"), -1
        )
    return steps


@dataclass(frozen=True)
class Counts:
    """A snapshot of `Live`, which processes can share."""

    clock: int
    visitors: Ints
    first_seen: Ints
    last_seen: Ints
    heat: Floats
    latest: Ints
    links: LinkTable

    @classmethod
    def empty(cls) -> Self:
        none, heat = np.zeros(0, np.int32), np.zeros((0, len(HALF_LIVES)))
        links = LinkTable(np.zeros(1, np.int64), np.zeros(0, np.int64))
        never = none.astype(np.uint32)
        return cls(0, none, never, never, heat, none, links)

    @classmethod
    def of(cls, log: Log) -> "Counts":
        crawled = np.zeros(len(log), bool)
        for user in np.flatnonzero(np.bincount(log.users) > CRAWL_EVENTS):
            crawled[np.flatnonzero(log.users == user)[CRAWL_EVENTS:]] = True
        if not crawled.any():
            return cls.after(steps_of(log), log.n_items)
        live, rows = Live(cls.after(steps_of(log.take(~crawled)), log.n_items)), step_rows(log)
        live.count_visitors(log.items[rows[crawled[rows]]], log.times[rows[crawled[rows]]])
        return live.snapshot()

    @classmethod
    def after(cls, steps: Records, n_items: int) -> "Counts":
        """The counts once these steps have been taken."""
        live, recent = Live(cls.empty()), steps[-LINK_STEPS:]
        live.grow(n_items)
        if len(steps):
            live._count_many(steps)
        live.links = Links(LinkTable.of(*links_of(recent["item"], recent["before"])))
        return live.snapshot()


class Live:
    """One process's view of the counts: a snapshot, and the steps taken since.

    An item's heat is `Σ 2^((step − clock) / half-life)` over its steps. What is kept is the
    logarithm of `Σ 2^(step / half-life)`, which changes only when that item is visited.
    """

    def __init__(self, counts: Counts) -> None:
        self.clock = counts.clock
        self.now = int(counts.last_seen.max(initial=0))  # the site's time, never the wall's
        self.visitors = counts.visitors.copy()
        self.first_seen = counts.first_seen.copy()
        self.last_seen = counts.last_seen.copy()
        self.links = Links(counts.links)
        self._heat = counts.heat.copy()
        self._size = len(self.visitors)
        self._latest: list[int] = counts.latest.tolist()
        self._leaders: Ints = np.zeros(0, np.intp)
        self._elect(np.arange(self._size))

    def add(self, steps: Records) -> None:
        """Count these steps, which may bring new items."""
        if len(steps) > FEW:
            self._count_many(steps)
            self.links.add_many(steps["item"], steps["before"])
            return
        columns = steps["item"].tolist(), steps["time"].tolist(), steps["before"].tolist()
        for item, time, before in zip(*columns, strict=True):
            self.grow(max(item, *before) + 1)
            self._count_one(item, time)
            self.links.add_one(item, before)

    def count_visitors(self, items: Ints, times: Ints | Floats) -> None:
        """Count one more visitor of each item, and leave the trends and links as they are."""
        np.add.at(self.visitors, items, np.int32(1))
        self.first_seen[items[self.first_seen[items] == 0]] = np.iinfo(np.uint32).max
        np.minimum.at(self.first_seen, items, times.astype(np.uint32))

    def grow(self, n_items: int) -> None:
        """Make room for this many items."""
        if n_items > len(self.visitors):
            more = max(n_items - len(self.visitors), len(self.visitors) // 4)
            self.visitors = np.pad(self.visitors, (0, more))
            self.first_seen = np.pad(self.first_seen, (0, more))
            self.last_seen = np.pad(self.last_seen, (0, more))
            self._heat = np.pad(self._heat, ((0, more), (0, 0)), constant_values=-np.inf)
        self._size = max(self._size, n_items)

    def withdraw(self, items: Ints) -> None:
        """Forget one visitor of each item, and an average visitor's share of its heat."""
        items, gone = np.unique(items[items < self._size], return_counts=True)
        left = np.maximum(self.visitors[items] - gone, 0)
        with np.errstate(divide="ignore"):
            self._heat[items] += np.log2(left / np.maximum(self.visitors[items], 1))[:, None]
        self.visitors[items] = left
        self._latest = [item for item in self._latest if self.visitors[item]]
        self._elect(items)

    def heat(self, items: Ints) -> Floats:
        """Items by half-lives: the number of visitors, with the earlier ones faded."""
        heat: Floats = np.exp2(self._heat.take(items, 0) - self.clock / HALF_LIVES)
        return heat

    def lately(self, items: Ints) -> Floats:
        """How much each item is visited lately. On a young site, every visitor is recent."""
        half_life = HALF_LIVES[LATELY]
        faded = np.exp2(self._heat[items, LATELY] - self.clock / half_life)
        youth = min(max(2 - 2 * self.clock / half_life, 0.0), 1.0)
        lately: Floats = youth * self.visitors[items] + (1 - youth) * faded
        return lately

    def trending(self) -> Ints:
        """The hottest items and the last ones opened. Some come twice."""
        return np.concatenate((self._leaders, np.array(self._latest, np.intp)))

    def snapshot(self) -> Counts:
        return Counts(
            clock=self.clock,
            visitors=self.visitors[: self._size].copy(),
            first_seen=self.first_seen[: self._size].copy(),
            last_seen=self.last_seen[: self._size].copy(),
            heat=self._heat[: self._size].copy(),
            latest=np.array(self._latest, np.int32),
            links=self.links.table(),
        )

    def _count_one(self, item: int, time: int) -> None:
        self.clock += 1
        self.now = max(self.now, time)
        self.visitors[item] += 1
        if not 0 < self.first_seen.item(item) <= time:
            self.first_seen[item] = time
        self.last_seen[item] = max(self.last_seen.item(item), time)
        heat = self._heat[item]
        np.logaddexp2(heat, self.clock / HALF_LIVES, heat)
        self._latest.append(item)
        del self._latest[:-LATEST]
        if self.clock % LATEST == 0:
            self._elect(np.array(self._latest))

    def _count_many(self, steps: Records) -> None:
        self.grow(int(max(steps["item"].max(), steps["before"].max())) + 1)
        items, which = np.unique(steps["item"], return_inverse=True)
        self.clock += len(steps)
        self.now = max(self.now, int(steps["time"].max()))
        self.count_visitors(steps["item"], steps["time"])
        np.maximum.at(self.last_seen, steps["item"], steps["time"])
        ago = np.arange(1 - len(steps), 1)
        faded = np.stack([np.bincount(which, np.exp2(ago / life)) for life in HALF_LIVES], 1)
        with np.errstate(divide="ignore"):
            added = np.log2(faded) + self.clock / HALF_LIVES
        self._heat[items] = np.logaddexp2(self._heat[items], added)
        self._elect(np.append(items, np.array(self._latest, np.intp)))
        self._latest = (self._latest + steps["item"][-LATEST:].tolist())[-LATEST:]

    def _elect(self, visited: Ints) -> None:
        """Find the hottest items. Fading keeps their order, so only a visit can make a new one."""
        pool = np.unique(np.append(self._leaders, visited))
        pool = pool[self.visitors[pool] > 0]
        best = [top(heat, n) for heat, n in zip(self._heat[pool].T, LEADERS, strict=True) if n]
        self._leaders = pool[np.unique(np.concatenate(best))]
