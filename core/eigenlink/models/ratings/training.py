"""Variational EM: infer each side in turn, then re-estimate its prior and the noise."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from eigenlink.models.events import Floats
from eigenlink.models.linalg import truncated_svd
from eigenlink.models.ratings.posterior import (
    FACTORS,
    MEAN,
    SIZE,
    UPPER,
    Evidence,
    Posterior,
    infer,
    steadiness,
)
from eigenlink.models.ratings.table import refilled

ROUNDS = 30
MOST_UPDATES, LEAST_ROUNDS = 4_000_000, 10  # very many users and items get fewer rounds
TRAITS = 64
BLOCK = 512  # rows inferred at once: their matrices stay in the processor's cache
FIRST_VARIANCE = 0.2  # generous, since a factor that starts small is slow to grow
UNUSED = 1e-4  # the variance of a factor that there are too few ratings for
FIRST_NOISE = 0.5
PRIOR_ROWS = 10  # the first guesses count as this many rows, which steadies a small site
RIDGE = 1


def traits_of(projections: Floats, counts: Floats) -> Floats:
    """What someone's choice of items says, whatever the ratings were: r·V, how many, and 1."""
    counts = np.maximum(counts, 1)[:, None]
    columns = (projections / np.sqrt(counts), np.log(counts), np.ones_like(counts))
    return np.hstack(columns, dtype=np.float32)


def _first_variances(n_ratings: int) -> Floats:
    """Few ratings get few factors: the doubt about many would drown the one that they show."""
    variances = np.full(SIZE, FIRST_VARIANCE)
    variances[max(1, int(n_ratings**0.5 / 4)) : FACTORS] = UNUSED
    return variances


class Prior(NamedTuple):
    regression: Floats
    precision: Floats


class Side:
    """The users or the items: one row of `ratings` and of `traits` for each."""

    def __init__(self, ratings: csr_array, traits: Floats) -> None:
        size = ratings.shape[0]
        self.traits = traits
        width = traits.shape[1]
        self.traits_gram = self.traits.T @ self.traits + RIDGE * np.eye(width)
        self.regression = np.zeros((width, SIZE), np.float32)
        self.first_variances = _first_variances(ratings.nnz)
        self.precision = np.diag(1 / self.first_variances).astype(np.float32)

        self.counts = np.diff(ratings.indptr).astype(np.float32)
        self.blocks = []
        for first in range(0, size, BLOCK):
            block = ratings[first : first + BLOCK]
            parts = (block, refilled(block, 1), refilled(block, block.data**2))
            self.blocks.append((slice(first, first + BLOCK), *parts))
        self.steadiness = np.ones(size, np.float32)
        self.mean = np.empty((size, SIZE), np.float32)
        self.moments = np.empty((size, len(UPPER[0])), np.float32)

    def start_from(self, directions: Floats) -> None:
        """Take these unit columns as the first factors: from zeros, all would stay alike."""
        start = np.zeros(self.mean.T.shape, np.float32)
        start[: directions.shape[1]] = directions.T * (len(directions) * FIRST_VARIANCE) ** 0.5
        start[self.first_variances == UNUSED] = 0
        self.moments[:] = Posterior(start, np.zeros((SIZE, SIZE, 1)), start[0]).moments().T

    def update(self, other: Side, noise: float) -> float:
        """Infer every row and then the prior. Gives the noise that is left."""
        other_means = np.ascontiguousarray(other.moments[:, MEAN])
        spread = PRIOR_ROWS * np.diag(self.first_variances)
        error = PRIOR_ROWS * FIRST_NOISE
        for rows, values, ones, squares in self.blocks:
            evidence = Evidence(
                np.ascontiguousarray((ones @ other.moments).T),
                np.ascontiguousarray((values @ other_means).T),
                squares @ other.steadiness,
                self.counts[rows],
            )
            prior_mean = self.regression.T @ self.traits[rows].T
            found = infer(evidence, self.steadiness[rows] / noise, prior_mean, self.precision)
            self.steadiness[rows] = steadiness(found.misfit, evidence.counts, noise)
            self.mean[rows] = found.mean.T
            self.moments[rows] = (found.moments() * self.steadiness[rows]).T
            spread += found.covariance.sum(axis=-1)
            error += float(found.misfit @ self.steadiness[rows])

        self.regression[:] = np.linalg.solve(self.traits_gram, self.traits.T @ self.mean)
        rest = self.mean - self.traits @ self.regression
        self.precision[:] = np.linalg.inv((spread + rest.T @ rest) / (len(rest) + PRIOR_ROWS))
        return error / (float(self.counts.sum()) + PRIOR_ROWS)

    def stranger(self) -> Posterior:
        """The prior of a row of which nothing is known."""
        covariance = np.linalg.inv(self.precision)[:, :, None]
        return Posterior(self.regression[-1:].T, covariance, np.zeros(1))


def train(ratings: csr_array, chosen: csr_array) -> tuple[Prior, Side, Floats, float]:
    """The users' prior, the items, the V of users' traits, and the noise.

    `ratings` is standardised, and has no empty row or column. `chosen` has 1 for any event.
    """
    by_user, by_item = chosen.sum(axis=1), chosen.sum(axis=0)
    basis = truncated_svd(csr_array(diags_array(by_user**-0.5) @ chosen), TRAITS)[1]
    # The items' r·V is V·S of the transpose, which spares a V with a row for every user.
    strengths, audiences = truncated_svd(csr_array(chosen @ diags_array(by_item**-0.5)), TRAITS)
    audiences = audiences * strengths * np.sqrt(by_item)[:, None]
    users = Side(ratings, traits_of(chosen @ basis, by_user))
    items = Side(ratings.T.tocsr(), traits_of(audiences, by_item))
    del audiences, chosen
    items.start_from(truncated_svd(ratings, FACTORS)[1])
    noise = FIRST_NOISE
    for _ in range(min(max(MOST_UPDATES // sum(ratings.shape), LEAST_ROUNDS), ROUNDS)):
        users.update(items, noise)
        noise = items.update(users, noise)
    return Prior(users.regression, users.precision), items, basis, noise
