"""Candidates that items' own words and links suggest, which need no traffic."""

import numpy as np

from eigenlink.models.content import Content
from eigenlink.models.content.model import ALIKE_IN_WORDS, MENTIONS, RELATIONS
from eigenlink.models.events import Floats, Ints
from eigenlink.models.graph import MOST_WEIGHT
from eigenlink.models.linalg import top
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.popularity.transitions import NEXT
from eigenlink.models.ranker.candidates import LAST_ITEMS

CONTENT_CANDIDATES = 200
FRESH_CANDIDATES = 50
STAND_INS = 16  # the items most like the last one lend it their followers and their mentions
FADING = 0.7
_FADINGS = FADING ** np.arange(LAST_ITEMS, dtype=np.float32)

# The rows of `ContentNeighbourhood.ties`: each relation from the last item, each from the earlier
# ones, and then these.
FOLLOWS_ALIKE, MENTIONED_BY_ALIKE, IS_HUB = range(2 * RELATIONS, ROWS := 2 * RELATIONS + 3)
_LATER_ROWS = np.array([FOLLOWS_ALIKE, MENTIONED_BY_ALIKE, IS_HUB])
# What the best item in each row is worth, when there are more than `CONTENT_CANDIDATES`.
ROW_WORTH = np.array([1.5, 0.7, 2, 0.5, 3, 1, 1.5, 0.7, 1, 0.2, 1, 0.3, 1, 1, 0.3])


class ContentNeighbourhood:
    """The items that are related to a user's latest ones, as a list of weighted findings."""

    def __init__(self, content: Content, counts: LiveCounts, items: Ints) -> None:
        edges, sources = content.relations.leaving(items[:LAST_ITEMS].tolist())
        weights, kinds = edges["weight"] / MOST_WEIGHT, edges["kind"]
        alike = np.flatnonzero((sources == 0) & (kinds == ALIKE_IN_WORDS))
        alike = alike[top(weights[alike], STAND_INS)]
        stand_ins, likeness = edges["item"][alike].tolist(), weights[alike]
        follows, leaders = counts.transitions.leaving(stand_ins)
        mentions, writers = content.relations.leaving(stand_ins)
        (nexts,) = (follows["kind"] == NEXT).nonzero()
        (named,) = (mentions["kind"] == MENTIONS).nonzero()
        hubs = content.model.hubs
        self._items = np.concatenate(
            (edges["item"], follows["item"][nexts], mentions["item"][named], hubs), dtype=np.intp
        )
        self._rows = np.concatenate(
            (
                kinds + RELATIONS * (sources > 0),
                _LATER_ROWS.repeat((len(nexts), len(named), len(hubs))),
            )
        )
        self._weights = np.concatenate(
            (
                weights * _FADINGS.take(sources),
                follows["weight"][nexts] * (likeness**2).take(leaders.take(nexts)),
                likeness.take(writers.take(named)),
                np.ones(len(hubs)),
            )
        )
        self._content, self._sources = content, items[:LAST_ITEMS]
        self._scratch = np.empty(len(counts.visitors) + 1, np.intp)  # as in `Neighbourhood`

    def candidates(self, left_out: Ints) -> Ints:
        """The most promising of these items, and the nearest of those newer than the model."""
        fresh = self._content.fresh_near(self._sources, _FADINGS, FRESH_CANDIDATES)
        pool = np.concatenate((self._items, fresh, left_out))
        self._scratch[pool] = np.arange(len(pool))
        slots, found = self._scratch.take(pool), len(self._items)
        peaks = np.full(ROWS, 1e-9)
        np.maximum.at(peaks, self._rows, self._weights)
        promise = self._weights * (ROW_WORTH / peaks).take(self._rows)
        total = np.bincount(slots[:found], promise, len(pool)).astype(float, copy=False)
        total[slots[found : found + len(fresh)]] = np.inf
        total[slots[found + len(fresh) :]] = 0
        chosen = (total > 0).nonzero()[0]
        if len(chosen) > (most := CONTENT_CANDIDATES + len(fresh)):
            chosen = chosen.take(total.take(chosen).argpartition(-most)[-most:])
        items: Ints = pool.take(chosen)
        return items

    def ties(self, items: Ints) -> Floats:
        """Rows by items: the summed weight of the findings."""
        columns, width = self._scratch, len(items) + 1
        columns[self._items] = len(items)
        columns[items] = np.arange(len(items))
        sums = np.bincount(
            self._rows * width + columns.take(self._items), self._weights, ROWS * width
        )
        return sums.astype(np.float32).reshape(ROWS, width)[:, :-1]
