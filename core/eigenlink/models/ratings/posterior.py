"""The Gaussian posterior of a user given the items, or of an item given the users.

Each side's unknowns are x = (factors, bias). In a rating they meet the other side's z = (factors,
1, bias), as `rating = x·z[:-1] + z[-1] + noise`, so all that one side needs of the other is E[zzᵀ].
Arrays here put the batch on their last axis: NumPy then solves thousands of small systems in long
vector operations, several times quicker than LAPACK solves them one by one.
"""

from typing import NamedTuple

import numpy as np

from eigenlink.models.events import Floats

FACTORS = 16
SIZE = FACTORS + 1
UPPER = np.triu_indices(SIZE + 1)  # E[zzᵀ] is symmetric, and kept as its upper triangle
SQUARE = np.zeros((SIZE + 1, SIZE + 1), np.intp)  # where each of its cells is kept
SQUARE[UPPER] = SQUARE.T[UPPER] = np.arange(len(UPPER[0]))
MEAN = SQUARE[FACTORS]  # the cells that hold E[z]
STEADINESS_PRIOR = 100  # it takes about this many ratings to tell how noisy a user or an item is


class Evidence(NamedTuple):
    """Sums over a user's or an item's ratings r, each weighted by the other side's steadiness."""

    moments: Floats  # Σ E[zzᵀ]
    products: Floats  # Σ r·E[z]
    squares: Floats  # Σ r²
    counts: Floats


class Posterior(NamedTuple):
    mean: Floats
    covariance: Floats
    misfit: Floats  # the expected sum of squared errors

    def moments(self) -> Floats:
        """E[zzᵀ], for the other side to use."""
        own = np.r_[:FACTORS, SIZE]
        z = np.insert(self.mean, FACTORS, 1, axis=0)
        moments: Floats = z[UPPER[0]] * z[UPPER[1]]
        rows, columns = np.triu_indices(SIZE)
        moments[SQUARE[own[rows], own[columns]]] += self.covariance[rows, columns]
        return moments


def infer(evidence: Evidence, weight: Floats, prior_mean: Floats, precision: Floats) -> Posterior:
    """Update the prior N(prior_mean, precision⁻¹) by ratings whose noise has variance 1/weight."""
    gram = evidence.moments[SQUARE[:SIZE, :SIZE]]
    target = evidence.products[:SIZE] - evidence.moments[SQUARE[:SIZE, SIZE]]
    covariance = _inverses(gram * weight + precision[:, :, None])
    mean = np.einsum("ijn,jn->in", covariance, target * weight + precision @ prior_mean)
    misfit = evidence.squares - 2 * evidence.products[SIZE] + evidence.moments[-1]
    misfit += np.einsum("in,in->n", mean, np.einsum("ijn,jn->in", gram, mean) - 2 * target)
    misfit += np.einsum("ijn,ijn->n", gram, covariance)
    return Posterior(mean, covariance, np.maximum(misfit, 0))


def steadiness(misfit: Floats, counts: Floats, noise: float) -> Floats:
    """How many times more precise than the usual rating these are, under a gamma prior."""
    return (STEADINESS_PRIOR + counts) / (STEADINESS_PRIOR + misfit / noise)


def _inverses(matrices: Floats) -> Floats:
    """Invert positive definite matrices in place, growing each inverse by a row and a column."""
    if matrices.shape[-1] < 64:
        return np.linalg.inv(matrices.T).T
    for k in range(len(matrices)):
        inverse, border = matrices[:k, :k], matrices[k, :k]
        solved = np.einsum("ijn,jn->in", inverse, border)
        corner = 1 / (matrices[k, k] - np.einsum("in,in->n", solved, border))
        edge = -solved * corner
        inverse -= solved[:, None] * edge
        matrices[k, :k] = matrices[:k, k] = edge
        matrices[k, k] = corner
    return matrices
