"""The plain truncated SVD, as both papers give it."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.baselines.shared import DenseScores, Means, rows_at
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Prediction
from eigenlink.models.item_rows import ItemRows
from eigenlink.models.linalg import top, truncated_svd, visit_matrix
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ratings.table import rating_matrix

RANK = 50
RATING_RANK = 16
LIST_RANKS = (2, 4, 8, 16, 32, RANK)
RANK_SHARE = 0.25  # with every feature kept, r·V·Vᵀ is r itself and recommends nothing
TRIAL_USERS = 20_000
TRIAL_ITEMS = 3000
TRIAL_QUESTIONS = 2000


@dataclass(frozen=True)
class PlainSvd:
    """With M ≈ U S Vᵀ, a user's row r has the features r·V, and the scores r·V·Vᵀ.

    For lists, M holds visits. For ratings, as in Sarwar's method, its gaps are filled with means
    and it is then centred on them, which leaves it sparse.
    """

    singular_values: Floats
    basis: Floats  # V, of the visits
    list_rank: int  # lists use only so many of the features
    means: Means
    rating_basis: Floats
    rows: ItemRows = field(default_factory=ItemRows)  # of both bases

    @classmethod
    def fit(cls, log: Log) -> Self:
        visits, ratings = visit_matrix(log), rating_matrix(log)
        values, basis = truncated_svd(visits, RANK)
        full_rank = min(np.count_nonzero(visits.sum(axis)) for axis in (0, 1))
        most = max(2, int(full_rank * RANK_SHARE))
        means = Means.of(ratings)
        rating_basis = truncated_svd(means.centred(ratings), min(RATING_RANK, most))[1]
        items, list_rank = (
            np.flatnonzero(np.bincount(log.items)),
            _best_rank(visits, min(RANK, most)),
        )
        return cls(values, basis[items], list_rank, means, rating_basis[items], ItemRows(items))

    def vectors(self, items: Ints) -> Floats:
        """These items' rows of V, with zeros for those that the fit did not see."""
        return rows_at(self.basis, self.rows.of(items))

    def features(self, history: History) -> Floats:
        """r·V."""
        features: Floats = self.vectors(np.unique(history.items)).sum(axis=0)
        return features

    def scorer(self, history: History, counts: LiveCounts) -> DenseScores:
        features = self.features(history)
        features[self.list_rank :] = 0
        items = self.rows.items_at(np.arange(len(self.basis)))
        return DenseScores(np.bincount(items, self.basis @ features).astype(float), history)

    def predict(self, history: History, items: Ints) -> Prediction:
        own, centred, generosity = self.means.centred_row(history)
        asked, rated = (rows_at(self.rating_basis, self.rows.of(each)) for each in (items, own))
        taste = asked @ (centred @ rated)
        return self.means.prediction(self.means.at(items) + generosity + taste)


def _best_rank(visits: csr_array, most: int) -> int:
    """The least rank that finds hidden visits within a standard error of the best rank."""
    rng = np.random.default_rng(0)
    visits = visits[:, top(visits.sum(axis=0), TRIAL_ITEMS)]
    sample = visits[rng.permutation(np.flatnonzero(visits.sum(axis=1) > 1))[:TRIAL_USERS]]
    asked = min(sample.shape[0] // 2, TRIAL_QUESTIONS)
    if not asked:
        return LIST_RANKS[0]
    cells = rng.integers(sample.indptr[:asked], sample.indptr[1 : asked + 1])
    unseen, hidden = sample[:asked].toarray() == 0, sample.indices[cells, None]
    sample.data[cells] = 0
    basis = truncated_svd(sample, most)[1]
    features = sample[:asked] @ basis

    def gains(rank: int) -> Floats:
        scores = features[:, :rank] @ basis[:, :rank].T
        ahead = unseen & (scores >= np.take_along_axis(scores, hidden, 1))
        places: Ints = ahead.sum(axis=1) + 1
        return 1 / places

    trials = np.array([gains(rank) for rank in LIST_RANKS])
    behind = trials[trials.mean(axis=1).argmax()] - trials
    return LIST_RANKS[np.argmax(behind.mean(axis=1) <= behind.std(axis=1) / asked**0.5)]
