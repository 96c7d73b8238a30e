"""Sparse tf-idf vectors: each item's weightiest terms, and exact cosines between a few items."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.content.terms import Terms
from eigenlink.models.content.vocabulary import Vocabulary
from eigenlink.models.events import Bools, Floats, Ints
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

    def take(self, rows: Ints) -> TermRows:
        return TermRows(
            self.terms.take(rows, 0, mode="clip"), self.weights.take(rows, 0, mode="clip")
        )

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
    # Few of the targets' terms are the sources' too. A table of bytes finds those quickest.
    is_source, slots = _term_tables(int(sources.terms.max(initial=0)) + 2)
    own = sources.terms.astype(np.intp)
    is_source[own], is_source[0] = True, False
    shared = is_source.take(targets.terms.ravel(), mode="clip").nonzero()[0]
    is_source[own] = False

    slots[own.ravel()] = np.arange(own.size)
    by_slot = np.zeros((len(own), own.size), np.float32)
    by_slot[np.arange(len(own))[:, None], slots.take(own)] = sources.weights
    products = (mixes @ by_slot).take(slots.take(targets.terms.take(shared)), 1)
    products *= targets.weights.take(shared)
    cells = shared // max(width, 1) + size * np.arange(len(mixes))[:, None]
    sums = np.bincount(cells.ravel(), products.ravel(), len(mixes) * size)
    return np.multiply(sums, LEVELS**-2, dtype=np.float32).reshape(len(mixes), size)


_this_thread = threading.local()


def _term_tables(size: int) -> tuple[Bools, Ints]:
    """Two tables by term. The first is all False, and whoever writes to it puts that back."""
    if size > getattr(_this_thread, "size", 0):
        _this_thread.size = 2 * size
        _this_thread.tables = np.zeros(2 * size, bool), np.empty(2 * size, np.intp)
    tables: tuple[Bools, Ints] = _this_thread.tables
    return tables


def _pruned(postings: csr_array) -> csr_array:
    """Keeps the work of finding all neighbours linear in the catalogue."""
    most = max(LEAST_POSTINGS, PRODUCTS // max(postings.nnz, 1))
    for term in np.flatnonzero(np.diff(postings.indptr) > most):
        weights = postings.data[postings.indptr[term] : postings.indptr[term + 1]]
        weights[weights.argpartition(-most)[:-most]] = 0
    postings.eliminate_zeros()
    return postings
