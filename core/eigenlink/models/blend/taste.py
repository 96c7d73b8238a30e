"""What a history says of its user: which items count, how much, and what they thought of them."""

from typing import NamedTuple, Self

import numpy as np

from eigenlink.models.events import Floats, History, Ints, Log

Scale = tuple[float, float]
RECENT_EVENTS = 400
RECENT_ITEMS = 200
LEAST_WORTH = 0.1

# A view weighs the items by how far back they are: all alike, fading, and the last alone.
VIEWS = (np.array([[1.0], [0.7], [0.0]]) ** np.arange(RECENT_ITEMS)).astype(np.float32)


class Taste(NamedTuple):
    """A user's latest distinct items, most recent first."""

    items: Ints
    views: Floats  # views by items
    opinions: Floats | None  # from -1 to 1; None if there are only plain visits

    @classmethod
    def of(cls, history: History, scale: Scale) -> Self:
        visited = history.items[-RECENT_EVENTS:].tolist()
        latest = list(dict.fromkeys(reversed(visited)))[:RECENT_ITEMS]
        items, views = np.array(latest, np.intp), VIEWS[:, : len(latest)]
        weights, ratings = history.weights[-RECENT_EVENTS:], history.ratings[-RECENT_EVENTS:]
        voiced = ((weights != 1) | (ratings == ratings)).nonzero()[0]
        if not len(voiced):
            return cls(items, views, None)
        said = opinions_of(weights[voiced], ratings[voiced], scale).tolist()
        rated = (ratings[voiced] == ratings[voiced]).tolist()
        standing: dict[int, float] = {}
        for at, opinion, is_rating in zip(voiced.tolist(), said, rated, strict=True):
            # A later rating or dislike stands; a long read does not undo either, or a bookmark.
            earlier = standing.get(visited[at])
            if earlier is None or is_rating or opinion < 0 or opinion > abs(earlier) / 2:
                standing[visited[at]] = opinion
        opinions = np.array([standing.get(item, 0.0) for item in latest], np.float32)
        return cls(items, views * np.maximum(1 + opinions, LEAST_WORTH), opinions)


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
