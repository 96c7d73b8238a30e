"""Regularised factorisation with biases, after Koren."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.baselines.least_squares import improve, solve_one
from eigenlink.models.baselines.shared import Means, rated, rows_at
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.interface import Prediction
from eigenlink.models.ratings.table import rating_matrix, refilled

FACTORS = 32
ROUNDS = 12
RIDGE = 0.08  # for each rating, in units of the ratings' spread
LEAST_RIDGE = 4.0  # holds back users and items with few ratings


@dataclass(frozen=True)
class Factorisation:
    """Minimise Σ (r − μ − b − c − p·q)² + λ (|p|² + |q|² + b² + c²), by alternating sides."""

    means: Means
    factors: Floats  # by item: q, then c

    @classmethod
    def fit(cls, log: Log) -> Self:
        ratings = rating_matrix(log)
        means = Means.of(ratings)
        standard = refilled(ratings, (ratings.data - means.overall) / (means.error or 1))
        users = np.zeros((log.n_users, FACTORS + 1), np.float32)
        items = np.random.default_rng(0).normal(0, 0.1, (log.n_items, FACTORS + 1)).astype("f4")
        items[standard.count_nonzero(axis=0) == 0] = 0
        sides = ((users, standard, items), (items, standard.T.tocsr(), users))
        for own, cells, other in sides * ROUNDS:
            targets = refilled(cells, cells.data - other[cells.indices, -1])
            ridges = (LEAST_RIDGE + RIDGE * np.diff(cells.indptr)).astype(np.float32)
            improve(own, targets, _facing(other), ridges)
        return cls(means, items)

    def predict(self, history: History, items: Ints) -> Prediction:
        own, ratings = rated(history, len(self.factors))
        known, asked = self.factors[own], rows_at(self.factors, items)
        targets = (ratings - self.means.overall) / (self.means.error or 1) - known[:, -1]
        user = solve_one(_facing(known), targets, LEAST_RIDGE + RIDGE * len(own))
        standard = (_facing(asked) @ user + asked[:, -1]).astype(np.float64)
        return self.means.prediction(self.means.overall + self.means.error * standard)


def _facing(factors: Floats) -> Floats:
    """One side as the other sees it: 1 stands where the other's bias is."""
    facing = factors.copy()
    facing[:, -1] = 1
    return facing
