"""The scorers that are no model of their own: popularity, ratings, groups and search."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from eigenlink.catalogue.eligibility import dates_of
from eigenlink.domain.times import now
from eigenlink.models.events import NO_ITEMS, Floats, Ints
from eigenlink.models.interface import FixedScores, Scorer, ranked_candidates
from eigenlink.models.model import Model
from eigenlink.models.popularity.counts import TOUCHED
from eigenlink.models.popularity.timeline import DAY
from eigenlink.recommend.filter import allowed
from eigenlink.recommend.request import Request
from eigenlink.recommend.snapshot import Snapshot
from eigenlink.recommend.visitor import Visitor

GROUP_CANDIDATES = 500
LOW_RATING = 0.4  # of the way up the scale
SEARCH_DEPTH = 1000
PERSONALISED_MATCHES = 500
SEARCH_TASTE = 0.2  # the most that a visitor's taste adds to a match's score


class Popularity(NamedTuple):
    snapshot: Snapshot
    candidates: Ints = NO_ITEMS

    def scores(self, items: Ints) -> Floats:
        """An item that nobody has visited has a small start, for a boost to act on.

        It is a little larger where other pages link to the item, which orders a new site's list.
        """
        counts, content = self.snapshot.counts, self.snapshot.content
        start = 0.01 + 0.0001 * content.statistics(items)[-1] if content else 0.01
        return counts.recent_popularity(items, self.snapshot.ranker.pace) + start


class MostVisited(NamedTuple):
    """New visitors in the last days. Popularity settles ties."""

    snapshot: Snapshot
    days: float
    candidates: Ints = NO_ITEMS

    def scores(self, items: Ints) -> Floats:
        counts, present = self.snapshot.counts, now() // 1000
        totals = counts.windows.since(int(present - self.days * DAY), present, len(counts.visitors))
        visitors = np.minimum(totals[items], counts.visitors[items])  # some may have been erased
        scores: Floats = visitors + 0.01 * (1 - 1 / (1 + Popularity(self.snapshot).scores(items)))
        return scores


class BestSellers:
    """Buyers in the last days, or the last season. Popularity settles ties."""

    def __init__(self, snapshot: Snapshot, days: float | None) -> None:
        recent, size = snapshot.recent_sales(), len(snapshot.catalogue)
        since = days and (now() // 60_000 * 60 - days * DAY)

        def count() -> Any:
            sales = (snapshot.model or Model.untrained()).sales.joined(recent)
            return sales.buyers(size, since)

        self._buyers = snapshot.shortlists.get(("buyers", since, size, len(recent.items)), count)
        self._popularity = Popularity(snapshot)
        self.candidates: Ints = np.unique(recent.items[-TOUCHED:])
        self.has_any = bool(self._buyers.any())

    def scores(self, items: Ints) -> Floats:
        ties = 1e-4 * (1 - 1 / (1 + self._popularity.scores(items)))
        scores: Floats = self._buyers.take(items) + ties
        return scores


Counting = Popularity | MostVisited | BestSellers  # their scores add up over a group


class Newest(NamedTuple):
    """The date of publication, in days. Items with none come last, the last to arrive first."""

    snapshot: Snapshot
    candidates: Ints = NO_ITEMS

    def scores(self, items: Ints) -> Floats:
        days = dates_of(self.snapshot, items) / DAY
        return np.where(self.snapshot.catalogue.published[items] > 0, days, days / 1000)


class BestRated(NamedTuple):
    """Shrunk mean ratings. Items that have none come last, the most popular first."""

    snapshot: Snapshot
    model: Model
    candidates: Ints = NO_ITEMS

    def scores(self, items: Ints) -> Floats:
        means, popularity = self.model.ratings.item_scores, Popularity(self.snapshot).scores(items)
        known = np.where(items < len(means), means.take(items, mode="clip"), np.nan)
        last = float(np.nanmin(known, initial=self.snapshot.settings.rating_scale[0]))
        return np.where(np.isnan(known), last - 1 / (1 + popularity), known)


class LeastMisery:
    """For a group: the harmonic mean of the members' scores, which the lowest one dominates."""

    def __init__(
        self,
        snapshot: Snapshot,
        members: Sequence[Visitor],
        scorers: Sequence[Scorer],
    ) -> None:
        low, high = snapshot.settings.rating_scale
        self._ratings = (snapshot.model or Model.untrained()).ratings
        self._low_rating = low + LOW_RATING * (high - low)
        self._members = [*zip((member.evidence for member in members), scorers, strict=True)]
        share = GROUP_CANDIDATES // len(members)
        favourites = [ranked_candidates(scorer).items[:share] for scorer in scorers]
        self.candidates = np.unique(np.concatenate(favourites))

    def scores(self, items: Ints) -> Floats:
        misery = np.zeros(len(items))
        for history, scorer in self._members:
            liking = np.maximum(scorer.scores(items), 1e-9)
            if self._ratings.rated and not np.isnan(history.ratings).all():
                liking[self._ratings.predict(history, items).ratings < self._low_rating] *= 1e-3
            misery += 1 / liking
        return len(self._members) / misery


def search_matches(snapshot: Snapshot, visitor: Visitor, request: Request) -> FixedScores:
    """The items that match the query, with the leading ones adjusted to the visitor's taste."""
    for depth in SEARCH_DEPTH, len(snapshot.catalogue):
        items, scores = snapshot.content.search(request.q, depth)
        if len(items) < depth or len(allowed(snapshot, visitor, request, items)) >= request.n:
            break
    has_words = snapshot.catalogue.has_words[items]  # the index may hold a withdrawn title
    items, scores = items[has_words], scores[has_words]
    if snapshot.model and len(visitor.evidence.items) and len(items):
        scorer = snapshot.ranker.scorer(
            visitor.evidence, snapshot.counts, snapshot.content, visitor.embedding
        )
        taste = np.sqrt(scorer.scores(items[:PERSONALISED_MATCHES]))
        scores[:PERSONALISED_MATCHES] *= 1 + SEARCH_TASTE * taste / (taste.max() or 1)
    return FixedScores(items, scores)
