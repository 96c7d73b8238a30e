"""Sparse tf-idf vectors: each item's weightiest terms, and exact cosines between a few items."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.content.terms import Terms
from eigenlink.models.content.vocabulary import Vocabulary
from eigenlink.models.events import Floats, Ints
from eigenlink.models.linalg import top

WIDTH = 96  # terms kept of each text
LEVELS = 255  # a weight is kept in one byte
LONE_TERM = 0.3  # the weight of a term that no other text has, which is often a name or a typo
UNKNOWN_TERMS = 2**16  # terms newer than the vocabulary share this many numbers
PRODUCTS = 400_000_000  # the most that finding every item's neighbours may take
LEAST_POSTINGS = 40


class TermRows(NamedTuple):
    """Unit vectors as padded rows. Terms are numbered from 1, and 0 is padding."""

    terms: Ints
    weights: Ints

    @classmethod
    def of(cls, texts: Sequence[Terms], vocabulary: Vocabulary, width: int = WIDTH) -> Self:
        rows = cls.blank(len(texts), width)
        for row, (hashes, weights) in enumerate(texts):
            at = vocabulary.positions(hashes)
            values = (
                weights
                * vocabulary.likeness[at]
                * np.where(vocabulary.counts[at] < 2, LONE_TERM, 1)
            )
            terms = 1 + np.where(vocabulary.counts[at], at, at + hashes % UNKNOWN_TERMS)
            kept = top(values, width)
            rows.terms[row, : len(kept)] = terms[kept]
            rows.weights[row, : len(kept)] = np.rint(
                LEVELS * values[kept] / np.hypot.reduce(values[kept])
            )
        return rows

    @classmethod
    def blank(cls, size: int, width: int = WIDTH) -> Self:
        return cls(np.zeros((size, width), np.int32), np.zeros((size, width), np.uint8))

    def take(self, rows: Ints) -> "TermRows":
        return TermRows(*(part.take(rows, 0, mode="clip") for part in self))

    def matrix(self, n_terms: int) -> csr_array:
        """Rows by terms, without the terms from `n_terms` on."""
        rows, columns = np.nonzero((self.weights > 0) & (self.terms < n_terms))
        cells = rows.astype(np.int32), self.terms[rows, columns]
        values = self.weights[rows, columns] / np.float32(LEVELS)
        return csr_array((values, cells), shape=(len(self.terms), n_terms))


@dataclass(frozen=True)
class TfIdf:
    """One field of every item, such as its words or its tags. The last row is empty."""

    vocabulary: Vocabulary
    terms: Ints
    weights: Ints
    postings: csr_array  # terms by rows; a common term keeps only the rows in which it weighs most

    @classmethod
    def fit(cls, texts: Sequence[Terms], public: Sequence[Terms]) -> Self:
        """`public` holds the same texts, with the hidden ones left empty."""
        vocabulary = Vocabulary.fit(public)
        rows = TermRows.of(texts, vocabulary, min(WIDTH, max(len(each.hashes) for each in texts)))
        is_public = np.array([[len(each.hashes) > 0] for each in public])
        matrix = TermRows(rows.terms, rows.weights * is_public).matrix(len(vocabulary))
        return cls(vocabulary, *rows, _pruned(csr_array(matrix.T)))

    @property
    def rows(self) -> TermRows:
        return TermRows(self.terms, self.weights)


def cosines(sources: TermRows, mixes: Floats, targets: TermRows) -> Floats:
    """`mixes @ sources @ targetsᵀ`, at a cost that does not depend on the vocabulary."""
    size, width = targets.terms.shape
    if not (width and sources.weights.any()):
        return np.zeros((len(mixes), size), np.float32)
    # Give each of the sources' terms a slot, and look the targets' terms up among those.
    table = _slot_table(int(max(sources.terms.max(), targets.terms.max(initial=0))) + 1)
    table[sources.terms.ravel()], table[0] = np.arange(1, sources.terms.size + 1), 0
    own, slots = table.take(sources.terms), table.take(targets.terms).ravel()
    table[sources.terms] = 0

    by_slot = np.zeros((sources.terms.size + 1, len(own)), np.float32)
    by_slot[own, np.arange(len(own))[:, None]] = sources.weights
    shared = (slots != 0).nonzero()[0]
    starts = shared.searchsorted(np.arange(0, slots.size + 1, width)).astype(np.int32)
    cells = targets.weights.take(shared).astype(np.float32), slots.take(shared), starts
    products: Floats = csr_array(cells, shape=(size, len(by_slot))) @ (by_slot @ mixes.T)
    return products.T / LEVELS**2


_this_thread = threading.local()


def _slot_table(size: int) -> Ints:
    """Zeros, which whoever writes to it puts back."""
    if len(getattr(_this_thread, "table", ())) < size:
        _this_thread.table = np.zeros(2 * size, np.int32)
    table: Ints = _this_thread.table
    return table


def _pruned(postings: csr_array) -> csr_array:
    """Keeps the work of finding all neighbours linear in the catalogue."""
    most = max(LEAST_POSTINGS, PRODUCTS // max(postings.nnz, 1))
    for term in np.flatnonzero(np.diff(postings.indptr) > most):
        weights = postings.data[postings.indptr[term] : postings.indptr[term + 1]]
        weights[weights.argpartition(-most)[:-most]] = 0
    postings.eliminate_zeros()
    return postings
