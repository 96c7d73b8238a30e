"""Reranking: what the owner and the caller ask for beyond relevance."""

from collections.abc import Callable

from eigenlink.models.interface import Ranking
from eigenlink.models.ranker.similarity import diversified
from eigenlink.recommend.request import Request
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor


def rerank(snapshot: Snapshot, visitor: Visitor, request: Request, ranking: Ranking) -> Ranking:
    for reranker in RERANKERS:
        ranking = reranker(snapshot, visitor, request, ranking)
    return ranking


def _boost(snapshot: Snapshot, visitor: Visitor, request: Request, ranking: Ranking) -> Ranking:
    """A boost multiplies a score. It makes no item better rated, or more worth asking about."""
    boosts = snapshot.catalogue.boosts.take(ranking.items)
    if request.by == "rating" or request.kind == "onboarding" or (boosts == 1).all():
        return ranking
    return Ranking.of(ranking.items, ranking.scores * boosts)


def _diversify(snapshot: Snapshot, visitor: Visitor, request: Request, ranking: Ranking) -> Ranking:
    if not (request.diversity and snapshot.model):
        return ranking
    return diversified(snapshot.model.ranker, ranking, request.diversity, request.n)


RERANKERS: tuple[Callable[[Snapshot, Visitor, Request, Ranking], Ranking], ...] = (
    _boost,
    _diversify,
)
