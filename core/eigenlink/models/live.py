"""The counts that are current to the last event: visitors, trends, and what follows what.

They count steps. A step is a user's first event on an item, dislikes aside, so a reload never makes
a trend. The clock is the number of steps, so an old log that is imported behaves as it did when it
was live. Dates matter only for steps that are far behind the others, which fade by their age.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.events import Floats, Ints, Log
from eigenlink.models.linalg import top
from eigenlink.models.links import Links, LinkTable, Records, links_of
from eigenlink.models.timeline import CLOCK_SKEW, DAY, HOUR, count_bygone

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
LATE = HOUR  # a step that is dated so far behind the site's time is back-filled
# Where steps fade by their age, a month is worth the half-life of "most visited lately".
STEPS_A_SECOND = HALF_LIVES[LATELY] / (30 * DAY)
MOST_HALVINGS = 16  # by age; the oldest steps count for next to nothing, but keep their order
FEW = 100  # up to so many steps, a loop is quicker than arrays


def step_rows(log: Log) -> Ints:
    """Where the log's steps are: each user's first event on an item that is no dislike."""
    visits = np.flatnonzero(log.weights >= 0)
    return np.sort(visits[np.unique(log.pairs()[visits], return_index=True)[1]])


def steps_of(log: Log) -> Records:
    """The log's steps, in order. A dislike is no part of a user's path."""
    if (log.weights < 0).any():
        log = log.take(log.weights >= 0)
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
            live._count_many(steps, count_bygone(steps["time"]))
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
            self.grow(int(max(steps["item"].max(), steps["before"].max())) + 1)
            site_times = np.maximum.accumulate(np.maximum(steps["time"], self.now))
            is_late = site_times - steps["time"] > LATE
            if not is_late.all():
                self._count_many(steps[~is_late])
            if is_late.any():
                self._count_late(steps["item"][is_late], steps["time"][is_late])
            self.links.add_many(steps["item"], steps["before"])
            return
        columns = steps["item"].tolist(), steps["time"].tolist(), steps["before"].tolist()
        for item, time, before in zip(*columns, strict=True):
            self.grow(max(item, *before) + 1)
            if self.now - time > LATE:
                self._count_late(np.array([item]), np.array([time], np.uint32))
            else:
                self._count_one(item, time)
            self.links.add_one(item, before)

    def rewind(self, present: int) -> None:
        """Bring back any times that were counted while the machine's clock was ahead."""
        if self.now > present + CLOCK_SKEW:
            self.now = present
            np.minimum(self.first_seen, present, out=self.first_seen)
            np.minimum(self.last_seen, present, out=self.last_seen)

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
        """How much each item is visited lately. On a young site, only old visits fade."""
        half_life = HALF_LIVES[LATELY]
        lately: Floats = np.exp2(self._heat[items, LATELY] - self.clock / half_life)
        if youth := min(max(2 - 2 * self.clock / half_life, 0.0), 1.0):
            # As it is kept, heat has at least 1 for each step, unless that has faded by its age.
            recent = np.minimum(self.visitors[items], np.exp2(self._heat[items, LATELY]))
            lately = youth * recent + (1 - youth) * lately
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

    def _count_many(self, steps: Records, bygone: int = 0) -> None:
        """Count steps in their order. The first `bygone` also fade by their age."""
        self.clock += len(steps)
        self.now = max(self.now, int(steps["time"].max()))
        self._count(steps["item"], steps["time"], np.arange(len(steps))[::-1], bygone)
        self._latest = (self._latest + steps["item"][bygone:][-LATEST:].tolist())[-LATEST:]

    def _count_late(self, items: Ints, times: Ints) -> None:
        """Count back-filled steps. The clock stands still, so that they wash no trend out."""
        self._count(items, times, np.zeros(len(items), np.intp), len(items))

    def _count(self, visited: Ints, times: Ints, steps_ago: Ints, bygone: int) -> None:
        self.count_visitors(visited, times)
        np.maximum.at(self.last_seen, visited, times)
        items, which = np.unique(visited, return_inverse=True)
        ages = (self.now - times[:bygone]) * STEPS_A_SECOND
        for column, half_life in enumerate(HALF_LIVES):
            halvings = steps_ago / half_life
            halvings[:bygone] += np.minimum(ages / half_life, MOST_HALVINGS)
            with np.errstate(divide="ignore"):
                added = np.log2(np.bincount(which, np.exp2(-halvings))) + self.clock / half_life
            self._heat[items, column] = np.logaddexp2(self._heat[items, column], added)
        self._elect(np.append(items, np.array(self._latest, np.intp)))

    def _elect(self, visited: Ints) -> None:
        """Find the hottest items. Fading keeps their order, so only a visit can make a new one."""
        pool = np.unique(np.append(self._leaders, visited))
        pool = pool[self.visitors[pool] > 0]
        best = [top(heat, n) for heat, n in zip(self._heat[pool].T, LEADERS, strict=True) if n]
        self._leaders = pool[np.unique(np.concatenate(best))]
