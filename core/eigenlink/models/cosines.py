"""Comparing vectors by their angle."""

import numpy as np

from eigenlink.models.events import Floats
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top

TINY = 1e-6  # a shorter vector, or a smaller cosine, is rounding error


def unit_rows(vectors: Floats) -> Floats:
    """Each row at length 1. Rows of zeros stay so."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    unit: Floats = vectors * ((lengths > TINY) / np.maximum(lengths, TINY))[..., None]
    return unit


def closest(similarities: Floats, count: int) -> Ranking:
    """Where the highest similarities are, of those above 0."""
    alike = np.flatnonzero(similarities > TINY)
    best = alike[top(similarities[alike], count)]
    return Ranking(best, similarities[best])
