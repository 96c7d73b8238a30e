"""The thesis's recommender: the users nearest by cosine vote, each as much as they are near.

    score(j) = Σ cos(u, v) · M[v, j] / Σ cos(u, v)

`vote` and `mean_rating` need only the neighbours' histories, so a service can find those itself.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.baselines.shared import DenseScores, Means, visited, weighted_means
from eigenlink.models.baselines.svd import PlainSvd
from eigenlink.models.cosines import closest, unit_rows
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Prediction, Ranking
from eigenlink.models.linalg import visit_matrix
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ratings.table import rating_matrix

NEIGHBOURS = 100


def vote(history: History, neighbours: Sequence[History], similarities: Floats) -> DenseScores:
    return _vote(history, visit_matrix(_log_of(neighbours)), similarities)


def mean_rating(
    neighbours: Sequence[History], similarities: Floats, items: Ints, means: Means
) -> Prediction:
    """The neighbours' weighted mean rating; from `PlainSvd.means` where none of them gave one."""
    return _mean_rating(rating_matrix(_log_of(neighbours)), similarities, items, means)


@dataclass(frozen=True)
class _Neighbours(ABC):
    visits: csr_array
    ratings: csr_array
    means: Means

    @abstractmethod
    def neighbours(self, history: History) -> Ranking:
        """The nearest users of the fit, with their cosines."""

    def scorer(self, history: History, counts: LiveCounts) -> DenseScores:
        users, cosines = self.neighbours(history)
        return _vote(history, self.visits[users], cosines)

    def predict(self, history: History, items: Ints) -> Prediction:
        users, cosines = self.neighbours(history)
        return _mean_rating(self.ratings[users], cosines, items, self.means)


@dataclass(frozen=True)
class FeatureNeighbours(_Neighbours):
    """Cosines between users' features, r·V."""

    svd: PlainSvd
    directions: Floats  # features by users, with each user's column at length 1

    @classmethod
    def fit(cls, log: Log) -> Self:
        svd, visits = PlainSvd.fit(log), visit_matrix(log)
        features = visits @ svd.vectors(np.arange(log.n_items))
        return cls(visits, rating_matrix(log), svd.means, svd, unit_rows(features).T.copy())

    def neighbours(self, history: History) -> Ranking:
        cosines = unit_rows(self.svd.features(history)) @ self.directions
        return closest(np.minimum(cosines, 1), NEIGHBOURS)


@dataclass(frozen=True)
class RawNeighbours(_Neighbours):
    """Cosines between users' rows of visits."""

    visitors: csr_array  # items by users, with each user's column at length 1

    @classmethod
    def fit(cls, log: Log) -> Self:
        visits, ratings = visit_matrix(log), rating_matrix(log)
        visitors = visits.T.tocsr()
        visitors.data /= np.sqrt(np.diff(visits.indptr))[visitors.indices]
        return cls(visits, ratings, Means.of(ratings), visitors)

    def neighbours(self, history: History) -> Ranking:
        items = visited(history, self.visitors.shape[0])
        return closest(self.visitors[items].sum(axis=0) / max(len(items), 1) ** 0.5, NEIGHBOURS)


def _vote(history: History, visits: csr_array, weights: Floats) -> DenseScores:
    return DenseScores(weights @ visits / (weights.sum() or 1), history)


def _mean_rating(ratings: csr_array, weights: Floats, items: Ints, means: Means) -> Prediction:
    known = np.flatnonzero(items < ratings.shape[1])
    given = ratings[:, items[known]].tocoo()
    found = weighted_means(known[given.col], weights[given.row], given.data, means.at(items))
    return means.prediction(found)


def _log_of(histories: Sequence[History]) -> Log:
    events = History.joined([History.of([]), *histories])
    users = np.repeat(np.arange(len(histories)), [len(history.items) for history in histories])
    return Log(users, *events, len(histories), int(events.items.max(initial=-1)) + 1)
