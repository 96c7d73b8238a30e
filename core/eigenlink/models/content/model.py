"""All that a refit learns from the catalogue alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigenlink.models.content.embedder import TextEmbedder
from eigenlink.models.content.index import SearchIndex, weightiest
from eigenlink.models.content.mentions import Names
from eigenlink.models.content.terms import Document, Terms, tag_terms, terms_of
from eigenlink.models.content.tfidf import TermRows, TfIdf
from eigenlink.models.events import Floats, Ints
from eigenlink.models.graph import EDGE, MOST_WEIGHT, PER_KIND, EdgeTable, Records, edges_to
from eigenlink.models.item_rows import ItemRows
from eigenlink.models.linalg import strongest_products, top

# The kinds of edge between items. A new relation, such as links, is one more kind.
ALIKE_IN_WORDS, ALIKE_IN_TAGS, MENTIONS, MENTIONED_BY = range(RELATIONS := 4)
HUBS = 30  # the most mentioned items are candidates in every list


class Described(NamedTuple):
    """A document that was written after the fit, in the model's terms."""

    searched: Terms
    vector: Floats
    fields: tuple[TermRows, ...]
    edges: bytes


@dataclass(frozen=True)
class ContentModel:
    """Its arrays have a row for each item with words, and a last, empty one for all others."""

    rows: ItemRows
    words: TfIdf
    tags: TfIdf
    embedder: TextEmbedder
    vectors: Floats
    names: Names
    relations: EdgeTable  # by item, and not by row
    statistics: Floats  # how often it is mentioned, and how near it is to all, as logarithms
    hubs: Ints
    index: SearchIndex

    @classmethod
    def fit(cls, documents: Sequence[Document], items: Sequence[int] | None = None) -> Self:
        """Fit the documents of these items, which rise. By default, the items count from 0."""
        rows = ItemRows(np.array(range(len(documents)) if items is None else items, np.intp))
        documents = [*documents, Document()]
        public = [Document() if each.is_hidden else each for each in documents]
        texts = [terms_of(each.words) for each in documents]
        searched = [texts[-1] if d.is_hidden else t for d, t in zip(documents, texts, strict=True)]
        words = TfIdf.fit(texts, searched)
        tags = TfIdf.fit(*([tag_terms(each.tags) for each in some] for some in (documents, public)))
        embedder = TextEmbedder.fit(searched, words.vocabulary)
        vectors = embedder.embed(texts, words.vocabulary)
        index = SearchIndex.fit(searched, words.vocabulary, vectors)
        del texts, searched  # they take most of the memory

        names = Names.fit([each.title for each in public], [each.text for each in public])
        sources, edges = map(
            np.concatenate, zip(*_relations(words, tags, names, public), strict=True)
        )
        mentions = np.bincount(edges["item"][edges["kind"] == MENTIONS], minlength=len(documents))
        statistics = np.column_stack((np.log1p(mentions), _centrality(words))).astype(np.float32)
        hubs = rows.items_at(top(mentions, min(HUBS, int(np.count_nonzero(mentions)))))
        edges["item"] = rows.items_at(edges["item"])
        relations = EdgeTable.of(rows.items_at(sources), edges)
        return cls(rows, words, tags, embedder, vectors, names, relations, statistics, hubs, index)

    @property
    def fields(self) -> tuple[TfIdf, TfIdf]:
        return self.words, self.tags

    def describe(self, documents: Sequence[Document]) -> Iterator[Described]:
        texts = [terms_of(each.words) for each in documents]
        vectors = self.embedder.embed(texts, self.words.vocabulary)
        words = TermRows.of(texts, self.words.vocabulary)
        tags = TermRows.of([tag_terms(each.tags) for each in documents], self.tags.vocabulary)
        products = [
            rows.matrix(len(field.vocabulary)) @ field.postings
            for field, rows in zip(self.fields, (words, tags), strict=True)
        ]
        for at, document in enumerate(documents):
            found = [_edges(MENTIONS, *self.names.mentioned_in(document.text))]
            for kind, product in zip((ALIKE_IN_WORDS, ALIKE_IN_TAGS), products, strict=True):
                span = slice(*product.indptr[at : at + 2])
                found.append(_edges(kind, product.indices[span], product.data[span]))
            edges = np.concatenate(found)
            edges["item"] = self.rows.items_at(edges["item"])
            fields = words.take(np.array(at)), tags.take(np.array(at))
            yield Described(weightiest(texts[at]), vectors[at], fields, edges.tobytes())


def _relations(
    words: TfIdf, tags: TfIdf, names: Names, documents: Sequence[Document]
) -> Iterator[tuple[Ints, Records]]:
    """Edges between rows, with the row that each leaves."""
    for kind, field in (ALIKE_IN_WORDS, words), (ALIKE_IN_TAGS, tags):
        matrix = field.rows.matrix(len(field.vocabulary))
        nearest, cosines = strongest_products(matrix, field.postings, PER_KIND)
        cells = cosines.nonzero()
        yield cells[0], edges_to(nearest[cells], kind, MOST_WEIGHT * cosines[cells].clip(max=1))
    mentions = [np.zeros(0, EDGE)] * len(documents)
    for row, document in enumerate(documents):
        if document.text and len(names.hashes):
            edges = _edges(MENTIONS, *names.mentioned_in(document.text))
            mentions[row] = edges[edges["item"] != row]
    sources = np.arange(len(documents)).repeat([len(edges) for edges in mentions])
    edges = np.frombuffer(b"".join([each.tobytes() for each in mentions]), EDGE)
    yield sources, edges
    yield edges["item"], edges_to(sources, MENTIONED_BY, edges["weight"])


def _edges(kind: int, rows: Ints, weights: Floats) -> Records:
    best = top(weights, PER_KIND)
    return edges_to(rows[best], kind, MOST_WEIGHT * weights[best].clip(max=1))


def _centrality(words: TfIdf) -> Floats:
    """The logarithm of each row's mean cosine to all others, over that of a usual row."""
    matrix = words.rows.matrix(len(words.vocabulary))
    nearness = matrix @ matrix.sum(0)
    usual = np.median(nearness[nearness > 0]) if nearness.any() else 1
    return np.log(np.where(nearness > 0, nearness / usual, 1))
