"""The thesis's measure of a prediction of visits."""

import numpy as np

from eigenlink.models.events import Bools, Floats


def log_probability(chances: Floats, visited: Bools) -> Floats:
    """log P(exactly these n items are visited | n items are visited).

    `chances` is items by predictions: independent probabilities, strictly between 0 and 1. With
    the odds w = p / (1 − p), this is Π w over the visited items, divided by the sum of that product
    over every set of n items.
    """
    odds = chances / (1 - chances)
    result: Floats = np.log(odds[visited]).sum(axis=0) - _log_sum_over_sets(odds, visited.sum())
    return result


def _log_sum_over_sets(odds: Floats, size: int | np.integer) -> Floats:
    """The log of the elementary symmetric polynomial, built up one member of the set at a time.

    `sums[i]` covers the sets that have passed over at most i items. It is rescaled at each member,
    and the largest odds come first, so that only what is negligible can underflow.
    """
    odds = np.sort(odds, axis=0)[::-1].copy()
    sums = np.ones_like(odds[: len(odds) - size + 1])
    total = np.zeros(odds.shape[1:])
    for member in range(size):
        sums *= odds[member : member + len(sums)]
        sums.cumsum(axis=0, out=sums)
        total += np.log(sums[-1])
        sums *= 1 / sums[-1]
    return total
