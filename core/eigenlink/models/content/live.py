"""The content model as it is served, with the documents that have been written since its fit."""

import numpy as np

from eigenlink.models.content.embedder import TOPICS
from eigenlink.models.content.fresh import LIMIT, FreshDocuments
from eigenlink.models.content.model import ContentModel, Described
from eigenlink.models.content.terms import terms_of
from eigenlink.models.content.tfidf import TermRows, cosines
from eigenlink.models.cosines import unit_rows
from eigenlink.models.events import NO_ITEMS, Floats, Ints
from eigenlink.models.graph import Graph
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top

QUERY_TERMS = 32
MEANING_WEIGHT = 0.25  # under the gap between a title's term and a body's, so that titles lead
NEAR = 0.4  # the cosine from which a text answers a query with which it shares no term


class Content:
    def __init__(self, model: ContentModel, fresh_limit: int = LIMIT) -> None:
        self.model, self.relations = model, Graph(model.relations)
        self._fresh: FreshDocuments | None = None
        self._fresh_limit = fresh_limit

    def __bool__(self) -> bool:
        """Whether any item has words."""
        return len(self.model.vectors) > 1 or self._fresh is not None

    def put(self, item: int, document: Described) -> None:
        """Let this document stand in for whatever the model holds of the item."""
        self._fresh = self._fresh or FreshDocuments(self._fresh_limit)
        self._fresh.put(item, document)
        self.relations.added[item] = document.edges

    def vectors(self, items: Ints) -> Floats:
        """These items' dense unit vectors, with zeros where an item has no words."""
        vectors = self.model.vectors.take(self.model.rows.of(items), axis=0, mode="clip")
        if self._fresh:
            slots = self._fresh.slots(items)
            vectors[slots >= 0] = self._fresh.vectors[slots[slots >= 0]]
        return vectors

    def statistics(self, items: Ints) -> Floats:
        """See `ContentModel.statistics`. Each item has a column."""
        return self.model.statistics.take(self.model.rows.of(items), axis=0, mode="clip").T

    def cosines(self, sources: Ints, mixes: Floats, items: Ints) -> list[Floats]:
        """In words and in tags: for each mix of the sources, its tf-idf cosine to each item."""
        fields = zip(self._term_rows(sources), self._term_rows(items), strict=True)
        return [cosines(own, mixes, targets) for own, targets in fields]

    def fresh_near(self, sources: Ints, mix: Floats, count: int) -> Ints:
        """The fresh items nearest to a mix of the sources. No fitted item has an edge to them."""
        if not self._fresh or not (taste := mix[: len(sources)] @ self.vectors(sources)).any():
            return NO_ITEMS
        return self._fresh.items[top(self._fresh.vectors @ taste, count)]

    def search(self, query: str, count: int) -> Ranking:
        """Items that hold the query's words or are near its meaning. Unknown words find nothing.

        score = the idf-weighted share of the query's terms in the text + ¼ · cosine of their topics
        """
        model, hashes = self.model, terms_of(query).hashes[:QUERY_TERMS]
        terms = model.words.vocabulary.positions(hashes)
        idf = model.words.vocabulary.idf[terms]
        meaning, shares = (
            unit_rows(idf @ model.embedder.basis[model.embedder.rows[terms]]),
            idf / idf.sum(),
        )
        rows, words = model.index.matches(terms, shares, meaning, count)
        items, nearness = model.rows.items_at(rows), model.vectors[rows, :TOPICS] @ meaning

        if fresh := self._fresh:
            is_current, fresh_words = ~np.isin(items, fresh.items), np.zeros(len(fresh))
            for term_hash, share in zip(hashes, shares, strict=True):
                fresh_words += share * fresh.weights(term_hash)
            items = np.append(items[is_current], fresh.items)
            words = np.append(words[is_current], fresh_words)
            nearness = np.append(nearness[is_current], fresh.vectors[:, :TOPICS] @ meaning)

        found = np.flatnonzero((words > 0) | (nearness > NEAR))
        scores = words[found] + MEANING_WEIGHT * np.maximum(nearness[found], 0)
        order = top(scores, count)
        return Ranking(items[found[order]], scores[order])

    def _term_rows(self, items: Ints) -> list[TermRows]:
        """For each field."""
        at = self.model.rows.of(items)
        fitted = [field.rows.take(at) for field in self.model.fields]
        if not self._fresh or not (is_fresh := (slots := self._fresh.slots(items)) >= 0).any():
            return fitted
        fields = [TermRows.blank(len(items)) for _ in fitted]
        for tables in zip(fields, fitted, self._fresh.fields, strict=True):
            for part, old, new in zip(*tables, strict=True):
                part[:, : old.shape[1]], part[is_fresh] = old, new[slots[is_fresh]]
        return fields


NO_CONTENT = Content(ContentModel.fit([]))
