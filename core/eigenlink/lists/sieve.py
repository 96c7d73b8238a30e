"""Which items one request may be given."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eigenlink.models.events import Bools, Floats, Ints
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top
from eigenlink.site import Site
from eigenlink.site.catalogue import NEVER
from eigenlink.site.withholding import dates_of

POOL = 500
NO_ITEMS: Ints = np.zeros(0, np.intp)
_PRIVATE = "exclude_patterns", "unconfirmed"

Merit = Callable[[Site, Ints], Floats]


class Filters(NamedTuple):
    """The conditions that are the same for every user."""

    max_age: float | None = None
    tag: tuple[str, ...] = ()
    any_tag: tuple[str, ...] = ()
    not_tag: tuple[str, ...] = ()


def popularity(site: Site, items: Ints) -> Floats:
    # The small start gives a boost something to act on, in an item that nobody has visited.
    return (site.live.lately(items) + 0.01) * site.catalogue.boosts[items]


def within(items: Ints, members: Ints) -> Bools:
    """`np.isin` for sorted members, at a third of its cost on a request's sizes."""
    if not len(members):
        return np.zeros(len(items), bool)
    found: Bools = members.take(members.searchsorted(items), mode="clip") == items
    return found


class Sieve:
    def __init__(
        self, site: Site, filters: Filters, left_out: Ints = NO_ITEMS, only: Ints | None = None
    ) -> None:
        self.site, self._filters = site, filters
        self._left_out = np.sort(left_out)
        self._only = None if only is None else np.unique(only)

    @property
    def is_narrow(self) -> bool:
        """Whether too few of a model's own candidates are likely to pass."""
        filters = self._filters
        return bool(self._only is not None or filters.tag or filters.any_tag or filters.max_age)

    def sift(self, ranking: Ranking) -> Ranking:
        kept = self._passes(ranking.items)
        return Ranking(ranking.items[kept], ranking.scores[kept])

    def pool(self, merit: Merit = popularity) -> Ints:
        """The best few hundred items that pass, found without reading the whole catalogue."""
        site = self.site
        if self._only is not None:
            return _best(site, self._only[self._passes(self._only)], merit, 2 * POOL)
        best = site.pools.get(
            (self._filters, merit),
            site.stamp,
            site.counts.steps_end,
            lambda: _best(site, self._shown(self._candidates()), merit, POOL),
        )
        items = np.union1d(best, np.array(site.counts.recent, np.intp))
        return items[self._passes(items)]

    def everything(self) -> Ints:
        items = self._candidates()
        return items[self._passes(items)]

    def count_withheld(self) -> int:
        """How many pages would pass, but for the rules that keep private ones private."""
        catalogue, items = self.site.catalogue, self._candidates()
        items = items[(self.site.live.visitors[items] > 0) & ~self.site.is_shown(items)]
        items = items[self._matches(items) & ~within(items, self._left_out)]
        barred = items[catalogue.needs[items] == NEVER].tolist()
        return len(items) - sum(catalogue.bar(item) not in _PRIVATE for item in barred)

    def _candidates(self) -> Ints:
        if self._only is not None:
            return self._only
        tagged = self.site.catalogue.tagged
        if tags := self._filters.tag[:1] or self._filters.any_tag:
            return np.array(sorted(set().union(*(tagged.get(tag, ()) for tag in tags))), np.intp)
        return np.arange(len(self.site.catalogue))

    def _passes(self, items: Ints) -> Bools:
        kept = self.site.is_shown(items)
        if any(self._filters):
            kept &= self._matches(items)
        if len(self._left_out):
            kept &= ~within(items, self._left_out)
        if self._only is not None:
            kept &= within(items, self._only)
        return kept

    def _shown(self, items: Ints) -> Ints:
        return items[self.site.is_shown(items) & self._matches(items)]

    def _matches(self, items: Ints) -> Bools:
        filters, catalogue = self._filters, self.site.catalogue
        kept = np.ones(len(items), bool)
        if filters.max_age:
            kept &= dates_of(self.site, items) >= max(time.time() - filters.max_age * 86_400, 0)
        if filters.tag or filters.any_tag or filters.not_tag:
            numbers = items.tolist()
            passing = set(numbers)

            def having(tag: str) -> set[int]:
                return passing & catalogue.tagged.get(tag, set())  # costs the smaller set's size

            for tag in filters.tag:
                passing = having(tag)
            for tag in filters.not_tag:
                passing -= having(tag)
            if filters.any_tag:
                passing = set().union(*map(having, set(filters.any_tag)))
            kept &= np.fromiter(map(passing.__contains__, numbers), bool, len(numbers))
        return kept


def _best(site: Site, items: Ints, merit: Merit, count: int) -> Ints:
    return items[top(merit(site, items), count)] if len(items) > count else items
