"""The ratings that stand, in the shapes that rating methods use."""

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Prediction

# Of the logistic distribution: rating errors have heavier tails than the normal one.
DEVIATIONS_TO_80_PERCENT = float(np.log(9) * np.sqrt(3) / np.pi)


def rating_matrix(log: Log) -> csr_array:
    """Users by items, with each user's latest rating. A rating of 0 is a stored 0."""
    cells, values = _latest(log.pairs(), log.weights, log.ratings)
    users, items = np.divmod(cells, max(log.n_items, 1))
    positions = (users.astype(np.int32), items.astype(np.int32))
    return csr_array((values.astype(np.float32), positions), shape=(log.n_users, log.n_items))


def latest_ratings(history: History) -> tuple[Ints, Floats]:
    """The items that the user rated, in order of position, and the latest rating of each."""
    return _latest(history.items, history.weights, history.ratings)


def refilled(matrix: csr_array, values: Floats | float) -> csr_array:
    """A matrix with other values in the same cells."""
    data = np.full(matrix.nnz, values, np.float32)
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def with_interval(ratings: Floats, deviation: Floats | float) -> Prediction:
    """These ratings inside the 80% interval of an error with this standard deviation."""
    margin = DEVIATIONS_TO_80_PERCENT * deviation
    return Prediction(ratings, ratings - margin, ratings + margin)


def _latest(keys: Ints, weights: Floats, ratings: Floats) -> tuple[Ints, Floats]:
    """The last rating under each key, unless a dislike came after it."""
    newest_first = np.flatnonzero(~np.isnan(ratings) | (weights < 0))[::-1]
    distinct, first = np.unique(keys[newest_first], return_index=True)
    latest = ratings[newest_first[first]]
    return distinct[~np.isnan(latest)], latest[~np.isnan(latest)]
