"""The rating model as it is served."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.events import Bools, Floats, History, Ints, Log
from eigenlink.models.interface import Prediction, Ranking
from eigenlink.models.linalg import top, visit_matrix
from eigenlink.models.ratings import posterior
from eigenlink.models.ratings.posterior import FACTORS, MEAN, SIZE, SQUARE, UPPER
from eigenlink.models.ratings.table import latest_ratings, rating_matrix, refilled, with_interval
from eigenlink.models.ratings.training import train, traits_of

SHORTLIST = 10_000  # `best` chooses among this many of the most rated items
DOUBTFUL_RATINGS = 10  # what every item starts with in `item_scores`
FOLD_IN_ROUNDS = 2


@dataclass(frozen=True)
class RatingModel:
    """Probabilistic matrix factorisation with biases and nothing to tune.

        rating = μ + p·q + b + c + noise,    (p, b) ~ N(A·traits, Σ), and (q, c) likewise

    Traits come from which items a user chose, and which users chose an item. The noise is scaled
    by how steady the user and the item are. Item tables have a row for each rated item, the most
    rated first, and a last row for all others.
    """

    mean: float
    deviation: float  # of all ratings; the other fields are in this unit
    noise: float
    item_scores: Floats  # by item: its mean rating, shrunk; NaN if it has none
    rows: Ints  # by item, and once more for newer items
    items: Ints  # by row
    means: Floats  # by row: E[z], with z = (q, 1, c)
    moments: Floats  # by row: E[zzᵀ]
    steadiness: Floats  # by row
    basis: Floats  # by row: V, for a user's traits
    typical: Floats  # E[zzᵀ] over all ratings
    regression: Floats  # A
    precision: Floats  # Σ⁻¹

    @classmethod
    def fit(cls, log: Log) -> Self:
        ratings = rating_matrix(log)
        if not ratings.nnz:
            return cls._unrated(log.n_items)
        mean = float(ratings.data.mean(dtype=np.float64))
        deviation = float(ratings.data.std(dtype=np.float64))
        counts = np.bincount(ratings.indices, minlength=log.n_items)
        raters = np.flatnonzero(np.diff(ratings.indptr))
        items = top(counts, int(np.count_nonzero(counts)))
        standard = refilled(ratings, (ratings.data - mean) / (deviation or 1))[raters][:, items]
        users, fitted, basis, noise = train(standard, visit_matrix(log)[raters][:, items])

        rows = np.full(log.n_items + 1, len(items), np.int32)
        rows[items] = np.arange(len(items))
        known = fitted.moments / fitted.steadiness[:, None]
        moments = np.vstack([known, fitted.stranger().moments().T])
        return cls(
            mean=mean,
            deviation=deviation,
            noise=noise,
            item_scores=_shrunk_means(ratings, counts, mean - deviation),
            rows=rows,
            items=items.astype(np.int32),
            means=np.ascontiguousarray(moments[:, MEAN]),
            moments=moments,
            steadiness=np.append(fitted.steadiness, np.float32(1)),
            basis=np.pad(basis, ((0, 1), (0, 0))),
            typical=(fitted.counts @ known / ratings.nnz)[SQUARE[:SIZE, :SIZE]],
            regression=users.regression,
            precision=users.precision,
        )

    @classmethod
    def _unrated(cls, n_items: int) -> Self:
        """A model that knows no item and predicts 0."""

        def zeros(*shape: int) -> Floats:
            return np.zeros(shape, np.float32)

        return cls(
            mean=0.0,
            deviation=0.0,
            noise=1.0,
            item_scores=np.full(n_items, np.nan, np.float32),
            rows=np.zeros(1, np.int32),
            items=np.zeros(0, np.int32),
            means=zeros(1, SIZE + 1),
            moments=zeros(1, len(UPPER[0])),
            steadiness=np.ones(1, np.float32),
            basis=zeros(1, 0),
            typical=zeros(SIZE, SIZE),
            regression=zeros(2, SIZE),
            precision=np.eye(SIZE, dtype=np.float32),
        )

    @property
    def rated(self) -> bool:
        """Whether the fit saw any rating."""
        return len(self.items) > 0

    def knows(self, items: Ints) -> Bools:
        """Which of these items had a rating at the fit."""
        return self._rows(items) < len(self.items)

    def fold_in(self, history: History) -> Floats:
        """The user's factors and bias, then the variance they leave in a rating, and the noise."""
        if not self.rated:
            return np.zeros(SIZE + 2, np.float32)
        chosen = np.unique(self._rows(history.items))
        count = np.array([np.count_nonzero(chosen < len(self.items))], np.float32)
        prior_mean = (traits_of(self.basis[chosen].sum(axis=0)[None], count) @ self.regression).T

        items, ratings = latest_ratings(history)
        rows = self._rows(items)
        values = (ratings - self.mean) / (self.deviation or 1)
        weights = self.steadiness[rows]
        evidence = posterior.Evidence(
            (weights @ self.moments[rows])[:, None],
            (weights * values @ self.means[rows])[:, None],
            np.array([weights @ values**2]),
            np.array([len(rows)], np.float32),
        )
        steadiness: Floats = np.ones(1, np.float32)
        for _ in range(FOLD_IN_ROUNDS if len(rows) else 1):
            user = posterior.infer(evidence, steadiness / self.noise, prior_mean, self.precision)
            steadiness = posterior.steadiness(user.misfit, evidence.counts, self.noise)
        doubt = np.vdot(user.covariance, self.typical)
        return np.concatenate([user.mean[:, 0], [doubt], self.noise / steadiness], dtype=np.float32)

    def predict_from(self, factors: Floats, items: Ints) -> Prediction:
        """Ratings for the user whom `fold_in` gave these factors."""
        rows = self._rows(items)
        user, (doubt, noise) = _partner(factors), factors[SIZE:]
        expected = self.means[rows] @ user
        pairs = np.bincount(SQUARE.ravel(), np.outer(user, user).ravel()).astype(np.float32)
        item_doubt = np.maximum(self.moments[rows] @ pairs - expected**2, 0)
        variance = doubt + item_doubt + noise / self.steadiness[rows]
        return with_interval(self._on_scale(expected), self.deviation * np.sqrt(variance))

    def predict(self, history: History, items: Ints) -> Prediction:
        return self.predict_from(self.fold_in(history), items)

    def best(self, factors: Floats, count: int) -> Ranking:
        """The items with the best predicted rating, which may be ones that the user has rated."""
        expected = self.means[: min(SHORTLIST, len(self.items))] @ _partner(factors)
        rows = top(expected, count)
        return Ranking(self.items[rows], self._on_scale(expected[rows]))

    def item_factors(self, items: Ints) -> Floats:
        """Each item's q: the tastes that it divides."""
        return self.means[self._rows(items), :FACTORS]

    def _rows(self, items: Ints) -> Ints:
        return self.rows.take(items, mode="clip")

    def _on_scale(self, standard: Floats) -> Floats:
        return self.mean + self.deviation * standard.astype(np.float64)


def _partner(factors: Floats) -> Floats:
    """(p, b, 1), whose product with an item's z is the rating."""
    return np.append(factors[:SIZE], np.float32(1))


def _shrunk_means(ratings: csr_array, counts: Ints, doubtful: float) -> Floats:
    """Mean ratings that start low, so that an item needs many good ratings to lead."""
    totals = np.bincount(ratings.indices, ratings.data, len(counts))
    means = (totals + DOUBTFUL_RATINGS * doubtful) / (counts + DOUBTFUL_RATINGS)
    return np.where(counts, means, np.nan).astype(np.float32)
