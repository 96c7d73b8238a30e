"""Item embeddings: the truncated SVD of `Du^-0.35 · M · Di^-0.4`, and each item's neighbours.

`M` is users by items, and `Du` and `Di` hold their degrees. Damping them keeps the busiest few from
deciding every dimension, as in GF-CF (Shen et al., 2021).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from eigenlink.models.embeddings.neighbours import NeighbourTable
from eigenlink.models.events import NO_ITEMS, Floats, Ints, Log
from eigenlink.models.grouping import first_rows
from eigenlink.models.linalg import truncated_svd, visit_matrix
from eigenlink.models.opinions import is_disliked

RANK = 256
USER_DAMPING = 0.35
ITEM_DAMPING = 0.4
USER_ITEMS = 1000  # a user's latest that count: the work grows with the square of this
RIDGE = 1.0


class Statistic:
    """The columns of `ItemEmbeddings.statistics`. The first four scale an item's vector."""

    INPUT = 0  # gives what a visit adds to a user's embedding
    OUTPUT = 1  # gives what scores a user's embedding
    REGRESSED = 2  # the same, as if the item were regressed on all others: a low-rank EASE
    UNIT = 3  # with the singular values, gives a vector of length 1
    COMMONNESS = 4
    RARITY = 5
    LOG_DEGREE = 6
    KNOWN = 7  # 1, except in the empty row


class Spectrum:
    """The rows of `ItemEmbeddings.spectra`, which weigh the dimensions by their singular values."""

    FLAT, LINEAR, SMOOTH, BROAD, RIDGE = range(5)  # 1, S, S², S⁶ and S² / (S² + RIDGE)


@dataclass(frozen=True)
class ItemEmbeddings:
    """Its arrays have a row for each visited item, and a last, empty one for all other items."""

    item_rows: Ints  # each item's row, and then the empty row
    quantised: Ints  # V, in one byte a number; each row has a scale of its own
    statistics: Floats
    spectra: Floats
    neighbours: NeighbourTable
    visits: int  # how many pairs of a user and an item it was fitted on

    @classmethod
    def fit(cls, log: Log, previous: ItemEmbeddings | None = None) -> Self:
        """With `previous`, the SVD starts from its vectors and takes fewer rounds."""
        visits = visit_matrix(log, _counted(log))
        items = np.flatnonzero(np.bincount(visits.indices))
        visits = visits[:, items]
        degrees, lengths = visits.sum(0), np.diff(visits.indptr)
        visits.data *= lengths.repeat(lengths) ** -USER_DAMPING
        start = previous.inputs(items) if previous else None
        quantised, statistics, spectra = _decomposed(visits, degrees, start)
        del start
        item_rows = np.full(log.n_items + 1, len(items), np.int32)
        item_rows[items] = np.arange(len(items))
        neighbours = NeighbourTable.of(visits, degrees, items)
        return cls(item_rows, quantised, statistics, spectra, neighbours, visits.nnz)

    def as_start(self) -> Self:
        """Only what a later fit starts from. The neighbours take most of the memory."""
        return replace(self, neighbours=NeighbourTable(NO_ITEMS, np.zeros(0), 0))

    def rows(self, items: Ints) -> Ints:
        return self.item_rows.take(items, mode="clip")

    def knows(self, item: int) -> bool:
        """Whether the item had a visitor when the embeddings were fitted."""
        return bool(self.statistics[self.rows(np.array(item)), Statistic.KNOWN])

    def describe(self, items: Ints) -> tuple[Floats, Floats]:
        """The items' unscaled vectors, one in each row, and their statistics, in columns."""
        rows = self.rows(items)
        return self.quantised.take(rows, 0).astype(np.float32), self.statistics.take(rows, 0).T

    def inputs(self, items: Ints) -> Floats:
        """What a visit to each item adds to a user's embedding."""
        vectors, statistics = self.describe(items)
        vectors *= statistics[Statistic.INPUT, :, None]
        return vectors

    def directions(self, items: Ints) -> Floats:
        """The items' rows of V·S at length 1, or 0 for unknown items."""
        vectors, statistics = self.describe(items)
        vectors *= self.spectra[Spectrum.LINEAR]
        vectors *= statistics[Statistic.UNIT, :, None]
        return vectors


def _decomposed(
    visits: csr_array, degrees: Floats, inputs: Floats | None
) -> tuple[Ints, Floats, Floats]:
    """The vectors, statistics and spectra. The SVD starts from `inputs`, and overwrites them."""
    if inputs is not None:
        inputs *= degrees[:, None] ** ITEM_DAMPING
    damped = csr_array(visits @ diags_array(degrees**-ITEM_DAMPING))
    values, vectors = truncated_svd(damped, min(RANK, (len(degrees) + 1) // 2), inputs)
    relative, ridged = values / values.max(initial=0), values**2 / (values**2 + RIDGE)
    spectra = np.array([relative**0, relative, relative**2, relative**6, ridged])
    explained = np.einsum("ij,ij,j->i", vectors, vectors, ridged)
    scales = np.maximum(vectors.max(1, initial=1e-12), -vectors.min(1, initial=0)) / 127
    vectors /= scales[:, None]
    np.rint(vectors, out=vectors)
    lengths = np.sqrt(np.einsum("ij,ij,j->i", vectors, vectors, relative**2))
    outputs = scales * degrees**ITEM_DAMPING
    columns = {
        Statistic.INPUT: scales * degrees**-ITEM_DAMPING,
        Statistic.OUTPUT: outputs,
        Statistic.REGRESSED: outputs / np.maximum(1 - explained, 1e-3),
        Statistic.UNIT: 1 / np.maximum(lengths, 1e-3),
        Statistic.COMMONNESS: degrees**0.3,
        Statistic.RARITY: degrees**-0.3,
        Statistic.LOG_DEGREE: np.log1p(2 * degrees),
        Statistic.KNOWN: np.ones(len(degrees)),
    }
    statistics = np.column_stack([columns[at] for at in sorted(columns)]).astype(np.float32)
    empty_row = (0, 1), (0, 0)
    return np.pad(vectors.astype(np.int8), empty_row), np.pad(statistics, empty_row), spectra


def _counted(log: Log) -> Ints:
    """An event for each of a user's latest items, unless they dislike it."""
    pairs = log.pairs()
    rows = first_rows(pairs)
    rows = rows[~is_disliked(pairs, log.weights, log.ratings)[rows]]
    rows = np.sort(log.users[rows].astype(np.int64) << 32 | rows)
    users, kept = rows >> 32, np.ones(len(rows), bool)
    kept[:-USER_ITEMS] = users[:-USER_ITEMS] != users[USER_ITEMS:]
    return rows[kept] & 0xFFFFFFFF
