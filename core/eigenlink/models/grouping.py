"""Grouping millions of rows by a key. NumPy's stable sort is several times slower than these."""

import numpy as np

from eigenlink.models.events import Ints


def run_starts(values: Ints) -> Ints:
    """Where each run of equal values begins."""
    is_start = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return is_start.nonzero()[0]


def first_rows(keys: Ints) -> Ints:
    """The first row with each key, in the order of the keys."""
    order = keys.argsort()
    return np.minimum.reduceat(order, run_starts(keys[order]))


def rows_by(keys: Ints) -> Ints:
    """All rows in the order of their keys, which are under 2³¹, and then in their own order."""
    both = keys.astype(np.int64) << 32
    both |= np.arange(len(keys), dtype=np.uint32)
    both.sort()
    return both.astype(np.int32)  # which keeps the lower half
