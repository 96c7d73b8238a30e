"""Retrieval: ever wider sets of candidates. The first is nearly always enough."""

from collections.abc import Callable, Iterator

import msgspec
import numpy as np
from msgspec.structs import replace

from eigenlink.models.events import NO_ITEMS, Ints
from eigenlink.models.interface import FixedScores, Scorer
from eigenlink.models.linalg import top
from eigenlink.models.ranker.similarity import DIVERSIFIED
from eigenlink.recommend.filter import allowed, eligible, every_match, is_narrow
from eigenlink.recommend.request import Request
from eigenlink.recommend.scorers import Popularity
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.sources import Source
from eigenlink.recommend.visitor import Visitor

SHORTLIST, LEADING = 500, 4000
MOST_BOOSTED = 100


def retrieve(
    snapshot: Snapshot, visitor: Visitor, request: Request, source: Source
) -> Iterator[tuple[Ints, Scorer]]:
    """Sets of distinct items, each with the scorer that orders it.

    1. The scorer's own candidates, with the extra ones.
    2. The same with a shortlist of items that pass the filters, so a filtered list is personal.
    3. Every item, in the order of the fallback scorer.
    """
    scorer, fallback = source.scorer, source.fallback
    if isinstance(scorer, FixedScores) or fallback is None:
        yield scorer.candidates, scorer  # it has no score for any other item
    else:
        extras = [find(snapshot, visitor, request) for find in EXTRA_CANDIDATES]
        candidates = _union(scorer.candidates, *extras)
        enough = DIVERSIFIED if request.diversity else 1
        if len(scorer.candidates) >= enough and not is_narrow(snapshot, request, candidates):
            yield candidates, scorer
        yield _union(candidates, shortlist(snapshot, visitor, request, fallback)), scorer
    if fallback:
        yield every_match(snapshot, request), fallback


def shortlist(snapshot: Snapshot, visitor: Visitor, request: Request, scorer: Scorer) -> Ints:
    """The scorer's best few hundred items that pass the filters."""
    if request.among is not None or request.liked is not None:
        named = allowed(snapshot, visitor, request, every_match(snapshot, request))
        return _best(snapshot, scorer, named, max(2 * SHORTLIST, len(request.among or ())))
    return np.union1d(_best_passing(snapshot, request, scorer), _touched(snapshot))


def _best_passing(snapshot: Snapshot, request: Request, scorer: Scorer) -> Ints:
    """The site's leading items are kept whatever the filter, and most filters need no others."""
    memo, catalogue, added = snapshot.shortlists, snapshot.catalogue, snapshot.counts.added
    order = type(scorer), request.days

    def find_leading() -> Ints:
        items = np.arange(len(catalogue))
        return _best(snapshot, scorer, items[~catalogue.is_unshowable[items]], LEADING)

    def build() -> Ints:
        leading = np.union1d(memo.get(order, find_leading, added), _touched(snapshot))
        if len(items := eligible(snapshot, request.conditions, leading)) < SHORTLIST / 2:
            items = eligible(snapshot, request.conditions, every_match(snapshot, request))
        return _best(snapshot, scorer, items, SHORTLIST)

    conditions = msgspec.msgpack.encode(request.conditions)
    return memo.get((*order, conditions, catalogue.revision), build, added)


def _best(snapshot: Snapshot, scorer: Scorer, items: Ints, count: int) -> Ints:
    return items[top(scorer.scores(items) * snapshot.catalogue.boosts[items], count)]


def _touched(snapshot: Snapshot) -> Ints:
    return np.array(snapshot.counts.touched, np.intp)


def _boosted(snapshot: Snapshot, visitor: Visitor, request: Request) -> Ints:
    def build() -> Ints:
        items = np.array(sorted(snapshot.catalogue.boosted), np.intp)
        return items[top(snapshot.catalogue.boosts[items], MOST_BOOSTED)]

    return snapshot.shortlists.get("boosted", build) if snapshot.catalogue.boosted else NO_ITEMS


def _boosted_here(snapshot: Snapshot, visitor: Visitor, request: Request) -> Ints:
    """The most popular items that each of the placement's boosts would raise."""
    found, own = [NO_ITEMS], request.conditions
    for text in (text for text, factor in request.boosts if factor > 1):
        narrowed = Request(conditions=replace(own, filters=[*own.filters, text]))
        found.append(_best_passing(snapshot, narrowed, Popularity(snapshot))[:MOST_BOOSTED])
    return np.concatenate(found) if request.boosts else NO_ITEMS


def _seen(snapshot: Snapshot, visitor: Visitor, request: Request) -> Ints:
    is_wanted = request.include_seen and request.kind == "recommended"
    return visitor.evidence.items[-SHORTLIST:] if is_wanted else NO_ITEMS


# These find the items that a scorer would not propose by itself.
EXTRA_CANDIDATES: tuple[Callable[[Snapshot, Visitor, Request], Ints], ...] = (
    _boosted,
    _boosted_here,
    _seen,
)


def _union(distinct: Ints, *others: Ints) -> Ints:
    return np.unique(np.concatenate((distinct, *others))) if any(map(len, others)) else distinct
