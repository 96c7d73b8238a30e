"""Comparing vectors by their angle."""

import numpy as np

from eigenlink.models.events import Floats
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top

TINY = 1e-6  # a shorter vector, or a smaller cosine, is rounding error


def unit_rows(vectors: Floats) -> Floats:
    """Each row at length 1. Rows of zeros stay so."""
    return vectors * _inverse_lengths(vectors)[..., None]


def nearest(features_of_users: Floats, features: Floats, count: int) -> Ranking:
    """The rows nearest to `features`, with their cosines, which are all above 0."""
    cosines = features_of_users @ unit_rows(features) * _inverse_lengths(features_of_users)
    return closest(np.minimum(cosines, 1), count)


def closest(similarities: Floats, count: int) -> Ranking:
    """Where the highest similarities are, of those above 0."""
    alike = np.flatnonzero(similarities > TINY)
    best = alike[top(similarities[alike], count)]
    return Ranking(best, similarities[best])


def _inverse_lengths(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    inverses: Floats = (lengths > TINY) / np.maximum(lengths, TINY)
    return inverses
