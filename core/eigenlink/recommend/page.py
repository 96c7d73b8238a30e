"""Paging: cutting the rankings down to the list that was asked for, with its reasons."""

import math

import msgspec
import numpy as np

from eigenlink.domain.queries import SourceName
from eigenlink.models.interface import Ranking
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor


class RankedList(msgspec.Struct, gc=False):
    source: SourceName
    items: list[int]
    scores: list[float]
    because: list[list[int]] = []  # with `explain`: for each item, those that count most for it


def add_to_page(page: RankedList, ranking: Ranking, n: int) -> None:
    """Add the ranking's best items that the page lacks, until it holds `n`."""
    # Scorers use different units, so a later ranking is kept below those before it.
    held, ceiling = set(page.items), min(page.scores, default=math.inf)
    for item, score in zip(ranking.items[:n].tolist(), ranking.scores[:n].tolist(), strict=True):
        if item not in held and len(page.items) < n:
            page.items.append(item)
            page.scores.append(min(score, ceiling))


def add_reasons(page: RankedList, snapshot: Snapshot, visitor: Visitor) -> None:
    if page.items and page.source != "popular" and len(visitor.evidence.items):
        page.because = snapshot.similarity.reasons(visitor.evidence, np.array(page.items))
    else:
        page.because = [[] for _ in page.items]
