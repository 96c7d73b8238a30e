"""What is learned from purchases alone: who buys how much of what, and what is bought together."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from eigenlink.models.content import NO_CONTENT, Content
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Scorer
from eigenlink.models.popularity.counts import FrozenCounts, LiveCounts
from eigenlink.models.popularity.timeline import DAY
from eigenlink.models.ranker import Ranker

ORDER_SECONDS = 1800  # purchases that name no order are one order if they come within this time
LARGEST_ORDER = 100  # a larger one is a wholesaler's, and says nothing of what goes with what
ORDERS_FOR_CONTENT = 400
SEASON = 90 * DAY


@dataclass(frozen=True)
class Sales:
    """Each buyer's last purchase of each item, so that no one visitor can make a best seller."""

    items: Ints
    times: Ints  # Unix seconds

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, np.int32), np.zeros(0, np.uint32))

    @classmethod
    def fit(cls, purchases: Log) -> Self:
        lasts = len(purchases) - 1 - np.unique(purchases.pairs()[::-1], return_index=True)[1]
        return cls(
            purchases.items[lasts].astype(np.int32), purchases.times[lasts].astype(np.uint32)
        )

    def joined(self, later: Sales) -> Sales:
        return Sales(np.append(self.items, later.items), np.append(self.times, later.times))

    def buyers(self, size: int, since: float | None) -> Floats:
        """Each item's buyers since a time; or in the last season, with earlier ones for ties."""
        start = int(self.times.max(initial=0)) - SEASON if since is None else since
        return np.bincount(
            self.items, np.where(self.times >= start, 1, 1e-3 * (since is None)), size
        ).astype(np.float64)


@dataclass(frozen=True)
class Baskets:
    """The ranker, fitted on orders in place of visitors.

    What visitors view together is alike, and so a substitute. Orders alone show complements. Items'
    content tells what goes with things like these, but the starting weights would take it for a
    sign of what goes with them, so it is read only once there are orders enough to learn otherwise.
    """

    ranker: Ranker
    frozen: FrozenCounts
    reads_content: bool

    @classmethod
    def fit(
        cls, orders: Ints, items: Ints, n_items: int, content: Content, kept: Baskets | None
    ) -> Self | None:
        """`orders` numbers each purchase's order, and `kept` has weights that need no training.

        None if no order has two items.
        """
        pairs = np.unique(orders.astype(np.int64) * n_items + items)
        _, owners, sizes = np.unique(pairs // n_items, return_inverse=True, return_counts=True)
        rows = np.flatnonzero((sizes[owners] > 1) & (sizes[owners] <= LARGEST_ORDER))
        if not len(rows):
            return None
        rows = np.random.default_rng(0).permutation(rows)  # which came first means nothing
        users = np.unique(owners[rows], return_inverse=True)[1].astype(np.int32)
        events = History.of(pairs[rows] % n_items)
        log = Log(users, events.items.astype(np.int32), *events[1:], int(users.max()) + 1, n_items)
        reads_content = log.n_users >= ORDERS_FOR_CONTENT
        previous = kept.ranker if kept and kept.reads_content == reads_content else None
        content = content if reads_content else NO_CONTENT
        ranker = Ranker.fit(log, previous, not previous, content=content, is_ordered=False)
        return cls(ranker, FrozenCounts.of(log), reads_content)

    @cached_property
    def _counts(self) -> LiveCounts:
        return LiveCounts(self.frozen)

    def orders_with(self, items: Ints, size: int) -> Ints:
        """How many orders hold each item beside another. `size` is the catalogue's."""
        self._counts.grow(size)
        return self._counts.visitors.take(items)

    def scorer(self, cart: Ints, size: int, content: Content) -> Scorer:
        self._counts.grow(size)
        content = content if self.reads_content else NO_CONTENT
        return self.ranker.scorer(History.of(cart), self._counts, content)


def order_numbers(purchases: Log, named: Ints) -> Ints:
    """Each purchase's order. `named` numbers those that purchases name, and is else -1."""
    rows = np.flatnonzero(named < 0)
    rows = rows[purchases.users[rows].argsort(kind="stable")]
    orders, next_number, start = named.astype(np.int64), int(named.max(initial=-1)), (-1, 0.0)
    for row, user, time in zip(
        rows.tolist(), purchases.users[rows].tolist(), purchases.times[rows].tolist(), strict=True
    ):
        if user != start[0] or time - start[1] > ORDER_SECONDS:
            next_number, start = next_number + 1, (user, time)
        orders[row] = next_number
    return orders
