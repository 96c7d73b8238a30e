"""Choosing the source of a list: the scorer that has most to go by, for this kind of request."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eigenlink.catalogue.eligibility import may_steer
from eigenlink.domain.queries import MAX_DEPTH, Kind, SourceName
from eigenlink.models.baselines.neighbours import vote
from eigenlink.models.events import History
from eigenlink.models.interface import FixedScores, Scorer
from eigenlink.models.ranker.similarity import SimilarItems
from eigenlink.recommend.request import Request
from eigenlink.recommend.scorers import (
    BestRated,
    BestSellers,
    LeastMisery,
    MostVisited,
    Newest,
    Popularity,
    search_matches,
)
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor, context_item

WARM_VISITORS = 3  # with fewer, an item's words say more of it than its visits do
LIVE_VISITORS = 5  # from this many, the live counts alone can say what is like an item
LEAST_ORDERS = 5
POOLED_ITEMS = 20  # of a visitor's latest


class Source(NamedTuple):
    name: SourceName
    scorer: Scorer
    fallback: Scorer | None  # fills a list that the scorer leaves short


def choose_source(snapshot: Snapshot, visitor: Visitor, request: Request) -> Source:
    popularity = Popularity(snapshot)
    found = KINDS[request.kind](snapshot, visitor, request)
    return found or Source("popular", popularity, popularity)


def _recommended(snapshot: Snapshot, visitor: Visitor, request: Request) -> Source | None:
    members = [each for each in visitor.members or [visitor] if _has_evidence(snapshot, each)]
    if not members:
        return None
    scorers = [_personal_scorer(snapshot, each, request) for each in members]
    scorer = LeastMisery(snapshot, members, scorers) if visitor.members else scorers[0]
    return Source("personal", scorer, Popularity(snapshot))


def _has_evidence(snapshot: Snapshot, visitor: Visitor) -> bool:
    """Before the first fit, only the words of what a visitor has read can be gone by."""
    items = visitor.evidence.items
    return bool(len(items) if snapshot.model else snapshot.catalogue.has_words[items].any())


def _personal_scorer(snapshot: Snapshot, visitor: Visitor, request: Request) -> Scorer:
    history, counts = visitor.evidence, snapshot.counts
    if snapshot.catalogue.groups:
        latest = [_busiest(snapshot, item) for item in history.items[-POOLED_ITEMS:].tolist()]
        history = history._replace(
            items=np.append(history.items[:-POOLED_ITEMS], latest).astype(np.intp)
        )
    if snapshot.model and request.method == "svd":
        return snapshot.model.svd.scorer(history, counts)
    if snapshot.model and request.method == "neighbours":
        return vote(history, *visitor.similar_users)
    return snapshot.ranker.scorer(history, counts, snapshot.content, visitor.embedding)


def _similar(snapshot: Snapshot, visitor: Visitor, request: Request) -> Source | None:
    if (item := context_item(snapshot, request)) is None:
        return None
    item = _busiest(snapshot, item)
    visitors, has_words = snapshot.counts.visitors[item], snapshot.catalogue.has_words[item]
    name: SourceName = "text"
    if snapshot.ranker.embeddings.knows(item) and (visitors >= WARM_VISITORS or not has_words):
        name = "similar"
    elif snapshot.model and visitors >= LIVE_VISITORS:
        name = "live"
    elif not has_words:
        return None
    if name == "similar" and request.method != "blend":
        scorer = _personal_scorer(snapshot, visitor._replace(evidence=History.of([item])), request)
    else:
        scorer = SimilarItems(snapshot.similarity, item)
    return Source(name, scorer, Popularity(snapshot))


def _together(snapshot: Snapshot, visitor: Visitor, request: Request) -> Source | None:
    """Where these items have too few orders, those of items like them stand in.

    In a shop with too few orders for that, what visitors open after these items does.
    """
    named = np.array([*request.history, *([] if request.item is None else [request.item])], np.intp)
    cart, size = named[may_steer(snapshot, named, request.public)], len(snapshot.catalogue)
    if snapshot.model and (baskets := snapshot.model.baskets) and len(cart):
        firsts = np.unique(snapshot.catalogue.groups.firsts(cart))
        has_orders = baskets.orders_with(firsts, size).sum() >= LEAST_ORDERS
        if has_orders or (baskets.reads_content and snapshot.catalogue.has_words[firsts].any()):
            scorer = baskets.scorer(firsts, size, snapshot.content)
            return Source("together" if has_orders else "like_orders", scorer, Popularity(snapshot))
    return _recommended(snapshot, Visitor(visitor.history, History.of(cart)), request)


def _busiest(snapshot: Snapshot, item: int) -> int:
    """The variant or translation whose traffic says far more of an item than its own does."""
    visitors = snapshot.counts.visitors
    best = max(snapshot.catalogue.groups.members(item), key=visitors.item)
    return best if visitors[best] >= max(LIVE_VISITORS, 3 * visitors[item]) else item


def _popular(snapshot: Snapshot, visitor: Visitor, request: Request) -> Source | None:
    if request.by == "rating" and snapshot.model and snapshot.model.ratings.rated:
        return Source("rating", best := BestRated(snapshot, snapshot.model), best)
    if request.by == "published":
        return Source("published", newest := Newest(snapshot), newest)
    if request.by == "purchases" and (sellers := BestSellers(snapshot, request.days)).has_any:
        return Source("purchases", sellers, sellers)
    if request.days:
        return Source("popular", most := MostVisited(snapshot, request.days), most)
    return None


def _onboarding(snapshot: Snapshot, visitor: Visitor, request: Request) -> Source | None:
    if snapshot.model is None:
        return None
    asked = snapshot.model.onboarding.ask(MAX_DEPTH, np.random.default_rng(request.seed or None))
    return Source("onboarding", FixedScores(*asked), Popularity(snapshot))


def _search(snapshot: Snapshot, visitor: Visitor, request: Request) -> Source:
    return Source("search", search_matches(snapshot, visitor, request), None)


# Each gives None if it has nothing to go by, and the list is then of popular items.
KINDS: dict[Kind, Callable[[Snapshot, Visitor, Request], Source | None]] = {
    "recommended": _recommended,
    "similar": _similar,
    "together": _together,
    "popular": _popular,
    "onboarding": _onboarding,
    "search": _search,
}
