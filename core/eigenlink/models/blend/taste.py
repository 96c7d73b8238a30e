"""What a history says of its user: which items count, how much, and what they thought of them."""

from typing import NamedTuple, Self

import numpy as np

from eigenlink.models.events import Floats, History, Ints, Log

Scale = tuple[float, float]
RECENT_EVENTS = 500
RECENT_ITEMS = 200


class Taste(NamedTuple):
    """A user's latest distinct items, most recent first, without those that they disliked."""

    items: Ints
    opinions: dict[int, float]  # from -1 to 1, on the items that had more than a visit

    @classmethod
    def of(cls, history: History, scale: Scale) -> Self:
        visited = history.items[-RECENT_EVENTS:].tolist()
        latest = list(dict.fromkeys(reversed(visited)))
        weights, ratings = history.weights[-RECENT_EVENTS:], history.ratings[-RECENT_EVENTS:]
        is_rating = ratings == ratings
        voiced = ((weights != 1) | is_rating).nonzero()[0]
        opinions: dict[int, float] = {}
        if len(voiced):
            said = opinions_of(weights[voiced], ratings[voiced], scale).tolist()
            verdicts: dict[int, float] = {}
            for at, opinion, rated in zip(voiced.tolist(), said, is_rating[voiced], strict=True):
                if rated or opinion < 0:
                    verdicts[visited[at]] = opinion
                else:
                    opinions[visited[at]] = max(opinion, opinions.get(visited[at], 0))
            opinions |= verdicts  # a long read does not outweigh the last rating or dislike
            opinions = {item: opinions[item] for item in latest if opinions.get(item)}
            latest = [item for item in latest if opinions.get(item, 0) >= 0]
        return cls(np.array(latest[:RECENT_ITEMS], np.intp), opinions)

    def worth(self) -> Floats:
        """How much each item counts: 1 for a visit, and up to 2 for a liking."""
        return np.array([1 + self.opinions.get(item, 0) for item in self.items.tolist()], "f4")


def opinions_of(weights: Floats, ratings: Floats, scale: Scale) -> Floats:
    """Each event's opinion: -1 for a dislike or the lowest rating, 0 for a visit, up to 1."""
    low, high = scale
    by_rating = (2 * ratings - (low + high)) / ((high - low) or np.inf)
    by_weight = np.where(weights < 0, -1, 1 - 1 / np.maximum(weights, 1))
    return np.where(ratings == ratings, by_rating, by_weight).clip(-1, 1)


def scale_of(log: Log) -> Scale:
    """The range of the log's ratings, or five stars if they span none."""
    ratings = log.ratings[np.isfinite(log.ratings)]
    if len(ratings) and ratings.min() < ratings.max():
        return float(ratings.min()), float(ratings.max())
    return 1.0, 5.0
