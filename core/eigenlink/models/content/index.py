"""The search index: the texts that hold each term, and texts clustered by topic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.content.embedder import TOPICS
from eigenlink.models.content.ivf import IvfIndex
from eigenlink.models.content.terms import TITLE_WEIGHT, Terms, joined
from eigenlink.models.content.vocabulary import Vocabulary
from eigenlink.models.events import Floats, Ints
from eigenlink.models.linalg import top

BODY_TERMS = 128  # the most telling terms of a text can be searched for, and all of its title's
FRESH_TERMS = 192  # of a text that is newer than the index, its title's first
WORD_MATCHES = 500  # a search weighs this many beyond the count asked for


@dataclass(frozen=True)
class SearchIndex:
    postings: csr_array  # terms by rows
    clusters: IvfIndex

    @classmethod
    def fit(cls, texts: Sequence[Terms], vocabulary: Vocabulary, vectors: Floats) -> Self:
        (hashes, weights), starts = joined([_telling(terms, vocabulary) for terms in texts])
        cells = (weights, vocabulary.positions(hashes).astype(np.int32), starts)
        postings = csr_array(cells, (len(texts), len(vocabulary))).T.tocsr()
        return cls(postings, IvfIndex.fit(vectors[:, :TOPICS]))

    def matches(
        self, terms: Ints, shares: Floats, meaning: Floats, count: int
    ) -> tuple[Ints, Floats]:
        """The rows that hold most of the terms or are near the meaning, and their shares."""
        matches = np.zeros(self.postings.shape[1], np.float32)
        for term, share in zip(terms, shares, strict=True):
            span = slice(*self.postings.indptr[term : term + 2])
            np.add.at(matches, self.postings.indices[span], share * self.postings.data[span])
        matched = np.flatnonzero(matches > 0)
        best = matched[top(matches[matched], count + WORD_MATCHES)]
        rows = np.union1d(best, self.clusters.near(meaning))
        return rows, matches[rows]


def weightiest(terms: Terms) -> Terms:
    kept = top(terms.weights, FRESH_TERMS)
    return Terms(terms.hashes[kept], terms.weights[kept])


def _telling(terms: Terms, vocabulary: Vocabulary) -> Terms:
    in_title = terms.weights == TITLE_WEIGHT
    size = BODY_TERMS + int(np.count_nonzero(in_title))
    if len(terms.hashes) <= size:
        return terms
    worth = terms.weights * vocabulary.idf[vocabulary.positions(terms.hashes)]
    kept = top(np.where(in_title, np.inf, worth), size)
    return Terms(terms.hashes[kept], terms.weights[kept])
