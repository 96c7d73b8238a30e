"""The half-step of alternating least squares, which `mf` and `one-class` share."""

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.baselines.shared import owners
from eigenlink.models.events import Floats
from eigenlink.models.ratings.table import refilled

STEPS = 3
BLOCK = 4096  # rows


def solve_one(other: Floats, targets: Floats, ridge: float, common: Floats | None = None) -> Floats:
    """The x for which `(YᵀY + ridge·I + common) x = Yᵀ·targets`, where Y is `other`."""
    gram = other.T @ other + ridge * np.eye(other.shape[1], dtype=other.dtype)
    return np.linalg.solve(gram if common is None else gram + common, targets @ other)


def improve(
    factors: Floats, targets: csr_array, other: Floats, ridges: Floats, common: Floats | None = None
) -> None:
    """Move each row towards what `solve_one` gives for its own cells, by conjugate gradients."""
    for first in range(0, len(factors), BLOCK):
        rows = slice(first, first + BLOCK)
        _improve_block(factors[rows], targets[rows], other, ridges[rows, None], common)


def _improve_block(
    x: Floats, targets: csr_array, other: Floats, ridges: Floats, common: Floats | None
) -> None:
    partners, rows = other[targets.indices], owners(targets)

    def times_system(v: Floats) -> Floats:
        product: Floats = refilled(targets, _dots(partners, v[rows])) @ other + ridges * v
        return product if common is None else product + v @ common

    residual = targets @ other - times_system(x)
    direction, size = residual.copy(), _dots(residual, residual)
    for _ in range(STEPS):
        pushed = times_system(direction)
        length = (size / (_dots(direction, pushed) + 1e-20))[:, None]
        x += length * direction
        residual -= length * pushed
        size, before = _dots(residual, residual), size
        direction = residual + (size / (before + 1e-20))[:, None] * direction


def _dots(left: Floats, right: Floats) -> Floats:
    dots: Floats = np.einsum("ij,ij->i", left, right)
    return dots
