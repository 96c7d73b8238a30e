"""The feature space: the truncated SVD of `Du^-0.35 · M · Di^-0.4`, and each item's neighbours."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from eigenlink.models.blend.neighbours import neighbours_of
from eigenlink.models.events import Floats, Ints, Log
from eigenlink.models.linalg import truncated_svd, visit_matrix

RANK = 256
USER_DAMPING = 0.35
ITEM_DAMPING = 0.4
USER_EVENTS = 1000  # a user's latest that count: the work grows with the square of this


@dataclass(frozen=True)
class Space:
    """Every array by item ends in an empty row, which stands for all items newer than the fit."""

    codes: Ints  # the rows of V, in one byte a number
    units: Floats  # codes · units = V
    degrees: Floats
    filters: Floats  # filters by features
    neighbours: Ints
    strengths: Floats

    @classmethod
    def fit(cls, log: Log, previous: "Space | None" = None) -> Self:
        visits = visit_matrix(log.take(_counted(log)))
        degrees = np.bincount(visits.indices, minlength=log.n_items + 1).astype(np.float32)
        by_user = np.maximum(np.diff(visits.indptr), 1).astype(np.float32) ** -USER_DAMPING
        by_item = np.maximum(degrees[:-1], 1)
        visits.data *= by_user.repeat(np.diff(visits.indptr))
        values, vectors = truncated_svd(
            csr_array(visits @ diags_array(by_item**-ITEM_DAMPING)),
            min(RANK, (int(np.count_nonzero(degrees)) + 1) // 2),
            previous.rows(np.arange(previous.n_items)) if previous else None,
        )
        vectors = np.pad(vectors, ((0, 1), (0, 0))) * (degrees > 0)[:, None]
        units = np.abs(vectors).max(1, initial=1e-12) / 127
        codes = np.rint(vectors / units[:, None]).astype(np.int8)
        order = np.arange(len(values))
        filters = [order < 16, order < 64, order >= 0, (values / values.max(initial=0)) ** 2]
        neighbours = neighbours_of(visits, by_item)
        return cls(codes, units, degrees, np.array(filters, np.float32), *neighbours)

    @property
    def n_items(self) -> int:
        return len(self.degrees) - 1

    def rows(self, items: Ints) -> Floats:
        """These items' rows of V."""
        units = self.units.take(items, mode="clip")
        return self.codes.take(items, 0, mode="clip") * units[:, None]

    def inputs(self, items: Ints) -> Floats:
        """What a visit to each item adds to a user's features."""
        damping = np.maximum(self.degrees.take(items, mode="clip"), 1) ** -ITEM_DAMPING
        return self.rows(items) * damping[:, None]

    def directions(self, items: Ints) -> Floats:
        """Vectors of length 1, the stronger features counting for more; 0 for unknown items."""
        rows = self.codes.take(items, 0, mode="clip") * np.sqrt(self.filters[-1])
        return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-12)[:, None]


def _counted(log: Log) -> Ints:
    """The rows of each user's latest events, without the dislikes."""
    rows = np.flatnonzero(log.weights >= 0)
    rows = rows[log.users[rows].argsort(kind="stable")]
    kept = np.ones(len(rows), bool)
    kept[:-USER_EVENTS] = log.users[rows[:-USER_EVENTS]] != log.users[rows[USER_EVENTS:]]
    return rows[kept]
