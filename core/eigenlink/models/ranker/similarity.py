"""How alike items are, as a person would see it: for similar items, reasons and diversity."""

import numpy as np

from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.popularity.transitions import KINDS
from eigenlink.models.ranker.candidates import LAST_ITEMS, Neighbourhood
from eigenlink.models.ranker.model import Ranker
from eigenlink.models.ranker.profile import UserProfile
from eigenlink.models.ranker.scorer import softmax

SHRINKAGE = 10.0  # an item with this many visitors is about half believed
SHARPNESS = 3.0  # turns a similarity into log odds
REASONS = 3
DIVERSIFIED = 100  # diversity draws on this many of the best items, or on twice the list


class Similarity:
    """The similarity of any item to some source items.

    It is the cosine in the feature space, plus shared visitors and transitions. Those two are
    damped by the item's own traffic, so that a hub is not like everything. An item with few
    visitors is marked down, since one of them would make it look like all else that they opened.
    """

    def __init__(self, ranker: Ranker, counts: LiveCounts, sources: Ints) -> None:
        self._embeddings, self._counts, self._sources = ranker.embeddings, counts, sources
        self._neighbourhood = Neighbourhood(ranker.embeddings, counts, sources)
        self.candidates = self._neighbourhood.candidates(sources, is_ordered=True)

    def scores(self, items: Ints) -> Floats:
        """As a scorer, it ranks by the similarity to the first source."""
        scored, positions = self._neighbourhood.extended(self.candidates, items)
        return softmax(SHARPNESS * self._matrix(scored)[0]).take(positions)

    def matrix(self, items: Ints) -> Floats:
        """Sources by items: the similarity, from 0 to 3."""
        scored, positions = self._neighbourhood.extended(self.candidates, items)
        return self._matrix(scored)[:, positions]

    def _matrix(self, items: Ints) -> Floats:
        directions, ties = self._embeddings.directions, self._neighbourhood.ties(items)
        visitors = self._counts.visitors[items] + SHRINKAGE
        transitions = np.zeros(ties.direct.shape)
        by_source = ties.transitions.reshape(LAST_ITEMS, KINDS, -1).sum(1)
        transitions[:LAST_ITEMS] = by_source[: len(self._sources)]
        total = np.maximum(directions(self._sources) @ directions(items).T, 0)
        for damped in (ties.direct * visitors**-0.5, transitions * visitors**-0.8):
            best_candidate = damped[:, : len(self.candidates)].max(initial=0)
            total += damped / max(best_candidate, damped.max(initial=1e-9) / 2)
        shrunk: Floats = total * (visitors - SHRINKAGE + 1) / visitors
        return shrunk


def reasons(ranker: Ranker, counts: LiveCounts, history: History, items: Ints) -> list[list[int]]:
    """For each item, the user's own items that count most for it, if any do."""
    profile = UserProfile.of(history, ranker.scale)
    own = profile.recent
    strengths = Similarity(ranker, counts, own).matrix(items).T * profile.weights[: len(own)]
    strengths[items[:, None] == own] = 0
    return [
        [int(own[at]) for at in top(row, REASONS) if row[at] > max(row.max() / 4, 0.01)]
        for row in strengths
    ]


def diversified(ranker: Ranker, ranking: Ranking, amount: float, n: int) -> Ranking:
    """Choose the first `n` items by maximal marginal relevance (Carbonell and Goldstein, 1998)."""
    size = min(len(ranking.items), max(DIVERSIFIED, 2 * n))
    vectors = ranker.embeddings.directions(ranking.items[:size])
    relevance = 1 - np.log1p(np.arange(size)) / np.log1p(max(size, 2 * DIVERSIFIED))
    overlap, picked = np.zeros(size), []
    for _ in range(min(n, size)):
        picked.append(best := int((relevance - amount * overlap).argmax()))
        relevance[best] = -np.inf
        np.maximum(overlap, vectors @ vectors[best], out=overlap)
    order = np.append(np.array(picked, np.intp), np.delete(np.arange(len(ranking.items)), picked))
    return Ranking(ranking.items[order], ranking.scores[order])
