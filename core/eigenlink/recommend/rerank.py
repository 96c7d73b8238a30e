"""Reranking: what the owner and the caller ask for beyond relevance."""

from collections.abc import Callable

import numpy as np

from eigenlink.models.events import Floats
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import is_among
from eigenlink.recommend.explore import explore
from eigenlink.recommend.filter import passes
from eigenlink.recommend.request import Request
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor

FREE_SHOWINGS = 2


def rerank(snapshot: Snapshot, visitor: Visitor, request: Request, ranking: Ranking) -> Ranking:
    for reranker in RERANKERS:
        ranking = reranker(snapshot, visitor, request, ranking)
    return ranking


def _boost(snapshot: Snapshot, visitor: Visitor, request: Request, ranking: Ranking) -> Ranking:
    """A boost multiplies a score. It makes no item newer, better rated or a better question."""
    if request.by not in ("visits", "purchases") or request.kind == "onboarding":
        return ranking
    boosts: Floats = snapshot.catalogue.boosts.take(ranking.items)
    for text, factor in request.boosts:
        boosts = boosts * np.where(
            passes(snapshot, request.conditions, text, ranking.items), factor, 1
        )
    return ranking if (boosts == 1).all() else Ranking.of(ranking.items, ranking.scores * boosts)


def _rotate(snapshot: Snapshot, visitor: Visitor, request: Request, ranking: Ranking) -> Ranking:
    """A link that has been passed over moves down by a share of the list for each further showing.

    Places are used, and not scores, so that it gives way however far ahead it was.
    """
    if not (request.rotation and len(visitor.shown)):
        return ranking
    shown = np.sort(visitor.shown[~is_among(visitor.shown, np.sort(visitor.history.items))])
    times = shown.searchsorted(ranking.items, "right") - shown.searchsorted(ranking.items)
    setbacks = request.rotation * (request.n + 0.5) * np.maximum(times - FREE_SHOWINGS, 0)
    order = (np.arange(len(times)) + setbacks).argsort(kind="stable")
    return Ranking(ranking.items[order], ranking.scores)


def _diversify(snapshot: Snapshot, visitor: Visitor, request: Request, ranking: Ranking) -> Ranking:
    if not request.diversity:
        return ranking
    return snapshot.similarity.diversified(ranking, request.diversity, request.n)


RERANKERS: tuple[Callable[[Snapshot, Visitor, Request, Ranking], Ranking], ...] = (
    _boost,
    _diversify,
    _rotate,
    explore,
)
