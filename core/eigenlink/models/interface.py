"""What every method offers. A method folds a user in from their history: it holds no user's id."""

from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

import numpy as np

from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.linalg import top

if TYPE_CHECKING:
    from eigenlink.models.popularity.counts import LiveCounts


class Ranking(NamedTuple):
    """Distinct items, best first."""

    items: Ints
    scores: Floats

    @classmethod
    def of(cls, items: Ints, scores: Floats) -> Self:
        """Sort the items by score. Of equal scores, the earlier item comes first."""
        order = top(scores, len(scores))
        return cls(items[order], scores[order])


class Prediction(NamedTuple):
    """One rating for each item asked, inside its 80% interval."""

    ratings: Floats
    low: Floats
    high: Floats


class Scorer(Protocol):
    """A list method, applied to one user."""

    @property
    def candidates(self) -> Ints:
        """The distinct items that the method itself proposes. None is in the user's history."""

    def scores(self, items: Ints) -> Floats:
        """A score for each of these distinct items, whether or not it is a candidate."""


class FixedScores(NamedTuple):
    """A scorer whose scores are already known. Any other item scores 0."""

    candidates: Ints
    values: Floats

    def scores(self, items: Ints) -> Floats:
        if not len(self.candidates):
            return np.zeros(len(items))
        order = self.candidates.argsort()
        at = order.take(self.candidates.searchsorted(items, sorter=order), mode="clip")
        return np.where(self.candidates[at] == items, self.values[at], 0.0)


class ListMethod(Protocol):
    @classmethod
    def fit(cls, log: Log) -> Self: ...

    def scorer(self, history: History, counts: LiveCounts) -> Scorer: ...


class RatingMethod(Protocol):
    @classmethod
    def fit(cls, log: Log) -> Self: ...

    def predict(self, history: History, items: Ints) -> Prediction: ...


def ranked_candidates(scorer: Scorer) -> Ranking:
    return Ranking.of(scorer.candidates, scorer.scores(scorer.candidates))
