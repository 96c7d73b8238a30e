"""Paging: cutting the rankings down to the list that was asked for, with its reasons."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np

from eigenlink.catalogue.groups import Groups
from eigenlink.domain.queries import SourceName
from eigenlink.models.events import Ints
from eigenlink.models.interface import Ranking
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor

MOST_NOTED = 2000


class RankedList(msgspec.Struct, gc=False):
    source: SourceName
    items: list[int]
    scores: list[float]
    because: list[list[int]] = []  # with `explain`: for each item, those that count most for it
    sold_out: list[int] = []  # candidates that might be in it if they were in stock


def add_to_page(page: RankedList, ranking: Ranking, n: int, groups: Groups) -> None:
    """Add the ranking's best items whose groups the page lacks, until it holds `n`."""
    # Scorers use different units, so a later ranking is kept below those before it.
    held, ceiling = (
        set(groups.of(np.array(page.items, np.intp)).tolist()),
        min(page.scores, default=math.inf),
    )
    items, scores = ranking.items[: n + 1], ranking.scores[: n + 1]
    for item, group, score in zip(
        items.tolist(), groups.of(items).tolist(), scores.tolist(), strict=True
    ):
        if group not in held and len(page.items) < n:
            held.add(group)
            page.items.append(item)
            page.scores.append(min(score, ceiling))


def note_sold_out(page: RankedList, snapshot: Snapshot, candidates: Ints) -> None:
    if sold_out := snapshot.catalogue.unavailable:
        page.sold_out = list(sold_out.intersection(candidates[:MOST_NOTED].tolist()))


def add_pins(page: RankedList, pins: Sequence[tuple[int, int]]) -> None:
    """A pin takes the score of its place, so that scores still fall."""
    for place, item in pins:
        page.items.insert(place, item)
        page.scores.insert(place, (page.scores[place : place + 1] or page.scores[-1:] or [1.0])[0])


def add_reasons(page: RankedList, snapshot: Snapshot, visitor: Visitor) -> None:
    if page.items and page.source != "popular" and len(visitor.evidence.items):
        page.because = snapshot.similarity.reasons(visitor.evidence, np.array(page.items))
    else:
        page.because = [[] for _ in page.items]
