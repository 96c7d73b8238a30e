"""The plain truncated SVD, as both papers give it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Prediction, Ranking
from eigenlink.models.linalg import truncated_svd, visit_matrix
from eigenlink.models.live import Live
from eigenlink.models.methods.shared import Means, ranking, rows_at, visited
from eigenlink.models.ratings.table import rating_matrix

RANK = 50
RATING_RANK = 16
# With every feature kept, r·V·Vᵀ is r itself and recommends nothing.
LIST_SHARE = 0.25


@dataclass(frozen=True)
class PlainSvd:
    """With M ≈ U S Vᵀ, a user's row r has the features r·V, and the scores r·V·Vᵀ.

    For lists, M holds visits. For ratings, as in Sarwar's method, its gaps are filled with means
    and it is then centred on them, which leaves it sparse.
    """

    singular_values: Floats
    basis: Floats  # V, of the visits
    list_rank: int
    means: Means
    rating_basis: Floats

    @classmethod
    def fit(cls, log: Log) -> Self:
        visits, ratings = visit_matrix(log), rating_matrix(log)
        values, basis = truncated_svd(visits, RANK)
        most = min(np.count_nonzero(visits.sum(axis)) for axis in (0, 1))
        means = Means.of(ratings)
        rating_basis = truncated_svd(means.centred(ratings), _few(RATING_RANK, int(most)))[1]
        return cls(values, basis, _few(RANK, int(most)), means, rating_basis)

    def features(self, history: History) -> Floats:
        """r·V."""
        features: Floats = self.basis[visited(history, len(self.basis))].sum(axis=0)
        return features

    def fold_in(self, histories: Sequence[History]) -> Floats:
        """r·V for each user."""
        rows = np.array([self.features(history) for history in histories], np.float32)
        return rows.reshape(len(histories), self.basis.shape[1])

    def rank(self, history: History, live: Live, also: Ints | None = None) -> Ranking:
        features = self.features(history)
        features[self.list_rank :] = 0
        return ranking(self.basis @ features, history, also)

    def predict(self, history: History, items: Ints) -> Prediction:
        own, centred, generosity = self.means.centred_row(history)
        taste = rows_at(self.rating_basis, items) @ (centred @ self.rating_basis[own])
        return self.means.prediction(self.means.at(items) + generosity + taste)


def _few(rank: int, most: int) -> int:
    return min(rank, max(2, int(most * LIST_SHARE)))
