"""Dense text embeddings, by latent semantic indexing (Deerwester et al., 1990)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from eigenlink.models.content.terms import Terms, joined
from eigenlink.models.content.vocabulary import Vocabulary
from eigenlink.models.cosines import unit_rows
from eigenlink.models.events import Floats, Ints
from eigenlink.models.linalg import top, truncated_svd

TOPICS = 64
TEXTS_PER_TOPIC = 4  # with as many topics as texts, no two words would ever be joined
TOPIC_TERMS = 50_000  # the commonest terms get a place among the topics
FITTED_TEXTS = 20_000  # the topics are fitted to a sample of at most this many
LONE_TEXT = 1.001  # a text that shares no term has the singular value 1, and is no topic
FAINT = 0.05  # a text with less of its length in the topics has no direction there to trust
WORDING = 64
WORDING_SHARE = 0.3
BLOCK = 1000


@dataclass(frozen=True)
class TextEmbedder:
    """A text's vector is its topics, then its wording.

    Topics are tf-idf · V, with V from the SVD of all texts' tf-idf. Wording is a random projection
    of the same tf-idf, which keeps what topics lose: rare words, and words newer than the fit.
    """

    rows: Ints  # by term: its row of `basis`
    basis: Floats  # V; the last row is zeros

    @classmethod
    def fit(cls, texts: Sequence[Terms], vocabulary: Vocabulary) -> Self:
        common = top(vocabulary.counts[:-1], TOPIC_TERMS)
        rows = np.full(len(vocabulary), len(common), np.int32)
        rows[common] = np.arange(len(common))

        (hashes, weights), starts = joined(texts[:: len(texts) // FITTED_TEXTS + 1])
        terms = vocabulary.positions(hashes).astype(np.int32)
        cells = weights * vocabulary.likeness[terms], terms, starts
        matrix = _unit(csr_array(cells, (len(starts) - 1, len(vocabulary))))
        rank = min(TOPICS, max(2, int(np.count_nonzero(np.diff(starts))) // TEXTS_PER_TOPIC))
        strengths, basis = truncated_svd(matrix[:, common], rank)
        basis = basis[:, strengths > LONE_TEXT]
        return cls(rows, np.pad(basis, ((0, 1), (0, TOPICS - basis.shape[1]))))

    def embed(self, texts: Sequence[Terms], vocabulary: Vocabulary) -> Floats:
        """One unit vector for each text, or zeros if it has no term."""
        vectors = np.zeros((len(texts), TOPICS + WORDING), np.float32)
        for first in range(0, len(texts), BLOCK):
            (hashes, weights), starts = joined(texts[first : first + BLOCK])
            distinct, columns = np.unique(hashes, return_inverse=True)
            terms = vocabulary.positions(distinct)
            cells = (weights * vocabulary.likeness[terms][columns], columns, starts)
            matrix = _unit(csr_array(cells, (len(starts) - 1, len(terms))))
            topics = matrix @ self.basis[self.rows[terms]]
            topics /= np.maximum(np.linalg.norm(topics, axis=1, keepdims=True), FAINT)
            wording = unit_rows(matrix @ _signs(distinct))
            parts = ((1 - WORDING_SHARE) ** 0.5 * topics, WORDING_SHARE**0.5 * wording)
            vectors[first : first + BLOCK] = unit_rows(np.hstack(parts))
        return vectors


def _unit(matrix: csr_array) -> csr_array:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    return csr_array(diags_array(1 / np.maximum(lengths, 1e-9)) @ matrix)


def _signs(hashes: Ints) -> Floats:
    """64 random signs for each hash, always the same ones, by SplitMix64's mixing."""
    bits = hashes.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    signs: Floats = np.unpackbits(bits.view(np.uint8)).reshape(-1, WORDING) - np.float32(0.5)
    return signs
