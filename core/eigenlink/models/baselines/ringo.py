"""User neighbours by how they rated the items in common, as in Ringo and GroupLens."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.baselines.shared import Means, owners, rated
from eigenlink.models.cosines import closest
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Prediction
from eigenlink.models.ratings.table import rating_matrix

NEIGHBOURS = 40  # for each item, of the users who rated it


@dataclass(frozen=True)
class _CoRaters(ABC):
    raters: csr_array  # items by users
    user_means: Floats
    means: Means

    @classmethod
    def fit(cls, log: Log) -> Self:
        ratings = rating_matrix(log)
        user_means = ratings.sum(axis=1, dtype=np.float64) / np.maximum(np.diff(ratings.indptr), 1)
        return cls(ratings.T.tocsr(), user_means, Means.of(ratings))

    def predict(self, history: History, items: Ints) -> Prediction:
        own, ratings = rated(history, self.raters.shape[0])
        shared = self.raters[own]
        mine, theirs = ratings[owners(shared)].astype(float), shared.data.astype(float)
        others, positions = np.unique(shared.indices, return_inverse=True)
        similarities = np.zeros(len(self.user_means))
        similarities[others] = self._similarities(positions, mine, theirs)
        found = self.means.at(items)
        for place in np.flatnonzero(items < self.raters.shape[0]) if len(own) else ():
            span = slice(*self.raters.indptr[items[place] : items[place] + 2])
            users, given = self.raters.indices[span], self.raters.data[span]
            near, weights = closest(similarities[users], NEIGHBOURS)
            if len(near):
                votes = given[near] + self._shifts(users[near], float(ratings.mean()))
                found[place] = np.average(votes, weights=weights)
        return self.means.prediction(found)

    @abstractmethod
    def _similarities(self, users: Ints, mine: Floats, theirs: Floats) -> Floats:
        """These users' similarities, from each pair of ratings of one item."""

    @abstractmethod
    def _shifts(self, users: Ints, own_mean: float) -> Floats:
        """What to add to these neighbours' ratings."""


class Pearson(_CoRaters):
    """rating(u, j) = mean(u) + Σ w · (M[v, j] − mean(v)) / Σ w, where w > 0 is the correlation."""

    def _similarities(self, users: Ints, mine: Floats, theirs: Floats) -> Floats:
        x, y = (values - _averages(users, values)[users] for values in (mine, theirs))
        spread = np.sqrt(_averages(users, x * x) * _averages(users, y * y))
        correlations: Floats = _averages(users, x * y) / np.maximum(spread, 1e-9)
        return correlations

    def _shifts(self, users: Ints, own_mean: float) -> Floats:
        return own_mean - self.user_means[users]


class MeanSquaredDifference(_CoRaters):
    """rating(u, j) = Σ w · M[v, j] / Σ w, with w = 1 / (1 + the mean squared difference)."""

    def _similarities(self, users: Ints, mine: Floats, theirs: Floats) -> Floats:
        return 1 / (1 + _averages(users, (mine - theirs) ** 2))

    def _shifts(self, users: Ints, own_mean: float) -> Floats:
        return np.zeros(len(users))


def _averages(users: Ints, values: Floats) -> Floats:
    """Each user's mean of these values, which come one for each item in common."""
    return np.bincount(users, values) / np.bincount(users)
