"""Each item's nearest items, found along shared visitors, so never by comparing all pairs."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, diags_array

from eigenlink.models.events import Floats, Ints

WIDTH = 160
BLOCK = 2**22  # products in one block of rows


def neighbours_of(damped: csr_array, degrees: Floats) -> tuple[Ints, Floats]:
    """Items by neighbours, and each link's strengths. A short row is filled with its own item."""
    n_items = damped.shape[1]
    width = max(1, min(WIDTH, n_items - 1))
    items = np.arange(n_items + 1, dtype=np.int32)[:, None].repeat(width, 1)
    items[-1] = 0
    strengths = np.zeros((n_items + 1, width), np.float32)
    left = csr_array((damped @ diags_array(degrees**-0.5)).T)
    right = csr_array(damped @ diags_array(degrees**-0.4))
    for item, others, values in _rows_of_product(left, right):
        values[others == item] = 0
        best = (-values).argpartition(width)[:width] if len(values) > width else slice(None)
        items[item, : len(values)], strengths[item, : len(values)] = others[best], values[best]
    return items, strengths


def _rows_of_product(left: csr_array, right: csr_array) -> Iterator[tuple[int, Ints, Floats]]:
    work = np.append(0, np.diff(right.indptr)[left.indices].cumsum())[left.indptr[:-1]]
    firsts = np.flatnonzero(np.diff(work // BLOCK, prepend=-1)).tolist()
    for first, end in zip(firsts, [*firsts[1:], left.shape[0]], strict=False):
        block = left[first:end] @ right
        bounds = block.indptr.tolist()
        for row, start, stop in zip(range(first, end), bounds, bounds[1:], strict=False):
            yield row, block.indices[start:stop], block.data[start:stop]
