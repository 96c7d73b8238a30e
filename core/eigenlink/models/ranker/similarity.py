"""How alike items are, as a person would see it: for similar items, reasons and diversity."""

from typing import NamedTuple

import numpy as np

from eigenlink.models.content import Content
from eigenlink.models.content.model import LINKED_FROM, LINKS_TO, MENTIONED_BY, MENTIONS
from eigenlink.models.events import Floats, History, Ints
from eigenlink.models.interface import Ranking
from eigenlink.models.popularity.counts import LiveCounts
from eigenlink.models.popularity.transitions import KINDS
from eigenlink.models.ranker.candidates import LAST_ITEMS, Neighbourhood
from eigenlink.models.ranker.model import Ranker
from eigenlink.models.ranker.profile import UserProfile
from eigenlink.models.ranker.retrieval import Retrieval
from eigenlink.models.ranker.scorer import softmax

SHRINKAGE = 10.0  # the traffic of an item with this many visitors is about half believed
LEAST_CONTENT = 0.1  # content keeps this share of its weight beside any amount of traffic
SHARPNESS = 3.0  # turns a similarity into log odds
REASONS = 3
WORDED_REASONS = 20  # this many of a user's latest items can be reasons by their words
DIVERSIFIED = 100  # diversity draws on this many of the best items, or on twice the list


class Similarity(NamedTuple):
    """The similarity of items, from traffic and from content.

    Each item's traffic is trusted in step with its visitors, and its content makes up the rest.
    """

    ranker: Ranker
    counts: LiveCounts
    content: Content

    def by_traffic(self, near: Neighbourhood, sources: Ints, items: Ints, scaled_by: int) -> Floats:
        """Sources by items, from 0 to 3: the embeddings' cosine, shared visitors and transitions.

        The last two are damped by the item's own traffic, so that a hub is not like everything, and
        scaled to the best of the first `scaled_by` items. An item with few visitors is marked down,
        since one of them would make it look like all else that they opened.
        """
        ties, visitors = near.ties(items), self.counts.visitors.take(items) + SHRINKAGE
        transitions = np.zeros(ties.direct.shape)
        transitions[:LAST_ITEMS] = ties.transitions.reshape(LAST_ITEMS, KINDS, -1).sum(1)[
            : len(sources)
        ]
        both = self.ranker.embeddings.directions(np.concatenate((sources, items)))
        total = np.maximum(both[: len(sources)] @ both[len(sources) :].T, 0)
        for damped in (ties.direct * visitors**-0.5, transitions * visitors**-0.8):
            total += damped / max(
                damped[:, :scaled_by].max(initial=0), damped.max(initial=1e-9) / 2
            )
        shrunk: Floats = total * (visitors - SHRINKAGE + 1) / visitors
        return shrunk

    def by_content(self, sources: Ints, items: Ints) -> Floats:
        """Sources by items, from 0 to about 3: shared words, tags and topics."""
        content, each = self.content, np.eye(len(sources), dtype=np.float32)
        words, tags = content.cosines(sources, each, items)
        topics = np.maximum(content.vectors(sources) @ content.vectors(items).T, 0)
        total: Floats = 2 * np.sqrt(words) + 0.5 * tags + 0.5 * topics**2
        return total

    def trust(self, items: Ints) -> Floats:
        """How far each item's traffic decides what it is like: wholly, if it has no words."""
        visitors = self.counts.visitors[items]
        return np.where(self.content.vectors(items).any(1), visitors / (visitors + SHRINKAGE), 1)

    def mixed(self, sources: Ints, by_traffic: Floats, by_content: Floats) -> Floats:
        trust = self.trust(sources)[:, None]
        return trust * by_traffic + (1 - (1 - LEAST_CONTENT) * trust) * by_content

    def reasons(self, history: History, items: Ints) -> list[list[int]]:
        """For each item, the user's own items that count most for it, if any do."""
        profile = UserProfile.of(history, self.ranker.scale)
        own = profile.recent
        near = Neighbourhood(self.ranker.embeddings, self.counts, own)
        strengths = self.by_traffic(near, own, items, len(items))
        if self.content:
            read = own[:WORDED_REASONS]
            by_content = self.by_content(read, items)
            edges, sources = self.content.relations.leaving(read[:LAST_ITEMS].tolist())
            (references,) = ((edges["kind"] == MENTIONS) | (edges["kind"] == LINKS_TO)).nonzero()
            columns, found = (items[:, None] == edges["item"][references]).nonzero()
            by_content[sources[references[found]], columns] += 0.5
            strengths[: len(read)] = self.mixed(read, strengths[: len(read)], by_content)
        strengths = strengths.T * profile.weights[: len(own)] * (items[:, None] != own)
        best, strongest = (-strengths).argsort(1, kind="stable"), np.sort(strengths, 1)[:, ::-1]
        counts = (strongest[:, :REASONS] > np.maximum(strongest[:, :1] / 4, 0.01)).sum(1).tolist()
        return [row[:n] for row, n in zip(own[best[:, :REASONS]].tolist(), counts, strict=True)]

    def diversified(self, ranking: Ranking, amount: float, n: int) -> Ranking:
        """Choose the first `n` by maximal marginal relevance (Carbonell and Goldstein, 1998)."""
        items = ranking.items[: max(DIVERSIFIED, 2 * n)]
        vectors = self.ranker.embeddings.directions(items)
        if self.content:
            trust = (self.trust(items) * vectors.any(1))[:, None]
            vectors = np.hstack(
                (trust**0.5 * vectors, (1 - trust) ** 0.5 * self.content.vectors(items))
            )
        relevance = 1 - np.log1p(np.arange(len(items))) / np.log1p(max(len(items), 2 * DIVERSIFIED))
        overlap, picked = np.zeros(len(items)), []
        for _ in range(min(n, len(items))):
            picked.append(best := int((relevance - amount * overlap).argmax()))
            relevance[best] = -np.inf
            np.maximum(overlap, vectors @ vectors[best], out=overlap)
        order = np.append(
            np.array(picked, np.intp), np.delete(np.arange(len(ranking.items)), picked)
        )
        return Ranking(ranking.items[order], ranking.scores[order])


class SimilarItems:
    """A scorer of the items that are like one item."""

    def __init__(self, similarity: Similarity, item: int) -> None:
        self._similarity, self._item = similarity, np.array([item])
        ranker, counts, content = similarity
        self._retrieval = Retrieval(
            ranker.embeddings, counts, content, self._item, self._item, True
        )
        self.candidates = self._retrieval.candidates

    def scores(self, items: Ints) -> Floats:
        similarity, retrieval = self._similarity, self._retrieval
        scored, positions = retrieval.extended(items)
        alike = similarity.by_traffic(
            retrieval.by_traffic, self._item, scored, len(self.candidates)
        )
        if (ties := retrieval.content_ties(scored)) is not None:
            # A mention says less of an item that is mentioned everywhere, as a link's weight does.
            rarity = np.exp(-similarity.content.statistics(scored)[0] / 2)
            ties = np.minimum(ties, 1)
            references = np.maximum(ties[MENTIONS] * rarity, ties[LINKS_TO] ** 2)
            references += np.maximum(ties[MENTIONED_BY] / 8, ties[LINKED_FROM] / 2)
            by_content = similarity.by_content(self._item, scored) + references
            alike = similarity.mixed(self._item, alike, by_content)
        return softmax(SHARPNESS * alike[0]).take(positions)
