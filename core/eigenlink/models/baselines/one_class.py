"""Factorisation of visits alone: Sage's problem, solved by weighted least squares."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlink.models.baselines.least_squares import improve, solve_one
from eigenlink.models.baselines.shared import DenseScores, visited
from eigenlink.models.events import Floats, History, Log
from eigenlink.models.linalg import visit_matrix
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.ratings.table import refilled

FACTORS = 64
ITEMS_PER_FACTOR = 16  # a small catalogue gets fewer factors, or they would only memorise it
ROUNDS = 10
CONFIDENCE = 10  # a visit counts this many times as much as the lack of one
RIDGE = 10.0

# The objective divided by CONFIDENCE − 1 is in the form that `least_squares` solves.
_EXTRA = CONFIDENCE - 1


@dataclass(frozen=True)
class OneClass:
    """Minimise Σ w · (M[u, j] − p·q)² + λ (Σ |p|² + Σ |q|²) over all cells, visited or not."""

    factors: Floats  # by item
    common: Floats  # what the unvisited cells add to every user's system

    @classmethod
    def fit(cls, log: Log) -> Self:
        targets = refilled(visit_matrix(log), CONFIDENCE / _EXTRA)
        width = min(FACTORS, max(4, log.n_items // ITEMS_PER_FACTOR))
        users = np.zeros((log.n_users, width), np.float32)
        items = np.random.default_rng(0).normal(0, 0.1, (log.n_items, width)).astype(np.float32)
        for own, cells, other in (
            (users, targets, items),
            (items, targets.T.tocsr(), users),
        ) * ROUNDS:
            ridges = np.full(len(own), RIDGE / _EXTRA, np.float32)
            improve(own, cells, other, ridges, other.T @ other / _EXTRA)
        return cls(items, items.T @ items / _EXTRA)

    def scorer(self, history: History, counts: LiveCounts) -> DenseScores:
        known = self.factors[visited(history, len(self.factors))]
        targets = np.full(len(known), CONFIDENCE / _EXTRA, np.float32)
        user = solve_one(known, targets, RIDGE / _EXTRA, self.common)
        return DenseScores(self.factors @ user, history)
