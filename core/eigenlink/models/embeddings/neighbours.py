"""Each item's nearest items, found along shared visitors, so never by comparing all pairs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from eigenlink.models.events import Floats, Ints

DIRECT = 200  # neighbours that share visitors with the item
INDIRECT = 100  # neighbours of its neighbours
BRIDGES = 40  # the strongest direct neighbours, through which the indirect ones are found
SOURCE_DAMPING = 0.5
TARGET_DAMPING = 0.3
BLOCK = 2**22  # products in one block of rows


@dataclass(frozen=True)
class NeighbourTable:
    """A row for each visited item, and a last, empty one. Short rows end in strengths of 0."""

    items: Ints
    strengths: Floats
    direct: int  # the first so many columns are direct neighbours, the others indirect

    @classmethod
    def of(cls, visits: csr_array, degrees: Floats, items: Ints) -> Self:
        """From users by visited items, the items' degrees, and their positions on the site."""
        sources = csr_array((visits @ diags_array(degrees**-SOURCE_DAMPING)).T)
        targets = csr_array(visits @ diags_array(degrees**-TARGET_DAMPING))
        direct, direct_strengths = _strongest(sources, targets, DIRECT)

        columns, strengths = direct[:-1, :BRIDGES], direct_strengths[:-1, :BRIDGES]
        starts = np.arange(len(items) + 1, dtype=np.int32) * columns.shape[1]
        bridges = csr_array((strengths.flatten(), columns.flatten(), starts), (len(items),) * 2)
        bridges.eliminate_zeros()
        indirect, indirect_strengths = _strongest(bridges, bridges, INDIRECT)

        positions = np.append(items, 0).astype(np.min_scalar_type(items.max(initial=0)))
        strengths = np.hstack((direct_strengths, indirect_strengths))
        return cls(
            positions[np.hstack((direct, indirect))],
            strengths.clip(max=np.finfo(np.float16).max, out=strengths).astype(np.float16),
            direct.shape[1],
        )


def _strongest(left: csr_array, right: csr_array, width: int) -> tuple[Ints, Floats]:
    """The largest entries off the diagonal in each row of a product, falling, and their columns."""
    size = left.shape[0]
    columns = np.arange(size + 1, dtype=np.int32)[:, None].repeat(width, 1)
    strengths = np.zeros(columns.shape, np.float32)
    widest = 0
    for row, others, values in _rows_of_product(left, right):
        values[others == row] = 0
        if len(values) > width:
            best = values.argpartition(-width)[-width:]
            others, values = others[best], values[best]
        order = (-values).argsort()
        columns[row, : len(order)], strengths[row, : len(order)] = others[order], values[order]
        widest = max(widest, len(order))
    return columns[:, :widest], strengths[:, :widest]


def _rows_of_product(left: csr_array, right: csr_array) -> Iterator[tuple[int, Ints, Floats]]:
    work = np.append(0, np.diff(right.indptr)[left.indices].cumsum())[left.indptr[:-1]]
    firsts = np.flatnonzero(np.diff(work // BLOCK, prepend=-1)).tolist()
    for first, end in zip(firsts, [*firsts[1:], left.shape[0]], strict=False):
        block = left[first:end] @ right
        bounds = block.indptr.tolist()
        for row, start, stop in zip(range(first, end), bounds, bounds[1:], strict=False):
            yield row, block.indices[start:stop], block.data[start:stop]
