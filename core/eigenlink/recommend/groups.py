"""Groups in lists: one variant or translation stands for each, with the traffic of them all."""

import numpy as np
from msgspec.structs import replace

from eigenlink.catalogue.index import Catalogue
from eigenlink.models.events import Ints
from eigenlink.models.interface import FixedScores, Ranking, Scorer
from eigenlink.models.opinions import disliked_items
from eigenlink.models.ranker.scorer import PersonalScorer
from eigenlink.recommend.filter import allowed
from eigenlink.recommend.request import Request
from eigenlink.recommend.scorers import Counting
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor

MOST_LENDERS = 3000  # a larger set of candidates already holds whole groups
LATEST_ITEMS = 1000


def excluding_groups(snapshot: Snapshot, visitor: Visitor, request: Request) -> Request:
    """The request, with the whole group left out of each item that it leaves out."""
    named = [*request.exclude, *(item for _, item in request.pins)]
    if not (groups := snapshot.catalogue.groups):
        return replace(request, exclude=named) if request.pins else request
    seen = disliked_items(visitor.history) if request.include_seen else visitor.history.items
    named += [] if request.item is None else [request.item]
    named += [] if request.include_disliked else seen[-LATEST_ITEMS:].tolist()
    return replace(request, exclude=groups.family(np.array(named, np.intp)).tolist())


def ranked(
    snapshot: Snapshot, visitor: Visitor, request: Request, candidates: Ints, scorer: Scorer
) -> Ranking:
    """The candidates that the request allows, by score, and of each group only the best.

    A candidate that is filtered out, as a size that is sold out is, lends its score to its group.
    """
    items = allowed(snapshot, visitor, request, candidates)
    if not (groups := snapshot.catalogue.groups):
        return Ranking.of(items, scorer.scores(items))
    scored = items
    if len(candidates) <= MOST_LENDERS:
        is_counting = isinstance(scorer, Counting)
        lenders = candidates if is_counting else np.setdiff1d(candidates, items, assume_unique=True)
        family = groups.family(lenders)
        items = np.union1d(items, allowed(snapshot, visitor, request, family))
        scored = family if is_counting else candidates
        scored = scored[np.isin(groups.of(scored), groups.of(items))]
    return _pooled(snapshot.catalogue, snapshot.counts.visitors, items, scored, scorer)


def _pooled(
    catalogue: Catalogue, visitors: Ints, items: Ints, scored: Ints, scorer: Scorer
) -> Ranking:
    """For each group its best of `items`, with the score that the group's `scored` members earn.

    Counts add up, and so do the chances of items that have visitors. Any other score says the same
    of each variant, so the best one stands.
    """
    scores = scorer.scores(scored)
    names, places = np.unique(catalogue.groups.of(scored), return_inverse=True)
    totals = np.full(len(names), -np.inf)
    np.maximum.at(totals, places, scores)
    if isinstance(scorer, Counting | PersonalScorer):
        sums = np.bincount(places, scores * (visitors.take(scored) > 0), len(names))
        totals = np.maximum(totals, sums)
    own = FixedScores(scored, scores - scores.min(initial=0) + 1).scores(items)
    items = items[np.lexsort((-visitors.take(items), -own))]
    found, firsts = np.unique(catalogue.groups.of(items), return_index=True)
    order = firsts.argsort()
    return Ranking.of(items[firsts[order]], totals[names.searchsorted(found[order])])
