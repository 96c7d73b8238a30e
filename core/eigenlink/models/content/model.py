"""All that a refit learns from the catalogue alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from eigenlink.models.content.embedder import TextEmbedder
from eigenlink.models.content.index import SearchIndex, weightiest
from eigenlink.models.content.links import LinkWeights
from eigenlink.models.content.mentions import Names
from eigenlink.models.content.terms import Document, Terms, tag_terms, terms_of
from eigenlink.models.content.tfidf import TermRows, TfIdf
from eigenlink.models.events import Floats, Ints
from eigenlink.models.graph import (
    EDGE,
    MOST_WEIGHT,
    PER_KIND,
    EdgeTable,
    Records,
    edges_to,
    in_parts,
)
from eigenlink.models.item_rows import ItemRows
from eigenlink.models.linalg import strongest_products, top

# The kinds of edge between items. A new relation is one more kind.
ALIKE_IN_WORDS, ALIKE_IN_TAGS, MENTIONS, MENTIONED_BY, LINKS_TO, LINKED_FROM = range(RELATIONS := 6)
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
    links: LinkWeights
    relations: EdgeTable  # by item, and not by row
    statistics: Floats  # logarithms of its mentions, its nearness to all, and the links to it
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
        tags = TfIdf.fit(
            *([tag_terms(each.labels) for each in some] for some in (documents, public))
        )
        embedder = TextEmbedder.fit(searched, words.vocabulary)
        vectors = embedder.embed(texts, words.vocabulary)
        index = SearchIndex.fit(searched, words.vocabulary, vectors)
        del texts, searched  # they take most of the memory

        names = Names.fit([each.title for each in public], [each.text for each in public])
        links = LinkWeights.fit([rows.of(np.array(each.links, np.intp)) for each in public])
        found = _relations(words, tags, names, links, rows, public)
        sources, edges = map(np.concatenate, zip(*found, strict=True))
        mentioned, linked = (
            np.bincount(edges["item"][edges["kind"] == kind], minlength=len(documents))
            for kind in (MENTIONS, LINKS_TO)
        )
        columns = np.log1p(mentioned), _centrality(words), np.log1p(linked)
        statistics = np.column_stack(columns).astype(np.float32)
        hubs = rows.items_at(top(mentioned, min(HUBS, int(np.count_nonzero(mentioned)))))
        edges["item"] = rows.items_at(edges["item"])
        relations = EdgeTable.of(in_parts(rows.items_at(sources), edges))
        return cls(
            rows, words, tags, embedder, vectors, names, links, relations, statistics, hubs, index
        )

    @property
    def fields(self) -> tuple[TfIdf, TfIdf]:
        return self.words, self.tags

    def describe(self, documents: Sequence[Document]) -> Iterator[Described]:
        texts = [terms_of(each.words) for each in documents]
        vectors = self.embedder.embed(texts, self.words.vocabulary)
        words = TermRows.of(texts, self.words.vocabulary)
        tags = TermRows.of([tag_terms(each.labels) for each in documents], self.tags.vocabulary)
        products = [
            rows.matrix(len(field.vocabulary)) @ field.postings
            for field, rows in zip(self.fields, (words, tags), strict=True)
        ]
        for at, document in enumerate(documents):
            found = [_outgoing(document, self.names, self.links, self.rows)]
            for kind, product in zip((ALIKE_IN_WORDS, ALIKE_IN_TAGS), products, strict=True):
                span = slice(*product.indptr[at : at + 2])
                found.append(_edges(kind, product.indices[span], product.data[span]))
            edges = np.concatenate(found)
            edges["item"] = self.rows.items_at(edges["item"])
            fields = words.take(np.array(at)), tags.take(np.array(at))
            yield Described(weightiest(texts[at]), vectors[at], fields, edges.tobytes())


def _relations(
    words: TfIdf,
    tags: TfIdf,
    names: Names,
    links: LinkWeights,
    rows: ItemRows,
    documents: Sequence[Document],
) -> Iterator[tuple[Ints, Records]]:
    """Edges between rows, with the row that each leaves."""
    for kind, field in (ALIKE_IN_WORDS, words), (ALIKE_IN_TAGS, tags):
        matrix = field.rows.matrix(len(field.vocabulary))
        nearest = np.zeros((len(documents), PER_KIND), EDGE)
        for row, others, cosines in strongest_products(matrix, field.postings, PER_KIND):
            nearest[row, : len(others)] = edges_to(
                others, kind, MOST_WEIGHT * np.minimum(cosines, 1)
            )
        is_edge = nearest["weight"] > 0
        yield np.arange(len(nearest), dtype=np.int32).repeat(is_edge.sum(1)), nearest[is_edge]
    outgoing = [_outgoing(document, names, links, rows).tobytes() for document in documents]
    sizes = [len(each) // EDGE.itemsize for each in outgoing]
    sources = np.arange(len(documents), dtype=np.int32).repeat(sizes)
    edges = np.frombuffer(b"".join(outgoing), EDGE)
    sources, edges = sources[sources != edges["item"]], edges[sources != edges["item"]]
    yield sources, edges
    # A link from a page that has few of them says more of that page.
    is_link = edges["kind"] == LINKS_TO
    shares = np.bincount(sources, is_link)[sources].clip(min=1) ** -0.5
    weights = np.where(is_link, MOST_WEIGHT * shares, edges["weight"])
    yield edges["item"], edges_to(sources, np.where(is_link, LINKED_FROM, MENTIONED_BY), weights)


def _outgoing(document: Document, names: Names, links: LinkWeights, rows: ItemRows) -> Records:
    """Edges to the rows that a document mentions or links to."""
    found = [np.zeros(0, EDGE)]
    if document.text and len(names.hashes):
        found.append(_edges(MENTIONS, *names.mentioned_in(document.text)))
    if len(document.links):
        found.append(_edges(LINKS_TO, *links.weigh(rows.of(np.array(document.links, np.intp)))))
    return np.concatenate(found) if len(found) > 2 else found[-1]


def _edges(kind: int, rows: Ints, weights: Floats) -> Records:
    best = top(weights, PER_KIND)
    return edges_to(rows[best], kind, MOST_WEIGHT * weights[best].clip(max=1))


def _centrality(words: TfIdf) -> Floats:
    """The logarithm of each row's mean cosine to all others, over that of a usual row."""
    matrix = words.rows.matrix(len(words.vocabulary))
    nearness: Floats = matrix @ matrix.sum(0)
    usual = float(np.median(nearness[nearness > 0])) if nearness.any() else 1
    return np.log(np.where(nearness > 0, nearness / usual, 1))
