"""What a history says of its user: which items count, how much, and what they thought of them."""

from typing import NamedTuple, Self

import numpy as np

from eigenlink.models.embeddings.items import USER_ITEMS
from eigenlink.models.events import Floats, History, Ints, Log
from eigenlink.models.opinions import is_last_opinion

Scale = tuple[float, float]  # the lowest and the highest rating
PROFILE_EVENTS = 2000  # a user's latest events make their profile
RECENT_ITEMS = 200  # the latest items count one by one, and the others only through r·V
LEAST_WEIGHT = 0.01


class UserProfile(NamedTuple):
    """A user's latest distinct items, most recent first, without those that they dislike."""

    items: Ints
    weights: Floats  # of each item: 1 for a visit, and up to 2 for a liking
    opinions: dict[int, float]  # from -1 to 1, on items that were liked or disliked, latest first

    @classmethod
    def of(cls, history: History, scale: Scale) -> Self:
        items, _, weights, ratings = history.take(slice(-PROFILE_EVENTS, None))
        visited, is_rating = items.tolist(), ~np.isnan(ratings)
        latest = list(dict.fromkeys(reversed(visited)))
        if not np.count_nonzero((weights != 1) | is_rating):
            items = np.array(latest[:USER_ITEMS], np.intp)
            return cls(items, np.ones(len(items), np.float32), {})

        # An item's heaviest event stands, unless its last opinion is a rating or a dislike.
        is_verdict = is_last_opinion(items, weights, ratings) & (is_rating | (weights < 0))
        order = np.lexsort((np.where(is_verdict, 0, weights), is_verdict)).tolist()
        standing = {visited[at]: at for at in order}
        rows = np.array([standing[item] for item in latest])
        opinions = opinions_of(weights[rows], ratings[rows], scale)
        kept = np.flatnonzero(opinions >= 0)[:USER_ITEMS]
        worth = ((1 + opinions) * weights[rows].clip(LEAST_WEIGHT, 1)).astype(np.float32)
        voiced = {item: said for item, said in zip(latest, opinions.tolist(), strict=True) if said}
        return cls(np.array(latest)[kept], worth[kept], voiced)

    @property
    def recent(self) -> Ints:
        return self.items[:RECENT_ITEMS]


def opinions_of(weights: Floats, ratings: Floats, scale: Scale) -> Floats:
    """Each event's opinion: -1 for a dislike or the lowest rating, 0 for a visit, up to 1."""
    low, high = scale
    by_rating = (2 * ratings - (low + high)) / ((high - low) or np.inf)
    by_weight = np.where(weights < 0, -1, 1 - 1 / np.maximum(weights, 1))
    return np.where(ratings == ratings, by_rating, by_weight).clip(-1, 1)


def scale_of(log: Log) -> Scale:
    """The range of the log's ratings, or five stars if it has none.

    Ratings that never differ span nothing, so each is the middle of the scale: a plain visit.
    """
    ratings = log.ratings[np.isfinite(log.ratings)]
    return (float(ratings.min()), float(ratings.max())) if len(ratings) else (1.0, 5.0)
