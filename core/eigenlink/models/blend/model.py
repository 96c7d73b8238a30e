"""The list model: a feature space, and a network that blends its signals with the live ones."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.blend.holdout import Split
from eigenlink.models.blend.judging import Holdout, judge, judged_rows
from eigenlink.models.blend.likeness import diversified, likeness
from eigenlink.models.blend.network import Network
from eigenlink.models.blend.signals import signals
from eigenlink.models.blend.space import Space, Trait
from eigenlink.models.blend.taste import Scale, Taste, scale_of
from eigenlink.models.blend.training import LEAST_EXAMPLES, learn
from eigenlink.models.events import Bools, Floats, History, Ints, Log
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top
from eigenlink.models.live import Live
from eigenlink.models.opinions import is_disliked

FIXED = Network.fixed()
SHARPNESS = 3.0  # turns likeness into odds


@dataclass(frozen=True)
class Blend:
    """Ranks a few hundred candidates for any history. It holds no user's row."""

    space: Space
    network: Network
    ordered: bool  # whether the order of the site's events means anything
    lowest_rating: float
    highest_rating: float
    holdout: Holdout | None  # None on a site too small to learn from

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
        """Fit the log, starting from the features of `previous`.

        Without `relearn`, a network that `previous` has learned is kept. `scale` is the range of
        the site's ratings, and `newer` marks the events that arrived after `previous` was fitted.
        """
        scale, start = scale or scale_of(log), previous.space if previous else None
        if previous and previous.holdout and not relearn:
            kept = replace(previous.holdout, serving=None)
            return cls(Space.fit(log, start), previous.network, previous.ordered, *scale, kept)
        split = Split.of(log)
        if len(split.hidden) < LEAST_EXAMPLES or not split.shown.any():
            return cls(Space.fit(log, start), FIXED, True, *scale, None)
        # The twin starts from nothing, since `previous` has seen some of the hidden events.
        space, judged = Space.fit(split.log.take(split.shown)), judged_rows(split, newer)
        network = learn(split, np.setdiff1d(split.hidden, judged), space, scale)
        twin = cls(space, network, split.ordered, *scale, None)
        holdout = judge(split, judged, twin, previous, newer)
        return replace(twin, space=Space.fit(log, space), holdout=holdout)

    def refusal(self) -> str | None:
        """Why this model should not serve, if it should not."""
        arrays = self.space.traits, self.space.filters, self.space.neighbours.strengths
        if not all(np.isfinite(array).all() for array in (*arrays, *astuple(self.network))):
            return "The new model holds numbers that are not finite."
        return self.holdout.refusal() if self.holdout else None

    @property
    def scale(self) -> Scale:
        return self.lowest_rating, self.highest_rating

    def rank(self, history: History, live: Live, also: Ints | None = None) -> Ranking:
        """The model's own candidates, none of them in the history, and every item in `also`."""
        found = signals(self.space, live, history, self.scale, self.ordered, also)
        # Every example that the network learned from had a history to go by.
        scores = (self.network if found.personal else FIXED).scores(found)
        if also is not None:  # and none had a candidate that nobody had opened
            scores[live.visitors[found.items] == 0] = scores.min(initial=0)
        return _ranking(found.items, scores)

    def similar(self, item: int, live: Live, also: Ints | None = None) -> Ranking:
        """Items like this one, and every other item in `also`."""
        also = None if also is None else also[also != item]
        items, alike = likeness(self.space, live, np.array([item]), also)
        return _ranking(items, SHARPNESS * alike[0])

    def because(self, history: History, live: Live, items: Ints, count: int = 3) -> list[list[int]]:
        """For each item, the user's own items that count most for it, if any do."""
        taste = Taste.of(history, self.scale)
        found, alike = likeness(self.space, live, taste.items, items)
        reasons = alike.T * (found[:, None] != taste.items)
        if taste.worth is not None:
            reasons *= taste.worth
        by_item = dict(zip(found.tolist(), reasons, strict=True))
        return [
            [int(taste.items[at]) for at in top(row, count) if row[at] > max(row.max() / 4, 0.01)]
            for row in (by_item[item] for item in items.tolist())
        ]

    def diversify(self, ranking: Ranking, amount: float, n: int) -> Ranking:
        """The ranking with its first `n` chosen for variety too, by an amount from 0 to 1."""
        return diversified(self.space, ranking, amount, n)

    def knows(self, item: int) -> bool:
        """Whether the item had a visitor when the model was fitted."""
        return item >= 0 and bool(self.space.traits[self.space.rows(np.array(item)), Trait.KNOWN])

    def features(self, history: History) -> Floats:
        """The user's place in the feature space: r·V."""
        features: Floats = self.fold_in([history])[0]
        return features

    def fold_in(self, histories: Sequence[History]) -> Floats:
        """Users by features."""
        visited, _, weights, ratings = History.joined([History.of([]), *histories])
        users = np.arange(len(histories)).repeat([len(history.items) for history in histories])
        items, columns = np.unique(visited, return_inverse=True)
        counted = ~is_disliked(users * len(items) + columns, weights, ratings)
        rows = csr_array((counted, (users, columns)), shape=(len(histories), len(items)))
        return np.asarray(rows @ self.space.inputs(items))

    def vectors(self, items: Ints) -> Floats:
        """Items by features, each of length 1, or 0 if the item is unknown."""
        return self.space.directions(items)


def _ranking(items: Ints, scores: Floats) -> Ranking:
    """The items best first, with the softmax of their scores."""
    order = (-scores).argsort()
    scores = scores.take(order).astype(np.float64)
    odds = np.exp(scores - scores[:1])
    return Ranking(items.take(order), odds / odds.sum())
