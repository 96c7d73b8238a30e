"""Letting listed items that have few visits into a list by their words."""

import numpy as np

from eigenlink.catalogue.eligibility import is_shown
from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.interface import FixedScores, Scorer
from eigenlink.models.linalg import is_among, top
from eigenlink.recommend.snapshot import Snapshot

COLD_VISITORS = 3  # with fewer, an item's words say more of it than its visits do
MOST_COMPARED, MOST_ADMITTED = 1000, 100


class _WithColdItems:
    """A perfect likeness ties for first."""

    def __init__(self, scorer: Scorer, cold: FixedScores) -> None:
        self._scorer, self._cold = scorer, cold
        self.candidates = np.union1d(scorer.candidates, cold.candidates)

    def scores(self, items: Ints) -> Floats:
        scores = self._scorer.scores(items)
        return np.maximum(scores, (scores.max(initial=0) or 1) * self._cold.scores(items) ** 2)


def with_cold_items(snapshot: Snapshot, history: History, scorer: Scorer) -> Scorer:
    cold = snapshot.shortlists.get("cold", lambda: _cold_items(snapshot), snapshot.counts.added)
    if len(cold) > MOST_COMPARED:
        near = snapshot.text.near(history, snapshot.fresh_texts)
        cold = np.union1d(near[is_among(near, cold)][:MOST_COMPARED], cold[-MOST_COMPARED // 4 :])
    if not len(cold):
        return scorer
    return _WithColdItems(scorer, _best(snapshot, history, cold, MOST_ADMITTED))


def by_words(snapshot: Snapshot, history: History) -> FixedScores:
    near = snapshot.text.near(history, snapshot.fresh_texts)
    return _best(snapshot, history, near, len(near))


def _best(snapshot: Snapshot, history: History, items: Ints, count: int) -> FixedScores:
    likeness = snapshot.text.suits(history, items, snapshot.fresh_texts)
    best = top(likeness, count)
    return FixedScores(items[best[likeness[best] > 0]], likeness[best[likeness[best] > 0]])


def _cold_items(snapshot: Snapshot) -> Ints:
    catalogue = snapshot.catalogue
    items = np.flatnonzero(catalogue.has_words & (catalogue.listed > 0))
    return items[is_shown(snapshot, items) & (snapshot.counts.visitors[items] < COLD_VISITORS)]
