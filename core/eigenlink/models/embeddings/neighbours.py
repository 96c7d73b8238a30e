"""Each item's nearest items, found along shared visitors, so never by comparing all pairs."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from eigenlink.models.events import Floats, Ints
from eigenlink.models.linalg import strongest_products

DIRECT = 200  # neighbours that share visitors with the item
INDIRECT = 100  # neighbours of its neighbours
BRIDGES = 40  # the strongest direct neighbours, through which the indirect ones are found
SOURCE_DAMPING = 0.5
TARGET_DAMPING = 0.3
MOST_STRENGTH = np.finfo(np.float16).max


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
        positions = np.append(items, 0).astype(np.min_scalar_type(items.max(initial=0)))
        direct, indirect = (min(width, len(items)) for width in (DIRECT, INDIRECT))
        table = positions[:, None].repeat(direct + indirect, 1)
        strengths = np.zeros(table.shape, np.float16)

        def fill(row: int, first: int, others: Ints, values: Floats) -> None:
            columns = slice(first, first + len(others))
            table[row, columns] = positions[others]
            strengths[row, columns] = np.minimum(values, MOST_STRENGTH)

        shape = len(items), BRIDGES
        ends, weights = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        for row, others, values in strongest_products(sources, targets, direct):
            fill(row, 0, others, values)
            ends[row, : len(others)], weights[row, : len(others)] = (
                others[:BRIDGES],
                values[:BRIDGES],
            )
        del sources, targets

        starts = np.arange(len(items) + 1, dtype=np.int32) * BRIDGES
        bridges = csr_array((weights.ravel(), ends.ravel(), starts), (len(items),) * 2)
        bridges.eliminate_zeros()
        for row, others, values in strongest_products(bridges, bridges, indirect):
            fill(row, direct, others, values)
        return cls(table, strengths, direct)
