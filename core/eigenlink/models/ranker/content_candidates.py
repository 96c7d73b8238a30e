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

# The rows of `ContentNeighbourhood.ties`: each relation from the last item, each from the earlier
# ones, and then these.
FOLLOWS_ALIKE, MENTIONED_BY_ALIKE, IS_HUB = range(2 * RELATIONS, ROWS := 2 * RELATIONS + 3)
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
        is_next, is_mention = follows["kind"] == NEXT, mentions["kind"] == MENTIONS
        hubs = content.model.hubs
        findings = (
            (edges["item"], kinds + RELATIONS * (sources > 0), weights * FADING**sources),
            (
                follows["item"][is_next],
                FOLLOWS_ALIKE,
                (follows["weight"] * likeness[leaders] ** 2)[is_next],
            ),
            (mentions["item"][is_mention], MENTIONED_BY_ALIKE, likeness[writers[is_mention]]),
            (hubs, IS_HUB, np.ones(len(hubs))),
        )
        self._items = np.concatenate([found for found, _, _ in findings], dtype=np.intp)
        self._rows = np.concatenate([np.full(len(found), row) for found, row, _ in findings])
        self._weights = np.concatenate([weights for _, _, weights in findings])
        self._content, self._sources = content, items[:LAST_ITEMS]
        self._scratch = np.empty(len(counts.visitors) + 1, np.intp)  # as in `Neighbourhood`

    def candidates(self, left_out: Ints) -> Ints:
        """The most promising of these items, and the nearest of those newer than the model."""
        taste = FADING ** np.arange(len(self._sources)) @ self._content.vectors(self._sources)
        fresh = self._content.fresh_near(
            taste.astype(np.float32), FRESH_CANDIDATES if taste.any() else 0
        )
        pool = np.concatenate((self._items, fresh, left_out))
        self._scratch[pool] = np.arange(len(pool))
        slots, found = self._scratch.take(pool), len(self._items)
        peaks = np.full(ROWS, 1e-9)
        np.maximum.at(peaks, self._rows, self._weights)
        promise = self._weights * (ROW_WORTH / peaks).take(self._rows)
        total = np.bincount(slots[:found], promise, len(pool)).astype(float)
        total[slots[found : found + len(fresh)]] = np.inf
        total[slots[found + len(fresh) :]] = 0
        chosen = total.nonzero()[0]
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
