"""What the methods have in common."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.cosines import closest
from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.interface import Prediction
from eigenlink.models.ratings.table import latest_ratings, refilled, with_interval

CANDIDATES = 500
SHRINKAGE = 3  # a mean starts as that of so many ordinary ratings


class UnsuitableDataError(Exception):
    """The method cannot run on this log. The message says why."""


def visited(history: History, n_items: int) -> Ints:
    """The history's distinct items, of those that the model has a place for."""
    return np.unique(history.items[history.items < n_items])


def rated(history: History, n_items: int) -> tuple[Ints, Floats]:
    """The history's ratings, of the items that the model has a place for."""
    items, ratings = latest_ratings(history)
    return items[items < n_items], ratings[items < n_items]


def rows_at(table: Floats, items: Ints) -> Floats:
    """These items' rows of a table, with zeros for items that are newer than it."""
    rows = np.zeros((len(items), *table.shape[1:]), table.dtype)
    rows[items < len(table)] = table[items[items < len(table)]]
    return rows


class DenseScores:
    """A scorer from every item's score. Its candidates are the best unseen items above 0."""

    def __init__(self, scores: Floats, history: History) -> None:
        self._scores, unseen = scores, scores.copy()
        unseen[visited(history, len(scores))] = 0
        self.candidates = closest(unseen, CANDIDATES).items

    def scores(self, items: Ints) -> Floats:
        return rows_at(self._scores, items)


def owners(matrix: csr_array) -> Ints:
    """The row of each stored cell."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def weighted_means(
    groups: Ints, weights: Floats, values: Floats, fallback: Floats, prior: float = 0
) -> Floats:
    """Each group's `Σ w·v / Σ w`. Its fallback has the weight `prior`, and stands if alone."""
    total = np.bincount(groups, weights, len(fallback)) + prior
    shift = np.bincount(groups, weights * (values - fallback[groups]), len(fallback))
    return fallback + shift / np.where(total > 0, total, 1)


@dataclass(frozen=True)
class Means:
    """Items' mean ratings, which the rating methods build on and fall back to."""

    overall: float
    offsets: Floats  # by item
    error: float  # of an item's mean as a guess; it sets the width of every method's interval

    @classmethod
    def of(cls, ratings: csr_array) -> Self:
        if not ratings.nnz:
            return cls(0.0, np.zeros(ratings.shape[1]), 0.0)
        overall = float(ratings.data.mean(dtype=np.float64))
        centred = ratings.data - np.float64(overall)
        zeros = np.zeros(ratings.shape[1])
        offsets = weighted_means(ratings.indices, np.ones(ratings.nnz), centred, zeros, SHRINKAGE)
        return cls(overall, offsets, float(np.std(centred - offsets[ratings.indices])))

    def at(self, items: Ints) -> Floats:
        return self.overall + rows_at(self.offsets, items)

    def residuals(self, ratings: csr_array) -> csr_array:
        """Ratings less their items' means. An empty cell, filled with that mean, stays 0."""
        return refilled(ratings, ratings.data - self.at(ratings.indices))

    def centred(self, ratings: csr_array) -> csr_array:
        """The residuals, less each user's `generosity`."""
        rest, users = self.residuals(ratings).data, owners(ratings)
        zeros = np.zeros(ratings.shape[0])
        generosity = weighted_means(users, np.ones(len(rest)), rest, zeros, SHRINKAGE)
        return refilled(ratings, rest - generosity[users])

    def centred_row(self, history: History) -> tuple[Ints, Floats, float]:
        """A user's row of `centred`, and their generosity: how far above the means they rate."""
        items, ratings = rated(history, len(self.offsets))
        rest = ratings - self.at(items)
        generosity = float(rest.sum()) / (len(rest) + SHRINKAGE)
        return items, rest - generosity, generosity

    def prediction(self, ratings: Floats) -> Prediction:
        return with_interval(ratings, self.error)
