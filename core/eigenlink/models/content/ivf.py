"""Items grouped by topic, so that a search by meaning reads a few groups and not every item."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.cosines import unit_rows
from eigenlink.models.events import Floats, Ints
from eigenlink.models.linalg import top

CLUSTER_SIZE = 250
CLUSTERS_READ = 6
MOST_READ = 3000  # items; many texts may be alike, and then share a cluster
ROUNDS = 4
BLOCK = 4096


@dataclass(frozen=True)
class IvfIndex:
    """An inverted file index (Jégou et al., 2011), with clusters from spherical k-means."""

    centres: Floats
    members: csr_array  # clusters by items

    @classmethod
    def fit(cls, vectors: Floats) -> Self:
        items = np.flatnonzero(vectors.any(axis=1)).astype(np.int32)
        count = -(-len(items) // CLUSTER_SIZE)
        centres = vectors[np.random.default_rng(0).choice(items, count, replace=False)]
        members = csr_array((count, len(vectors)), dtype=np.bool_)
        for _ in range(ROUNDS if count else 0):
            blocks = np.array_split(items, len(items) // BLOCK + 1)
            nearest = np.concatenate([(vectors[block] @ centres.T).argmax(1) for block in blocks])
            cells = (nearest.astype(np.int32), items)
            members = csr_array((np.ones(len(items), np.bool_), cells), members.shape)
            centres = unit_rows(np.asarray(members @ vectors))
        return cls(centres, members)

    def near(self, vector: Floats) -> Ints:
        """The items in the clusters nearest this vector."""
        items, starts = self.members.indices, self.members.indptr
        nearest = top(self.centres @ vector, CLUSTERS_READ)
        clusters = [items[starts[cluster] : starts[cluster + 1]] for cluster in nearest]
        return np.concatenate([items[:0], *clusters])[:MOST_READ]
