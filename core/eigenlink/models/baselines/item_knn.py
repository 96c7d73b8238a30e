"""Item-based neighbours, after Sarwar."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.baselines.shared import (
    DenseScores,
    Means,
    UnsuitableDataError,
    visited,
    weighted_means,
)
from eigenlink.models.cosines import closest
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Prediction
from eigenlink.models.linalg import visit_matrix
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ratings.table import rating_matrix, refilled

NEIGHBOURS = 200
BLOCK = 256
MOST_PAIRS = 2 * 10**9
DOUBT = 0.5  # the weight of "no different from the means" beside the neighbours' cosines


@dataclass(frozen=True)
class ItemNeighbours:
    """score(j) = Σ cos(i, j) over the user's items i, each of which keeps its nearest items.

    For ratings the cosines are between centred columns, and weight a mean of the user's own
    centred ratings.
    """

    similar: csr_array
    means: Means
    columns: csr_array  # items by users: the centred ratings, each row at length 1

    @classmethod
    def fit(cls, log: Log) -> Self:
        visits, ratings = visit_matrix(log), rating_matrix(log)
        pairs = int(np.square(np.diff(visits.indptr), dtype=np.int64).sum())
        if pairs > MOST_PAIRS:
            raise UnsuitableDataError(
                f"would count {pairs:,} pairs of visits, and stops at {MOST_PAIRS:,}"
            )
        means = Means.of(ratings)
        similar = _nearest_rows(_unit_columns(visits))
        return cls(similar, means, _unit_columns(means.centred(ratings)))

    def scorer(self, history: History, counts: LiveCounts) -> DenseScores:
        scores = self.similar[visited(history, self.similar.shape[0])].sum(axis=0)
        return DenseScores(scores, history)

    def predict(self, history: History, items: Ints) -> Prediction:
        own, centred, generosity = self.means.centred_row(history)
        known = np.flatnonzero(items < self.columns.shape[0])
        cosines = (self.columns[own] @ self.columns[items[known]].T).tocoo()
        weights, zeros = np.maximum(cosines.data, 0), np.zeros(len(items))
        taste = weighted_means(known[cosines.col], weights, centred[cosines.row], zeros, DOUBT)
        return self.means.prediction(self.means.at(items) + generosity + taste)


def _unit_columns(matrix: csr_array) -> csr_array:
    """The matrix's columns as rows of length 1."""
    lengths = np.sqrt(np.bincount(matrix.indices, matrix.data**2, matrix.shape[1]))
    return refilled(matrix, matrix.data / np.maximum(lengths, 1e-6)[matrix.indices]).T.tocsr()


def _nearest_rows(rows: csr_array) -> csr_array:
    size, columns = rows.shape[0], rows.T.tocsr()
    items: list[Ints] = [np.zeros(0, np.int32)]
    cosines: list[Floats] = [np.zeros(0, np.float32)]
    for first in range(0, size, BLOCK):
        block = rows[first : first + BLOCK] @ columns
        for span in map(slice, block.indptr[:-1], block.indptr[1:], strict=True):
            near = closest(block.data[span], NEIGHBOURS)
            items.append(block.indices[span][near.items])
            cosines.append(near.scores)
    starts = np.cumsum([len(part) for part in items])
    return csr_array((np.concatenate(cosines), np.concatenate(items), starts), (size, size))
