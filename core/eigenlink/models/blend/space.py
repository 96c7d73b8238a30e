"""The feature space: the truncated SVD of `Du^-0.35 · M · Di^-0.4`, and each item's neighbours.

`Du` and `Di` hold the users' and the items' degrees. Damping them keeps the busiest few from
deciding every feature.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from eigenlink.models.blend.neighbours import Neighbours
from eigenlink.models.events import Floats, Ints, Log
from eigenlink.models.linalg import truncated_svd, visit_matrix

RANK = 256
USER_DAMPING = 0.35
ITEM_DAMPING = 0.4
USER_ITEMS = 1000  # a user's latest that count: the work grows with the square of this

# The columns of `Space.traits`. An item's codes times INPUT are what a visit adds to a user's
# features, times OUTPUT what scores those features, and times UNIT and S a vector of length 1.
INPUT, OUTPUT, UNIT, RESIDUAL, COMMONNESS, RARITY, ONE, LOG_DEGREE = range(8)
# The rows of `Space.filters`, which weigh the features: by 1, S, S², S⁶ and S² / (S² + RIDGE).
FLAT, SPECTRUM, SMOOTH, BROAD, RIDGED = range(5)
RIDGE = 1.0


@dataclass(frozen=True)
class Space:
    """Its arrays have a row for each visited item, and a last, empty one for all other items."""

    places: Ints  # each item's row, and then the empty row
    codes: Ints  # V, in one byte a number; each row has a scale of its own
    traits: Floats
    filters: Floats
    neighbours: Neighbours

    @classmethod
    def fit(cls, log: Log, previous: "Space | None" = None) -> Self:
        visits = visit_matrix(log.take(_counted(log)))
        items = np.flatnonzero(np.bincount(visits.indices))
        visits = visits[:, items]
        degrees, lengths = visits.sum(0), np.diff(visits.indptr)
        visits.data *= lengths.repeat(lengths) ** -USER_DAMPING
        values, vectors = truncated_svd(
            csr_array(visits @ diags_array(degrees**-ITEM_DAMPING)),
            min(RANK, (len(items) + 1) // 2),
            previous.inputs(items) * degrees[:, None] ** ITEM_DAMPING if previous else None,
        )
        spectrum = values / values.max(initial=0)
        ridged = values**2 / (values**2 + RIDGE)
        filters = np.array([spectrum**0, spectrum, spectrum**2, spectrum**6, ridged])
        scales = np.abs(vectors).max(1, initial=1e-12) / 127
        codes = np.rint(vectors / scales[:, None]).astype(np.int8)
        traits = np.zeros((len(items) + 1, LOG_DEGREE + 1), np.float32)
        traits[:-1, INPUT] = scales * degrees**-ITEM_DAMPING
        traits[:-1, OUTPUT] = scales * degrees**ITEM_DAMPING
        traits[:-1, RESIDUAL] = traits[:-1, OUTPUT] / np.maximum(1 - vectors**2 @ ridged, 1e-3)
        traits[:-1, UNIT] = 1 / np.maximum(np.linalg.norm(codes * spectrum, axis=1), 1e-3)
        traits[:-1, COMMONNESS], traits[:-1, RARITY] = degrees**0.3, degrees**-0.3
        traits[:-1, ONE], traits[:-1, LOG_DEGREE] = 1, np.log1p(2 * degrees)

        places = np.full(log.n_items + 1, len(items), np.int32)
        places[items] = np.arange(len(items))
        codes = np.vstack((codes, np.zeros(len(values), np.int8)))
        return cls(places, codes, traits, filters, Neighbours.of(visits, degrees, items))

    def rows(self, items: Ints) -> Ints:
        return self.places.take(items, mode="clip")

    def inputs(self, items: Ints) -> Floats:
        """What a visit to each item adds to a user's features."""
        rows = self.rows(items)
        return self.codes[rows] * self.traits[rows, INPUT, None]

    def directions(self, items: Ints) -> Floats:
        """The items' rows of V·S at length 1, or 0 for unknown items."""
        rows = self.rows(items)
        return self.codes[rows] * self.filters[SPECTRUM] * self.traits[rows, UNIT, None]


def _counted(log: Log) -> Ints:
    """An event for each of a user's latest items, unless they disliked it."""
    pairs = log.users.astype(np.int64) * log.n_items + log.items
    distinct, rows = np.unique(pairs, return_index=True)
    rows = rows[~np.isin(distinct, pairs[log.weights < 0])]
    rows = np.sort(log.users[rows].astype(np.int64) << 32 | rows)
    users, kept = rows >> 32, np.ones(len(rows), bool)
    kept[:-USER_ITEMS] = users[:-USER_ITEMS] != users[USER_ITEMS:]
    return rows[kept] & 0xFFFFFFFF
