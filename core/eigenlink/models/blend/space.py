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
from eigenlink.models.opinions import is_disliked

RANK = 256
USER_DAMPING = 0.35
ITEM_DAMPING = 0.4
USER_ITEMS = 1000  # a user's latest that count: the work grows with the square of this
RIDGE = 1.0


class Trait:
    """The columns of `Space.traits`."""

    INPUT = 0  # times an item's codes: what a visit adds to a user's features
    OUTPUT = 1  # times its codes: what scores those features
    REGRESSED = 2  # the same, as if the item were regressed on all others: a low-rank EASE
    UNIT = 3  # times its codes and S: a vector of length 1
    COMMONNESS = 4
    RARITY = 5
    LOG_DEGREE = 6
    KNOWN = 7  # 1, but for the empty row


class Filter:
    """The rows of `Space.filters`, which weigh the features: by 1, S, S², S⁶, S² / (S² + RIDGE)."""

    FLAT, SPECTRUM, SMOOTH, BROAD, RIDGE = range(5)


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
        traits = np.zeros((len(items) + 1, Trait.KNOWN + 1), np.float32)
        traits[:-1, Trait.INPUT] = scales * degrees**-ITEM_DAMPING
        traits[:-1, Trait.OUTPUT] = scales * degrees**ITEM_DAMPING
        traits[:-1, Trait.REGRESSED] = traits[:-1, Trait.OUTPUT] / np.maximum(
            1 - vectors**2 @ ridged, 1e-3
        )
        traits[:-1, Trait.UNIT] = 1 / np.maximum(np.linalg.norm(codes * spectrum, axis=1), 1e-3)
        traits[:-1, Trait.COMMONNESS], traits[:-1, Trait.RARITY] = degrees**0.3, degrees**-0.3
        traits[:-1, Trait.KNOWN], traits[:-1, Trait.LOG_DEGREE] = 1, np.log1p(2 * degrees)

        places = np.full(log.n_items + 1, len(items), np.int32)
        places[items] = np.arange(len(items))
        codes = np.vstack((codes, np.zeros(len(values), np.int8)))
        return cls(places, codes, traits, filters, Neighbours.of(visits, degrees, items))

    def rows(self, items: Ints) -> Ints:
        return self.places.take(items, mode="clip")

    def describe(self, items: Ints) -> tuple[Floats, Floats]:
        """Items by codes, and traits by items."""
        rows = self.rows(items)
        return self.codes.take(rows, 0).astype(np.float32), self.traits.take(rows, 0).T

    def inputs(self, items: Ints) -> Floats:
        """What a visit to each item adds to a user's features."""
        rows = self.rows(items)
        return self.codes[rows] * self.traits[rows, Trait.INPUT, None]

    def directions(self, items: Ints) -> Floats:
        """The items' rows of V·S at length 1, or 0 for unknown items."""
        rows = self.rows(items)
        scaled: Floats = (
            self.codes[rows] * self.filters[Filter.SPECTRUM] * self.traits[rows, Trait.UNIT, None]
        )
        return scaled


def _counted(log: Log) -> Ints:
    """An event for each of a user's latest items, unless they dislike it."""
    pairs = log.pairs()
    rows = np.unique(pairs, return_index=True)[1]
    rows = rows[~is_disliked(pairs, log.weights, log.ratings)[rows]]
    rows = np.sort(log.users[rows].astype(np.int64) << 32 | rows)
    users, kept = rows >> 32, np.ones(len(rows), bool)
    kept[:-USER_ITEMS] = users[:-USER_ITEMS] != users[USER_ITEMS:]
    return rows[kept] & 0xFFFFFFFF
