"""Reranking: what the owner and the caller ask for beyond relevance."""

from collections.abc import Callable

from eigenlink.models.interface import Ranking
from eigenlink.recommend.explore import explore
from eigenlink.recommend.request import Request
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor


def rerank(snapshot: Snapshot, visitor: Visitor, request: Request, ranking: Ranking) -> Ranking:
    for reranker in RERANKERS:
        ranking = reranker(snapshot, visitor, request, ranking)
    return ranking


def _boost(snapshot: Snapshot, visitor: Visitor, request: Request, ranking: Ranking) -> Ranking:
    """A boost multiplies a score. It makes no item newer, better rated or a better question."""
    boosts = snapshot.catalogue.boosts.take(ranking.items)
    if request.by != "visits" or request.kind == "onboarding" or (boosts == 1).all():
        return ranking
    return Ranking.of(ranking.items, ranking.scores * boosts)


def _diversify(snapshot: Snapshot, visitor: Visitor, request: Request, ranking: Ranking) -> Ranking:
    if not request.diversity:
        return ranking
    return snapshot.similarity.diversified(ranking, request.diversity, request.n)


RERANKERS: tuple[Callable[[Snapshot, Visitor, Request, Ranking], Ranking], ...] = (
    _boost,
    _diversify,
    explore,
)
