"""The text index as it is served."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from eigenlink.models.content.embedder import TOPICS, TextEmbedder
from eigenlink.models.content.fresh import FreshTexts
from eigenlink.models.content.ivf import IvfIndex
from eigenlink.models.content.terms import TITLE_WEIGHT, Terms, joined, terms_of
from eigenlink.models.cosines import unit_rows
from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.interface import Ranking
from eigenlink.models.item_rows import ItemRows
from eigenlink.models.linalg import top
from eigenlink.models.opinions import standing_weights

BODY_TERMS = 128  # the most telling terms of a text can be searched for, and all of its title's
QUERY_TERMS = 32
WORD_MATCHES = 500  # a search weighs this many beyond the count asked for
MEANING_WEIGHT = 0.25  # under the gap between a title's term and a body's, so that titles lead
NEAR = 0.4  # the cosine from which a text answers a query with which it shares no term
RECENT_EVENTS = 20


@dataclass(frozen=True)
class TextIndex:
    """Latent semantic indexing, beside an exact index of terms. A text's first line is its title.

    score = the idf-weighted share of the query's terms in the text + ¼ · cosine of their topics
    """

    embedder: TextEmbedder
    item_vectors: Floats  # the last row is zeros, for items that have no text
    postings: csr_array  # terms by rows
    ivf: IvfIndex
    rows: ItemRows = field(default_factory=ItemRows)

    @classmethod
    def fit(
        cls, texts: Sequence[str], items: Sequence[int] = (), hidden: Sequence[bool] = ()
    ) -> Self:
        """Index the texts of these items, in rising order; by default, of the items from 0 on.

        A text that is `hidden` gets a vector, but has no part in the space or in any search.
        """
        parsed = [terms_of(text) for text in (*texts, "")]
        searched = [
            parsed[-1] if is_hidden else terms for terms, is_hidden in zip_longest(parsed, hidden)
        ]
        embedder = TextEmbedder.fit(searched)
        vectors = embedder.embed(parsed)
        (hashes, weights), starts = joined([_telling(terms, embedder) for terms in searched])
        cells = (weights, embedder.terms(hashes).astype(np.int32), starts)
        postings = csr_array(cells, (len(parsed), len(embedder.hashes))).T.tocsr()
        rows = ItemRows(np.array(items, np.intp) if items else None)
        return cls(embedder, vectors, postings, IvfIndex.fit(vectors[:, :TOPICS]), rows)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit vectors for texts written after the fit; zeros for one without words."""
        return self.embedder.embed([terms_of(text) for text in texts])

    def vectors(self, items: Ints, fresh: FreshTexts | None = None) -> Floats:
        """These items' unit vectors; zeros where there is no text."""
        vectors = self.item_vectors.take(self.rows.of(items), axis=0, mode="clip")
        if fresh:
            slots = fresh.slots(items.tolist())
            held = slots >= 0
            vectors[held] = fresh.vectors[slots[held]]
        return vectors

    def suits(self, history: History, items: Ints, fresh: FreshTexts | None = None) -> Floats:
        """From 0 to 1, how like each item's text is to what the user has lately read."""
        read = history.items[-RECENT_EVENTS:]
        vectors = self.vectors(np.concatenate([read, items]), fresh)
        taste = standing_weights(history)[-RECENT_EVENTS:] @ vectors[: len(read)]
        likeness: Floats = vectors[len(read) :] @ taste / max(float(taste @ taste) ** 0.5, 1e-6)
        return np.minimum(np.maximum(likeness, 0), 1)

    def near(self, history: History, fresh: FreshTexts | None = None) -> Ints:
        """A few thousand items, among which are those that suit this history best."""
        read = self.vectors(history.items[-RECENT_EVENTS:], fresh)
        taste = standing_weights(history)[-RECENT_EVENTS:] @ read[:, :TOPICS]
        clustered = self.rows.items_at(self.ivf.near(taste))
        return np.union1d(clustered, fresh.items) if fresh else clustered

    def search(self, query: str, count: int, fresh: FreshTexts | None = None) -> Ranking:
        """Items that hold the query's words or are near its meaning. Unknown words find nothing."""
        hashes = terms_of(query).hashes[:QUERY_TERMS]
        terms = self.embedder.terms(hashes)
        idf = self.embedder.idf[terms]
        meaning = unit_rows(idf @ self.embedder.basis[self.embedder.rows[terms]])
        shares = idf / idf.sum()

        matches = np.zeros(len(self.item_vectors), np.float32)
        for term, share in zip(terms, shares, strict=True):
            span = slice(*self.postings.indptr[term : term + 2])
            np.add.at(matches, self.postings.indices[span], share * self.postings.data[span])
        matched = np.flatnonzero(matches > 0)
        best = matched[top(matches[matched], count + WORD_MATCHES)]
        rows = np.union1d(best, self.ivf.near(meaning))
        items, words = self.rows.items_at(rows), matches[rows]
        cosines = self.item_vectors[rows, :TOPICS] @ meaning

        if fresh:
            current = ~np.isin(items, fresh.items)
            fresh_words = np.zeros(len(fresh))
            for term_hash, share in zip(hashes, shares, strict=True):
                fresh_words += share * fresh.weights(term_hash)
            fresh_cosines = fresh.vectors[:, :TOPICS] @ meaning
            items = np.concatenate([items[current], fresh.items])
            words = np.concatenate([words[current], fresh_words])
            cosines = np.concatenate([cosines[current], fresh_cosines])

        found = np.flatnonzero((words > 0) | (cosines > NEAR))
        scores = words[found] + MEANING_WEIGHT * np.maximum(cosines[found], 0)
        order = top(scores, count)
        return Ranking(items[found[order]], scores[order])


def _telling(terms: Terms, embedder: TextEmbedder) -> Terms:
    in_title = terms.weights == TITLE_WEIGHT
    size = BODY_TERMS + int(np.count_nonzero(in_title))
    if len(terms.hashes) <= size:
        return terms
    worth = terms.weights * embedder.idf[embedder.terms(terms.hashes)]
    kept = top(np.where(in_title, np.inf, worth), size)
    return Terms(terms.hashes[kept], terms.weights[kept])
