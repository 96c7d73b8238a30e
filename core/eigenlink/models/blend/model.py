"""The list model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.blend.judging import Holdout
from eigenlink.models.blend.signals import signals
from eigenlink.models.blend.space import Space
from eigenlink.models.blend.taste import Scale, Taste, scale_of
from eigenlink.models.events import Bools, Floats, History, Ints, Log
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top
from eigenlink.models.live import Live

WEIGHTS = np.array([0.05] * 8 + [0.3, 0.1, 0.05, 0.4, 0.1, 0.1, 0.1, 0, 0.1, 0.1, 0.1, 0.1, 2])


@dataclass(frozen=True)
class Blend:
    """Ranks a few hundred candidates for any history. It holds no user's row."""

    space: Space
    low: float
    high: float
    holdout: Holdout | None

    @classmethod
    def fit(
        cls,
        log: Log,
        previous: "Blend | None" = None,
        relearn: bool = True,
        *,
        scale: Scale | None = None,
        newer: Bools | None = None,
    ) -> Self:
        """Fit the log. `newer` marks the events that arrived after `previous` was fitted."""
        space = Space.fit(log, previous.space if previous else None)
        return cls(space, *(scale or scale_of(log)), None)

    def refusal(self) -> str | None:
        """Why this model should not serve, if it should not."""
        return None if np.isfinite(self.space.units).all() else "The fit is not finite."

    def rank(self, history: History, live: Live, also: Ints | None = None) -> Ranking:
        """The model's own candidates, none of them in the history, and every item in `also`."""
        taste = Taste.of(history, (self.low, self.high))
        items, values = signals(self.space, live, taste, history.items, also)
        odds = np.exp(WEIGHTS @ values)
        order = top(odds, len(odds))
        return Ranking(items[order], odds[order] / odds.sum())

    def similar(self, item: int, live: Live, also: Ints | None = None) -> Ranking:
        """Items like this one, and every other item in `also`."""
        return self.rank(History.of([item]), live, None if also is None else also[also != item])

    def knows(self, item: int) -> bool:
        """Whether the item had a visitor when the model was fitted."""
        return 0 <= item < self.space.n_items and bool(self.space.degrees[item])

    def features(self, history: History) -> Floats:
        """The user's place in the feature space: r·V."""
        return self.space.inputs(np.unique(history.items[history.weights >= 0])).sum(0)

    def fold_in(self, histories: Sequence[History]) -> Floats:
        """Users by features."""
        visited = [history.items[history.weights >= 0] for history in histories]
        items, columns = np.unique(
            np.concatenate([np.zeros(0, int), *visited]), return_inverse=True
        )
        users = np.arange(len(visited)).repeat([len(row) for row in visited])
        cells = np.ones(len(users), bool), (users, columns)
        rows = csr_array(cells, shape=(len(visited), len(items)))
        return rows @ self.space.inputs(items)

    def because(self, history: History, live: Live, items: Ints, count: int = 3) -> list[list[int]]:
        """For each item, the user's own items that count most for it."""
        taste = Taste.of(history, (self.low, self.high))
        likeness = self.vectors(items) @ self.vectors(taste.items).T
        return [[int(taste.items[i]) for i in top(row, count) if row[i] > 0] for row in likeness]

    def diversify(self, ranking: Ranking, amount: float, n: int) -> Ranking:
        """The ranking with its first `n` chosen for variety too, by an amount from 0 to 1."""
        if not amount or not len(ranking.items):
            return ranking
        vectors = self.vectors(ranking.items)
        merit, overlap = ranking.scores / ranking.scores.max(), np.zeros(len(vectors))
        picked = []
        for _ in range(min(n, len(vectors))):
            picked.append(best := int((merit - amount * overlap).argmax()))
            merit[best] = -np.inf
            overlap = np.maximum(overlap, vectors @ vectors[best])
        order = np.append(np.array(picked, int), np.flatnonzero(np.isfinite(merit)))
        return Ranking(ranking.items[order], ranking.scores[order])

    def vectors(self, items: Ints) -> Floats:
        """Items by features, each of length 1, or 0 if the item is unknown."""
        return self.space.directions(items)
