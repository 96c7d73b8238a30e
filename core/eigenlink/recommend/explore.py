"""Exploration: a new item that nobody has opened gets a small, bounded chance to be seen."""

import zlib

import numpy as np

from eigenlink.catalogue.eligibility import dates_of, is_older_than, is_shown
from eigenlink.models.events import Ints
from eigenlink.models.interface import Ranking
from eigenlink.models.linalg import top
from eigenlink.recommend.filter import allowed
from eigenlink.recommend.request import Request
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor

MOST_LISTS = 0.1  # the share of lists whose last place goes to a new item
LEAST_LENGTH = 3
ENOUGH_VISITORS = 3  # from here an item's own counts speak for it
NEW_FOR_DAYS = 30
NEWEST = 200


def explore(snapshot: Snapshot, visitor: Visitor, request: Request, ranking: Ranking) -> Ranking:
    """The same visitor with the same history gets the same draw, so a reload changes nothing."""
    last, history = request.n - 1, visitor.evidence.items
    is_full = LEAST_LENGTH <= request.n <= len(ranking.items)
    if request.kind != "recommended" or request.among is not None or not (is_full and len(history)):
        return ranking
    draw = zlib.crc32(history[-100:].astype(np.int64).tobytes(), request.seed)
    if draw / 2**32 >= MOST_LISTS:
        return ranking
    pool = snapshot.shortlists.get("new", lambda: _new_items(snapshot), snapshot.counts.added)
    pool = allowed(
        snapshot, visitor, request, pool[snapshot.counts.visitors[pool] < ENOUGH_VISITORS]
    )
    if not len(pool) or (item := pool[draw % len(pool)]) in ranking.items[:last]:
        return ranking
    items, scores = (part[ranking.items != item] for part in ranking)
    return Ranking(np.insert(items, last, item), np.insert(scores, last, ranking.scores[last]))


def _new_items(snapshot: Snapshot) -> Ints:
    """The newest listed items that lack visitors. While most do, none is at a disadvantage."""
    items = np.arange(len(snapshot.catalogue))
    items = items[is_shown(snapshot, items)]
    new = items[snapshot.counts.visitors[items] < ENOUGH_VISITORS]
    new = new[(snapshot.catalogue.listed[new] > 0) & ~is_older_than(snapshot, new, NEW_FOR_DAYS)]
    if 2 * len(new) > len(items):
        return new[:0]
    return new[top(dates_of(snapshot, new).astype(np.int64), NEWEST)]
