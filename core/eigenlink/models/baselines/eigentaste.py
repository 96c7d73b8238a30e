"""Eigentaste, after Goldberg: a user's answers to a few common questions pick their cluster."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.baselines.shared import (
    SHRINKAGE,
    Means,
    UnsuitableDataError,
    owners,
    rated,
    rows_at,
    weighted_means,
)
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Prediction
from eigenlink.models.linalg import top, truncated_svd
from eigenlink.models.ratings.table import rating_matrix

GAUGE = 10
LEAST_ANSWERS = 3  # of the gauge set, for a user to help form the clusters
LEAST_USERS = 20
BANDS = 4  # along each of the two principal components


@dataclass(frozen=True)
class Eigentaste:
    """rating(u, j) = the mean rating of j in u's cell of the plane z(u)·E.

    z holds the user's standardised ratings of the gauge set, which is the most rated items, and E
    their first two principal components. A missing answer counts as the item's mean.
    """

    means: Means
    projection: Floats  # by item: E over the item's spread; zeros outside the gauge set
    edges: Floats  # components by the borders between bands
    offsets: Floats  # items by cells

    @classmethod
    def fit(cls, log: Log) -> Self:
        ratings = rating_matrix(log)
        means = Means.of(ratings)
        gauge = top(np.bincount(ratings.indices, minlength=log.n_items), GAUGE)
        rest = means.residuals(ratings)
        rest = rest[np.diff(ratings[:, gauge].indptr) >= LEAST_ANSWERS]
        if rest.shape[0] < LEAST_USERS:
            raise UnsuitableDataError(
                f"needs {LEAST_USERS} users who rated {LEAST_ANSWERS} of the {GAUGE} most rated "
                f"items, and found {rest.shape[0]}"
            )
        answers = rest[:, gauge].toarray()
        spreads = np.maximum(answers.std(axis=0), 1e-6)
        components = truncated_svd(csr_array(answers / spreads), 2)[1]
        projection = np.zeros((log.n_items, components.shape[1]))
        projection[gauge] = components / spreads[:, None]

        points = rest @ projection
        edges = np.quantile(points, np.arange(1, BANDS) / BANDS, axis=0).T
        groups = rest.indices.astype(np.intp) * BANDS**2 + _cells(points, edges)[owners(rest)]
        zeros = np.zeros(log.n_items * BANDS**2)
        offsets = weighted_means(groups, np.ones(rest.nnz), rest.data, zeros, SHRINKAGE)
        return cls(means, projection, edges, offsets.reshape(log.n_items, -1))

    def predict(self, history: History, items: Ints) -> Prediction:
        own, ratings = rated(history, len(self.projection))
        found = self.means.at(items)
        if self.projection[own].any():
            point = (ratings - self.means.at(own)) @ self.projection[own]
            found += rows_at(self.offsets, items)[:, _cells(point[None], self.edges)[0]]
        return self.means.prediction(found)


def _cells(points: Floats, edges: Floats) -> Ints:
    bands = (points[:, :, None] > edges).sum(axis=2)
    cells: Ints = bands @ BANDS ** np.arange(len(edges))
    return cells
