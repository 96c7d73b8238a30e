"""Choosing the source of a list: the scorer that has most to go by, for this kind of request."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eigenlink.domain.queries import MAX_DEPTH, Kind, SourceName
from eigenlink.models.baselines.neighbours import vote
from eigenlink.models.events import History
from eigenlink.models.interface import FixedScores, Scorer
from eigenlink.models.model import Model
from eigenlink.models.ranker.similarity import Similarity
from eigenlink.recommend.cold import COLD_VISITORS, by_words, with_cold_items
from eigenlink.recommend.request import Request
from eigenlink.recommend.scorers import BestRated, LeastMisery, Popularity, search_matches
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor, context_item

LIVE_VISITORS = 5  # from this many, the live counts alone can say what is like an item


class Source(NamedTuple):
    name: SourceName
    scorer: Scorer
    fallback: Scorer | None  # fills a list that the scorer leaves short


def choose_source(snapshot: Snapshot, visitor: Visitor, request: Request) -> Source:
    popularity = Popularity(snapshot)
    found = KINDS[request.kind](snapshot, visitor, request)
    return found or Source("popular", popularity, popularity)


def _recommended(snapshot: Snapshot, visitor: Visitor, request: Request) -> Source | None:
    members = [each for each in visitor.members or [visitor] if len(each.evidence.items)]
    if not (members and (model := snapshot.model)):
        return None
    scorers = [_personal_scorer(snapshot, model, each, request) for each in members]
    scorer = LeastMisery(snapshot, model, members, scorers) if visitor.members else scorers[0]
    return Source("personal", scorer, Popularity(snapshot))


def _personal_scorer(
    snapshot: Snapshot, model: Model, visitor: Visitor, request: Request
) -> Scorer:
    if request.method == "svd":
        return model.svd.scorer(visitor.evidence, snapshot.counts)
    if request.method == "neighbours":
        return vote(visitor.evidence, *visitor.similar_users)
    scorer = model.ranker.scorer(visitor.evidence, snapshot.counts, visitor.embedding)
    return with_cold_items(snapshot, visitor.evidence, scorer)


def _similar(snapshot: Snapshot, visitor: Visitor, request: Request) -> Source | None:
    if (item := context_item(snapshot, request)) is None:
        return None
    model, history, fallback = snapshot.model, History.of([item]), Popularity(snapshot)
    visitors, has_words = snapshot.counts.visitors[item], snapshot.catalogue.has_words[item]
    is_known = model and model.ranker.embeddings.knows(item)
    is_warm = is_known and (visitors >= COLD_VISITORS or not has_words)
    if model and is_warm and request.method != "blend":
        reader = visitor._replace(evidence=history)
        return Source("similar", _personal_scorer(snapshot, model, reader, request), fallback)
    if model and (is_warm or visitors >= LIVE_VISITORS):
        similarity = Similarity(model.ranker, snapshot.counts, history.items)
        scorer = with_cold_items(snapshot, history, similarity)
        return Source("similar" if is_warm else "live", scorer, fallback)
    return Source("text", by_words(snapshot, history), fallback) if has_words else None


def _popular(snapshot: Snapshot, visitor: Visitor, request: Request) -> Source | None:
    if request.by == "rating" and snapshot.model and snapshot.model.ratings.rated:
        best_rated = BestRated(snapshot, snapshot.model)
        return Source("rating", best_rated, best_rated)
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
    "popular": _popular,
    "onboarding": _onboarding,
    "search": _search,
}
