"""Candidate generation: the few hundred items worth scoring for one user.

Only the neighbours of the user's own items are read, so the cost never follows the catalogue.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from eigenlink.models.embeddings.items import ItemEmbeddings
from eigenlink.models.events import Floats, Ints
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.popularity.transitions import KINDS
from eigenlink.models.ranker.profile import RECENT_ITEMS

CANDIDATES = 300
LAST_ITEMS = 5  # the transitions from this many of the user's latest items count

RECENCY = (1 + 2 * 0.7 ** np.arange(RECENT_ITEMS, dtype=np.float32))[:, None]
TRANSITION_WEIGHTS = np.outer(0.5 ** np.arange(LAST_ITEMS), [4, 1, 1, 0.5]).ravel()


class SourceWeights(NamedTuple):
    """What the best item from each source is worth, when there are more than `CANDIDATES`."""

    direct: float
    indirect: float
    transitions: float
    trending: float


WITH_ORDER, WITHOUT_ORDER = SourceWeights(1.5, 0.5, 1, 1), SourceWeights(1.5, 0.5, 0.15, 0.03)


class Ties(NamedTuple):
    """How strongly some items are tied to the user's. Each array has a column for each item."""

    direct: Floats  # a row for each of the user's items: the strength as its direct neighbour
    indirect: Floats
    transitions: Floats  # a row for each of the last items and each kind of transition


class Neighbourhood:
    """The neighbours of a user's items, and the transitions from the latest ones."""

    def __init__(self, embeddings: ItemEmbeddings, counts: LiveCounts, items: Ints) -> None:
        rows, table = embeddings.rows(items), embeddings.neighbours
        self._counts, self._direct = counts, table.direct
        self._neighbours = table.items.take(rows, 0).astype(np.intp)
        self._strengths = table.strengths.take(rows, 0).astype(np.float32)
        self._transitions, sources = counts.transitions.leaving(items[:LAST_ITEMS].tolist())
        self._kinds = KINDS * sources + self._transitions["kind"]
        # A cell for each item. Only cells that were just written are read, so it is never cleared.
        self._scratch = np.empty(len(counts.visitors) + 1, np.intp)

    def candidates(self, seen: Ints, is_ordered: bool) -> Ints:
        """The most promising of these items and of those that trend, less the seen ones."""
        found = self._neighbours.ravel(), self._transitions["item"], self._counts.trending(), seen
        pool = np.concatenate(found, dtype=np.intp)
        # An item's slot is one of its positions in the pool, which tells items apart with no sort.
        self._scratch[pool] = np.arange(len(pool))
        ends = [*accumulate(map(len, found))]
        slots = self._scratch.take(pool)
        neighbours, followers, trending, left_out = map(
            slots.__getitem__, map(slice, [0, *ends[:-1]], ends, strict=True)
        )

        promise = self._promise(neighbours, followers, len(pool), is_ordered)
        promise[:, left_out] = 0
        weights = WITH_ORDER if is_ordered else WITHOUT_ORDER
        total = weights[:3] / promise.max(1, initial=1e-9) @ promise
        total[trending] += weights.trending
        total[left_out] = 0
        chosen = (total > 0).nonzero()[0]
        if len(chosen) > CANDIDATES:
            chosen = chosen.take(total.take(chosen).argpartition(-CANDIDATES)[-CANDIDATES:])
        items: Ints = pool.take(chosen)
        return items

    def extended(self, candidates: Ints, items: Ints) -> tuple[Ints, Ints]:
        """The candidates followed by the other items, and the position of each item in them."""
        self._scratch[items] = -1
        self._scratch[candidates] = np.arange(len(candidates))
        positions = self._scratch.take(items)
        others = (positions < 0).nonzero()[0]
        positions[others] = np.arange(len(candidates), len(candidates) + len(others))
        return np.concatenate((candidates, items.take(others))), positions

    def ties(self, items: Ints) -> Ties:
        # Ties to any other item fall into one spare column, which is then cut off.
        columns, width = self._scratch, len(items) + 1
        columns[self._neighbours] = columns[self._transitions["item"]] = len(items)
        columns[items] = np.arange(len(items))

        strengths = np.zeros((len(self._neighbours), 2, width), np.float32)
        cells = columns.take(self._neighbours)
        cells[:, self._direct :] += width
        cells += np.arange(0, strengths.size, 2 * width)[:, None]
        strengths.ravel()[cells] = self._strengths

        cells = self._kinds * width + columns.take(self._transitions["item"])
        counts = np.bincount(cells, self._transitions["weight"], LAST_ITEMS * KINDS * width)
        transitions = counts.astype(np.float32).reshape(-1, width)
        return Ties(strengths[:, 0, :-1], strengths[:, 1, :-1], transitions[:, :-1])

    def _promise(self, neighbours: Ints, followers: Ints, size: int, is_ordered: bool) -> Floats:
        """For each slot: its summed strength as a direct and indirect neighbour, and follower."""
        strengths, neighbours = self._strengths, neighbours.reshape(self._strengths.shape)
        if is_ordered:
            strengths = strengths * RECENCY[: len(strengths)]
        promise = np.empty((3, size))
        for row, part in enumerate((slice(self._direct), slice(self._direct, None))):
            promise[row] = np.bincount(
                neighbours[:, part].ravel(), strengths[:, part].ravel(), size
            )
        counts = self._transitions["weight"] * TRANSITION_WEIGHTS.take(self._kinds)
        promise[2] = np.sqrt(np.bincount(followers, counts, size))
        return promise
