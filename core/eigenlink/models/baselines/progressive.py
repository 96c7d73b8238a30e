"""The thesis's first way to predict, which uses one more feature for each rating given."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.baselines.shared import Means, rated, rows_at
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Prediction
from eigenlink.models.linalg import truncated_svd
from eigenlink.models.ratings.table import rating_matrix

RANK = 16
SINGULAR = 0.02  # a direction this much weaker than the strongest is left out of the solution


@dataclass(frozen=True)
class Progressive:
    """With k ratings r, solve r = w · V[rated, :k]ᵀ for w, and predict w · V[:, :k]ᵀ.

    V is of the ratings with their gaps filled by items' means. Where the system is singular, or
    there are more ratings than features, w is the shortest least-squares solution.
    """

    means: Means
    basis: Floats

    @classmethod
    def fit(cls, log: Log) -> Self:
        ratings = rating_matrix(log)
        means = Means.of(ratings)
        # The filled matrix is 1·mᵀ + D with D sparse, so its rows lie in the span of m and D's V.
        m = means.at(np.arange(log.n_items))
        rest = means.residuals(ratings[np.diff(ratings.indptr) > 0])
        span = np.linalg.qr(np.column_stack([m, truncated_svd(rest, RANK)[1]]))[0]
        filled = rest @ span + m @ span
        rotation = np.linalg.svd(filled, full_matrices=False)[2]
        return cls(means, span @ rotation[:RANK].T)

    def predict(self, history: History, items: Ints) -> Prediction:
        own, ratings = rated(history, len(self.basis))
        features = self.basis[:, : len(own)]
        if not features.size:
            return self.means.prediction(self.means.at(items))
        weights = np.linalg.lstsq(features[own], ratings, rcond=SINGULAR)[0]
        found = rows_at(features, items) @ weights
        return self.means.prediction(np.where(items < len(features), found, self.means.overall))
