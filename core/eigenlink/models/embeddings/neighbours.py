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
        direct, direct_strengths = strongest_products(sources, targets, DIRECT)

        columns, strengths = direct[:-1, :BRIDGES], direct_strengths[:-1, :BRIDGES]
        starts = np.arange(len(items) + 1, dtype=np.int32) * columns.shape[1]
        bridges = csr_array((strengths.flatten(), columns.flatten(), starts), (len(items),) * 2)
        bridges.eliminate_zeros()
        indirect, indirect_strengths = strongest_products(bridges, bridges, INDIRECT)

        positions = np.append(items, 0).astype(np.min_scalar_type(items.max(initial=0)))
        strengths = np.hstack((direct_strengths, indirect_strengths))
        return cls(
            positions[np.hstack((direct, indirect))],
            strengths.clip(max=np.finfo(np.float16).max, out=strengths).astype(np.float16),
            direct.shape[1],
        )
